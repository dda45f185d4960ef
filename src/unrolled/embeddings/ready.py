"""The stages for embeddings that need no training."""

import shutil
from pathlib import Path

from unrolled.errors import InputError
from unrolled.job import Job
from unrolled.storage import read_json, write_json


def describe_random(job: Job) -> None:
    """No pretraining, as a folder like any other embedding's."""
    write_json(job.output / "model.json", {"kind": "random"})


def copy_pretrained(job: Job, path: Path) -> None:
    remedy = "Point `from` at a folder such as results/STUDY/embeddings/bilm."
    for name in ("model.json", "vocabulary.json", "weights.safetensors"):
        if not (path / name).is_file():
            raise InputError(path, None, f"is not a model folder: it has no {name}. {remedy}")
        shutil.copyfile(path / name, job.output / name)
    if (kind := read_json(path / "model.json")["kind"]) not in ("word2vec", "bilm"):
        raise InputError(path, None, f"holds a {kind} model, which is no embedding. {remedy}")
