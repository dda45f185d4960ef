"""What a stage has to see to when DVC is its runner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from unrolled.declaration import Stage
from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.locks import lock_study
from unrolled.pipeline.records import Ledger, read_record
from unrolled.processes import end_with
from unrolled.project.scaffold import refuse_stale_dvc_file


@contextmanager
def guarded(graph: Graph, stage: Stage) -> Iterator[None]:
    """Keeps out of a Snakemake run, and fails if DVC is about to note what is no longer true.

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
