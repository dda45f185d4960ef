"""Telling DVC what the records say, and accepting results after a change to the code."""

import subprocess
import sys
from pathlib import Path

from unrolled.errors import UserError
from unrolled.pipeline.code import code_digests
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.project.scaffold import refuse_stale_dvc_file
from unrolled.storage import read_json, write_json


def accept_code(graph: Graph) -> list[str]:
    """Note, beside the code that made each finished stage, that today's would do the same."""
    ledger = Ledger(graph)
    finished = (stage for stage in graph.stages.values() if not ledger.changes(stage))
    accepted = list(filter(ledger.made_by_other_code, finished))
    for stage in accepted:
        code = code_digests(stage.kind.function)
        write_json(stage.record, read_json(stage.record) | {"accepted": code})
    return [stage.name for stage in accepted]


def hand_over(graph: Graph) -> list[str]:
    """Write the current stages into ``dvc.lock``. Returns their names."""
    outdated = Ledger(graph).outdated()
    names = [name for name in graph.stages if name not in outdated]
    if graph.parameters.resolve() == Path("params.yaml").resolve():
        refuse_stale_dvc_file()
        command = [sys.executable, "-m", "dvc", "commit", "--force", *names]
        # DVC says that it is updating its lock file, once for each stage. Errors go to stderr.
        if names and subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            raise UserError("`dvc commit` failed, for the reason above. No result was changed.")
    return names
