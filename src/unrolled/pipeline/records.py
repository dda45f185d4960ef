"""Whether a stage is current, judged by content and not by either runner's own memory.

A finished stage leaves a record: its recipe, which is its version, its parameters and the digests
of its inputs; the digest of its output; and, as provenance alone, the digests of its code.
"""

from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import cast

from unrolled.data.splits import SplitAssignments
from unrolled.declaration import Stage
from unrolled.errors import UserError
from unrolled.export.sources import PACKAGE, imported_by, source_file
from unrolled.kinds import EMBEDDINGS, FORMATS, TASKS
from unrolled.pipeline import recipes
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.recipes import Digests, Record
from unrolled.storage import digest, read_json, write_json

_NAMED = 3  # keys or inputs, in a reason
# These word messages and draw progress. A change to them changes no result.
_WITHOUT_EFFECT = {"errors", "settings.loading", "training.progress"}
_BY_NAME = {  # what a module loads through the tables, with no import to show for it
    "tasks.task_data": [f"tasks.{name}.spec" for name in TASKS],
    "tasks.reading.prepare": [f"tasks.{name}.spec" for name in TASKS]
    + [place.rpartition(".")[0] for kind, _, place in FORMATS if kind != "text"],
    "data.readers.text": [place.rpartition(".")[0] for kind, _, place in FORMATS if kind == "text"],
    "tasks.model": [f"tasks.{name}.model" for name in TASKS],
    "embeddings.interface": [f"embeddings.{name}.model" for name in EMBEDDINGS],
}


def read_record(path: Path) -> Record | None:
    try:
        record = read_json(path)
    except UserError:
        return None
    is_whole = {"parameters", "inputs", "code", "output"} <= set(record)
    return cast(Record, record) if is_whole else None


def assignments_digest(stage: Stage) -> str | None:
    """It is no part of the recipe, since the stage changes it."""
    path = Path(stage.entry.fill(stage.kind.assignments))
    return SplitAssignments.load(path).digest() if path.is_file() else None


class Ledger:
    """Compares records with the files as they are now. Each path is read once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._digests: dict[Path, str | None] = {}

    def recipe(self, stage: Stage) -> Record:
        """All that the stage's output is made from."""
        return {
            "version": stage.version,
            **recipes.recorded_parameters(stage),
            "inputs": {path.as_posix(): self._digest(path) for path in stage.inputs},
        }

    def differences(
        self, stage: Stage, record: Record | None, output: Path | None = None
    ) -> list[str]:
        """In its recipe, and in any ``output`` that the record stands for."""
        if record is None:
            return ["never run"]
        now = self.recipe(stage)
        same = {
            "version": record.get("version", 1) == now["version"],
            "parameters": recipes.same_parameters(stage, record),
            "inputs": record["inputs"] == now["inputs"],
            "splits": "splits" not in record or record["splits"] == assignments_digest(stage),
            "output": not output
            or record["output"] == self._digest(output, stage.kind.unversioned),
        }
        return [part for part, is_same in same.items() if not is_same]

    def changes(self, stage: Stage) -> list[str]:
        """How the stage differs from its record, whatever the state of the stages before it."""
        return self.differences(stage, read_record(stage.record), stage.output)

    def explained(self, stage: Stage, reason: str) -> str:
        """One of the reasons why it is outdated, with the details."""
        record, details = read_record(stage.record), list[str]()
        if record and reason == "version":
            details = [stage.kind.corrected] if stage.kind.corrected else []
        elif record and reason == "parameters":
            details = recipes.changed_keys(stage, record)
        elif record and reason == "inputs":
            then, now = record["inputs"], self.recipe(stage)["inputs"]
            details = [path for path in now | then if then.get(path, "") != now.get(path, "")]
        elif reason == "splits":
            details = [stage.entry.fill(stage.kind.assignments)]
        if len(details) > _NAMED:
            details[_NAMED:] = [f"{len(details) - _NAMED} more"]
        return f"{reason} ({'; '.join(details)})" if details else reason

    def made_by_other_code(self, stage: Stage) -> bool:
        """For a stage that has a record. It is no reason to run it again."""
        record = read_json(stage.record)
        return code_digests(stage.kind.function) != record.get("accepted", record["code"])

    def outdated(self, forced: Container[str] = ()) -> dict[str, list[str]]:
        """The stages that have to run, each with its reasons."""
        outdated: dict[str, list[str]] = {}
        for name, stage in self.graph.stages.items():
            before = (self.graph.producers.get(path) for path in stage.inputs)
            waiting = any(earlier and earlier.name in outdated for earlier in before)
            if reasons := ["forced"] if name in forced else self.changes(stage):
                outdated[name] = reasons
            elif waiting:
                outdated[name] = ["an earlier stage"]
        return outdated

    def _digest(self, path: Path, without: tuple[str, ...] = ()) -> str | None:
        if path not in self._digests:
            self._digests[path] = digest(path, without)
        return self._digests[path]


@cache
def code_digests(function: str) -> Digests:
    """Of the source files that its imports lead to, by paths that start from the package."""
    modules = imported_by(function.partition(":")[0], _BY_NAME, _WITHOUT_EFFECT)
    files = set(map(source_file, modules))
    pages = {file.with_suffix(".html") for file in files}  # a module's template
    files |= {page for page in pages if (PACKAGE / page).is_file()}
    return {file.as_posix(): digest(PACKAGE / file) for file in sorted(files)}


def accept_code(graph: Graph) -> list[str]:
    """Note, beside the code that made each finished stage, that today's would do the same."""
    ledger = Ledger(graph)
    finished = (stage for stage in graph.stages.values() if not ledger.changes(stage))
    accepted = list(filter(ledger.made_by_other_code, finished))
    for stage in accepted:
        code = code_digests(stage.kind.function)
        write_json(stage.record, read_json(stage.record) | {"accepted": code})
    return [stage.name for stage in accepted]
