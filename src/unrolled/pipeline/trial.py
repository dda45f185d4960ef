"""Reading all of a user's own files before anything trains, in whatever order a runner goes.

Edges in the graph would do the same, but would make the biLM stale whenever a label changes.
"""

import io
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

from unrolled.data.dataset import HELD_OUT
from unrolled.declaration import Job, Stage
from unrolled.kinds import imported
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger


def try_own_files(graph: Graph) -> None:
    """Run, in a temporary folder, each stage that reads them and is not current."""
    ledger = Ledger(graph)
    copies = {stage.output: stage for stage in graph.stages.values() if stage.kind.name == "copy"}
    for stage in graph.stages.values():
        read = [path for path in stage.inputs if path.parent.name != HELD_OUT]
        own = stage.output.is_relative_to(graph.prepared) and set(read) <= set(copies)
        before = [copies[path] for path in read] if own else []
        if (own or stage.kind.name == "reuse") and any(map(ledger.changes, [*before, stage])):
            graph.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=graph.cache) as folder:
                _try(stage, before, Path(folder))


def _try(stage: Stage, copies: list[Stage], scratch: Path) -> None:
    def job(name: str) -> Job:
        (scratch / name).mkdir()
        return Job(scratch / name, scratch)

    for copy in copies:
        imported(copy.kind.function)(job(copy.output.name), **copy.arguments)
    arguments = dict(stage.arguments)
    arguments.pop("assignments_file", None)  # a trial decides nothing for good
    arguments.pop("held_out", None)  # its lists may not be made yet
    if isinstance(raw := arguments.get("raw"), list):
        arguments["raw"] = [scratch / folder.name for folder in raw]
    elif raw:
        arguments["raw"] = scratch / raw.name
    with redirect_stderr(io.StringIO()):  # the stage itself will give its warnings
        imported(stage.kind.function)(job(stage.name), **arguments)
