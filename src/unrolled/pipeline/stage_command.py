"""The command line of ``workflow/scripts/stage.py``."""

import argparse
import atexit
import gc
import os
import signal
import sys
from pathlib import Path

from unrolled.errors import UserError, is_full_disk, plain_message, suggest

FORCE = "UNROLLED_FORCE"  # `all`, or stage names with commas between them
_MLFLOW = {"LOGGING_LEVEL": "WARNING", "ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
_MLFLOW["HTTP_REQUEST_MAX_RETRIES"] = "1"  # its own would hold up training for minutes at a time


def is_forced(stage: str) -> bool:
    return bool({"all", stage} & set(os.environ.get(FORCE, "").split(",")))


def main() -> None:
    parser = argparse.ArgumentParser(description="Run one stage of a study.")
    parser.add_argument("parameters", type=Path)
    parser.add_argument("stage")
    parser.add_argument("--shard", type=int, help="Do only this share of its work, from 0.")
    parser.add_argument("--version", help="The stage's. It is here so that DVC sees it rise.")
    parser.add_argument("--defaults", help="The version of the defaults, likewise.")
    parser.add_argument("--compute", nargs=argparse.REMAINDER, help="That section, likewise.")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    _collect_rarely()
    try:
        _run(arguments.parameters, arguments.stage, arguments.shard)
    except BaseException as error:
        if _is_interrupt(error):
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would break up the exit
            sys.exit(f"{arguments.stage}: stopped. Run it again to go on from its last checkpoint.")
        if is_full_disk(error):
            sys.exit(f"error: {arguments.stage}: {plain_message(error)} Its checkpoints are kept.")
        if message := plain_message(error):
            sys.exit(f"error: {message}")
        raise


def _run(parameters: Path, name: str, shard: int | None) -> None:
    # These take a moment to import, in which Ctrl-C has to be answered too.
    from threadpoolctl import threadpool_limits

    from unrolled.pipeline import early, torchrun
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.run import run_shard, run_stage, try_own_files
    from unrolled.pipeline.runners import guarded

    graph = Graph(parameters)
    if name not in (*graph.stages, early.NAME):
        advice = suggest(name, list(graph.stages))
        raise UserError(f"{parameters} has no stage '{name}'. {advice}")
    # Snakemake sets these and DVC does not. A library reads them when it is loaded, as numpy is.
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = str(graph.study.compute.threads)
    threadpool_limits(graph.study.compute.threads)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for variable, value in _MLFLOW.items():
        os.environ.setdefault(f"MLFLOW_{variable}", value)
    if name == early.NAME:
        early.publish(graph)
        return
    stage, force = graph.stages[name], is_forced(name)
    if torchrun.under_torchrun():
        torchrun.take_part(graph, stage, force)
        return
    if shard is not None:
        run_shard(graph, stage, shard, force)
        return
    with guarded(graph, stage):
        if stage.tags:
            try_own_files(graph)
        if stage.processes > 1:
            torchrun.launch(stage)
        else:
            run_stage(graph, stage, force)


def _collect_rarely() -> None:
    """Importing torch and MLflow makes a million objects, which each full collection walks."""
    gc.set_threshold(20_000, 20, 100)
    atexit.register(gc.freeze)


def _is_interrupt(error: BaseException | None) -> bool:
    """A library that is interrupted may raise an error of its own."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__)
    )
