"""Telling DVC what the records say, and accepting results after a change to the code."""

import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from unrolled.declaration import WHOLE_FILE, Stage
from unrolled.errors import UserError
from unrolled.pipeline.code import code_digests
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.storage import read_json, replacing, write_json

_LOCK = Path("dvc.lock")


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
    """Write the current stages, and no others, into ``dvc.lock``. Returns their names."""
    outdated = Ledger(graph).outdated()
    names = [name for name in graph.stages if name not in outdated]
    if graph.parameters.resolve() == Path("params.yaml").resolve():
        _correct_lock([graph.stages[name] for name, why in outdated.items() if "parameters" in why])
        command = [sys.executable, "-m", "dvc", "commit", "--force", *names]
        # DVC says that it is updating its lock file, once for each stage. Errors go to stderr.
        if names and subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            raise UserError("`dvc commit` failed, for the reason above. No result was changed.")
    return names


def _correct_lock(stages: list[Stage]) -> None:
    """DVC may hold these stages' outputs under parameters that they were not made with."""
    if not stages or not _LOCK.exists():
        return
    lock = YAML().load(_LOCK)
    for stage in (stage for stage in stages if stage.name in lock["stages"]):
        recorded = read_json(stage.record)["parameters"]
        lock["stages"][stage.name]["params"] = {"params.yaml": recorded.get(WHOLE_FILE, recorded)}
    with replacing(_LOCK) as partial:
        YAML().dump(lock, partial)
