"""The command line of ``workflow/scripts/stage.py``."""

import argparse
import atexit
import errno
import gc
import os
import signal
import sys
from pathlib import Path

from unrolled.errors import UserError, suggest
from unrolled.pipeline import torchrun
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.pipeline.trial import try_own_files

FORCE = "UNROLLED_FORCE"  # `all`, or stage names with commas between them
_MLFLOW = {"LOGGING_LEVEL": "WARNING", "ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
_MLFLOW["HTTP_REQUEST_MAX_RETRIES"] = "1"  # its own would hold up training for minutes at a time


def main() -> None:
    parser = argparse.ArgumentParser(description="Run one stage of a study.")
    parser.add_argument("parameters", type=Path)
    parser.add_argument("stage")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    _collect_rarely()
    try:
        graph = Graph(arguments.parameters)
        if arguments.stage not in graph.stages:
            advice = suggest(arguments.stage, list(graph.stages))
            raise UserError(f"{arguments.parameters} has no stage '{arguments.stage}'. {advice}")
        # Snakemake sets these and DVC does not. They are read when numpy and torch are imported.
        for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ[variable] = str(graph.study.compute.threads)
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        for variable, value in _MLFLOW.items():
            os.environ.setdefault(f"MLFLOW_{variable}", value)
        force = {"all", arguments.stage} & set(os.environ.get(FORCE, "").split(","))
        stage = graph.stages[arguments.stage]
        if torchrun.under_torchrun():
            torchrun.take_part(graph, stage, bool(force))
            return
        if stage.tags:
            try_own_files(graph)
        if stage.processes > 1:
            torchrun.launch(stage)
        else:
            run_stage(graph, stage, bool(force))
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{arguments.stage}: stopped. Run it again to go on from its last checkpoint.")
    except Exception as error:
        if not _out_of_space(error):
            raise
        remedy = "Make room (results/.cache can go) and run it again: its checkpoints are kept."
        sys.exit(f"error: {arguments.stage}: the disk is full. {remedy}")


def _collect_rarely() -> None:
    """Importing torch and MLflow makes a million objects, which each full collection walks."""
    gc.set_threshold(20_000, 20, 100)
    atexit.register(gc.freeze)


def _out_of_space(error: BaseException | None) -> bool:
    """Libraries wrap the system's error in their own, or only quote it."""
    signs = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
    return error is not None and (
        any(sign in str(error) for sign in signs) or _out_of_space(error.__context__)
    )
