"""A stage that trains in several processes. The first runs it as usual, and the rest help."""

import os
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from unrolled.declaration import Job, Stage
from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.processes import end_with

_MEETING = "_UNROLLED_MEETING"  # the file through which one machine's processes find each other
_PATIENCE = timedelta(hours=6)  # for the leader, while it reads the inputs or scores dev


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def launch(stage: Stage) -> None:
    """Run this command again under torchrun. Its own rendezvous would listen on the network."""
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import parse_args, run

    with tempfile.TemporaryDirectory() as folder:
        os.environ[_MEETING] = Path(folder, "processes").as_uri()
        os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
        for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ[variable] = "lo0" if sys.platform == "darwin" else "lo"
        options = [f"--nproc-per-node={stage.processes}", "--local-addr=127.0.0.1"]
        options += ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file,is_host=true"]
        options += [f"--rdzv-endpoint={folder}/agent", f"--log-dir={folder}"]
        try:
            run(parse_args([*options, *sys.argv]))
        except SignalException:
            raise KeyboardInterrupt from None
        except ChildFailedError:
            remedy = "Any reason is above. Run it again to go on from its last checkpoint."
            raise UserError(f"{stage.name}: one of its processes failed. {remedy}") from None


def take_part(graph: Graph, stage: Stage, force: bool) -> None:
    from torch import distributed

    from unrolled.training import process_group
    from unrolled.training.device import usable_gpus

    end_with(os.getppid())  # torchrun puts each process in a session of its own
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if size != stage.processes:
        raise UserError(
            f"{stage.name}: torchrun started {size} processes, but `training.processes` is "
            f"{stage.processes}. Make them agree. Only biLMs and language models can have several."
        )
    backend = "cpu:gloo,cuda:nccl" if usable_gpus(graph.study.compute) else "gloo"
    distributed.init_process_group(backend, os.environ.get(_MEETING), _PATIENCE, size, rank)
    if process_group.is_main():
        run_stage(graph, stage, force, tell=process_group.broadcast)
    elif scratch := process_group.broadcast(Path()):
        stage.run(Job(scratch / "output", scratch))
    distributed.destroy_process_group()
