"""The command line of ``workflow/scripts/stage.py``."""

import argparse
import os
import signal
import sys
from pathlib import Path

from unrolled.errors import UserError, suggest
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.pipeline.trial import try_own_files

FORCE = "UNROLLED_FORCE"  # `all`, or stage names with commas between them


def main() -> None:
    parser = argparse.ArgumentParser(description="Run one stage of a study.")
    parser.add_argument("parameters", type=Path)
    parser.add_argument("stage")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        graph = Graph(arguments.parameters)
        if arguments.stage not in graph.stages:
            advice = suggest(arguments.stage, list(graph.stages))
            raise UserError(f"{arguments.parameters} has no stage '{arguments.stage}'. {advice}")
        # Snakemake sets these and DVC does not. They are read when numpy and torch are imported.
        for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ[variable] = str(graph.study.compute.threads)
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
        force = {"all", arguments.stage} & set(os.environ.get(FORCE, "").split(","))
        if graph.stages[arguments.stage].tags:
            try_own_files(graph)
        run_stage(graph, graph.stages[arguments.stage], bool(force))
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{arguments.stage}: stopped. Run it again to go on from its last checkpoint.")
