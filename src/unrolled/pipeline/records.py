"""Whether a stage is current, judged by content and not by either runner's own memory.

A finished stage leaves a record: its parameters, and digests of its inputs, code and output.
"""

from collections.abc import Container
from pathlib import Path
from typing import Any

from unrolled.errors import UserError
from unrolled.pipeline.code import PACKAGE, code_files
from unrolled.pipeline.digests import digest
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.stage import Stage
from unrolled.storage import read_json

Record = dict[str, Any]


def read_record(path: Path) -> Record | None:
    try:
        return read_json(path)
    except UserError:
        return None


class Ledger:
    """Compares records with the files as they are now. Each path is read once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._digests: dict[Path, str | None] = {}

    def recipe(self, stage: Stage) -> Record:
        """All that the stage's output is made from."""
        return {
            "parameters": self.graph.settings(stage),
            "inputs": {path.as_posix(): self._digest(path) for path in stage.inputs},
            "code": {f.as_posix(): self._digest(PACKAGE / f) for f in code_files(stage.action)},
        }

    def changes(self, stage: Stage) -> list[str]:
        """How the stage differs from its record, whatever the state of the stages before it."""
        record = read_record(self.graph.record(stage))
        if record is None:
            return ["never run"]
        now = self.recipe(stage) | {"output": self._digest(stage.output, stage.unversioned)}
        return [part for part, value in now.items() if record.get(part) != value]

    def outdated(self, forced: Container[str] = ()) -> dict[str, list[str]]:
        """The stages that have to run, each with its reasons."""
        found: dict[str, list[str]] = {}
        for name, stage in self.graph.stages.items():
            before = (self.graph.producers.get(path) for path in stage.inputs)
            waiting = any(earlier and earlier.name in found for earlier in before)
            own = ["forced"] if name in forced else self.changes(stage)
            if reasons := own or ["an earlier stage"] * waiting:
                found[name] = reasons
        return found

    def _digest(self, path: Path, without: tuple[str, ...] = ()) -> str | None:
        if path not in self._digests:
            self._digests[path] = digest(path, without)
        return self._digests[path]
