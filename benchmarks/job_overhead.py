"""What the pipeline adds to a job, on stages with next to nothing to do.

A stage's whole process is set against one that only calls its function, and against the stage with
Python's usual garbage collection. Each figure is the least processor time of three turns.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import yaml
from made_up_study import STAGE, measured, write_study

BARE = """
import sys, tempfile
from pathlib import Path
from unrolled.declaration import Job
from unrolled.kinds import imported
from unrolled.pipeline import stage_command
from unrolled.pipeline.graph import Graph
stage_command._collect_rarely()
stage = Graph(Path(sys.argv[1])).stages[sys.argv[2]]
folder = Path(tempfile.mkdtemp(dir="."))
imported(stage.kind.function)(Job(folder, folder), **stage.arguments)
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
STAGES = ("tokenize@text", "train_bilm@bilm", "finetune@ner-random-1")


def add_task() -> None:
    """Its MLflow run is logged afterwards, while the biLM's is live."""
    Path("labels.conll").write_text("".join(f"Ada B-PER\nhas O\n{n} O\n\n" for n in range(50)))
    study = yaml.safe_load(Path("params.yaml").read_text())
    study["files"]["labels"] = "labels.conll"
    task = {"kind": "tagging", "data": {"source": "labels"}, "training": {"epochs": 1}}
    study |= {"tasks": {"ner": task}}
    study["grid"] |= {"tasks": ["ner"], "embeddings": ["random"]}
    Path("params.yaml").write_text(yaml.safe_dump(study))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study(1200)
        add_task()
        for stage in (
            "copy@text",
            "copy@labels",
            "prepare@ner",
            "hold_out@ner",
            "skip_pretraining",
        ):
            measured(*STAGE, stage)
        for stage in STAGES:
            turns = [[measured(*way, stage)[0] for way in WAYS.values()] for _ in range(3)]
            least = map(min, zip(*turns, strict=True))
            print(stage, *(f"{w}: {s:.2f} s" for w, s in zip(WAYS, least, strict=True)), sep="; ")


if __name__ == "__main__":
    main()
