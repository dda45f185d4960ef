"""What the pipeline adds to a job, on stages with next to nothing to do.

A stage's whole process is set against one that only calls its function, and against the stage with
Python's usual garbage collection. Each figure is the least processor time of three turns.
"""

import sys
import tempfile
from contextlib import chdir

from made_up_study import STAGE, measured, write_study

BARE = """
import sys, tempfile
from pathlib import Path
from unrolled.job import Job
from unrolled.pipeline import stage_command
stage_command._collect_rarely()
stage = stage_command.Graph(Path(sys.argv[1])).stages[sys.argv[2]]
folder = Path(tempfile.mkdtemp(dir="."))
stage.function()(Job(folder, folder), **stage.arguments)
"""
USUAL = """
from unrolled.pipeline import stage_command
stage_command._collect_rarely = lambda: None
stage_command.main()
"""
WAYS = {
    "the stage": STAGE,
    "with the usual collection": [sys.executable, "-c", USUAL, "params.yaml"],
    "its function alone": [sys.executable, "-c", BARE, "params.yaml"],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study(1200)
        for stage in ("copy@text", "tokenize@text", "train_bilm@bilm"):
            turns = [[measured(*way, stage)[0] for way in WAYS.values()] for _ in range(3)]
            least = map(min, zip(*turns, strict=True))
            print(stage, *(f"{w}: {s:.2f} s" for w, s in zip(WAYS, least, strict=True)), sep="; ")


if __name__ == "__main__":
    main()
