"""Telling one runner about the other's work, and accepting results after a change to the code."""

import subprocess
import sys
from pathlib import Path

from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.pipeline.run import keep


def accept_code(graph: Graph) -> list[str]:
    """Mark as current the stages of which only the code has changed, and return their names."""
    ledger = Ledger(graph)
    accepted = [stage for stage in graph.stages.values() if ledger.changes(stage) == ["code"]]
    for stage in accepted:
        keep(graph, stage, ledger.recipe(stage))
    return [stage.name for stage in accepted]


def hand_over(graph: Graph) -> list[str]:
    """Write the current stages, and no others, into ``dvc.lock``. Returns their names."""
    outdated = Ledger(graph).outdated()
    current = [stage for name, stage in graph.stages.items() if name not in outdated]
    for stage in current:
        keep(graph, stage)
    names = [stage.name for stage in current]
    if names and graph.parameters.resolve() == Path("params.yaml").resolve():
        command = [sys.executable, "-m", "dvc", "commit", "--force", *names]
        if subprocess.run(command).returncode:
            raise UserError("`dvc commit` failed, for the reason above. No result was changed.")
    return names
