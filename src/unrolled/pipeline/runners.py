"""How Snakemake and DVC share a project: one runs at a time, and DVC is told what the other did."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unrolled.declaration import Stage
from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger, read_record
from unrolled.processes import end_with
from unrolled.project.scaffold import refuse_stale_dvc_file


def lock_study(name: str, shared: bool = False) -> IO[str]:
    """Held until the file is closed or the run is killed. Only DVC's stages can share it."""
    path = Path(".snakemake", f"{name}.lock")
    path.parent.mkdir(exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise UserError(f"{name} is already running here. Wait for it, or stop it.") from None
    return file


@contextmanager
def guarded(graph: Graph, stage: Stage) -> Iterator[None]:
    """Under DVC, keep out of a Snakemake run, and fail before DVC notes what is no longer true.

    DVC reads the parameters and the inputs for its lock only after the stage has ended.
    """
    if os.environ.get("DVC_STAGE", "").rpartition(":")[2] != stage.name:
        yield
        return
    refuse_stale_dvc_file()
    with lock_study(graph.study.name, shared=True) as lock:
        end_with(os.getppid(), lock.close)  # once DVC is killed, the next run waits for this stage
        yield
    now = Graph(graph.parameters)
    same = now.study.name == graph.study.name and stage.name in now.stages
    if not same or Ledger(now).differences(now.stages[stage.name], read_record(stage.record)):
        raise UserError(
            f"{stage.name}: its parameters or inputs changed while it ran, so DVC must not take it "
            "for current. Run `dvc repro` again. If you undo the change first, its result is kept."
        )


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
