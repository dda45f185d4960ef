"""The stages for embeddings that are made of nothing, or of others."""

import re
import shutil
from pathlib import Path

from unrolled.errors import InputError
from unrolled.job import Job
from unrolled.storage import read_json, write_json

_REMEDY = "Use a folder such as results/STUDY/embeddings/bilm."
START = "start"  # where an embedding keeps the task's model that it came with
_FILES = ("vocabulary.json", "weights.safetensors")


def describe_random(job: Job) -> None:
    """No pretraining, as a folder like any other embedding's."""
    write_json(job.output / "model.json", {"kind": "random"})


def stack_embeddings(job: Job, folders: list[Path]) -> None:
    write_json(job.output / "model.json", {"kind": "stack", "parts": [f.name for f in folders]})
    for folder in folders:
        copy_embedding(folder, job.output / folder.name)


def parts_of(folder: Path) -> list[str]:
    """The subfolders of a stack. Anything else has none."""
    names: list[str] = read_json(folder / "model.json").get("parts", [])
    if not all(re.fullmatch(r"[\w-]+", name) for name in names):
        raise InputError(
            folder / "model.json", None, "names a part outside its folder. Restore it."
        )
    return names


def copy_model(source: Path, target: Path) -> None:
    """A task's model without its embedding, its scores, or any text that it was scored on."""
    target.mkdir(parents=True, exist_ok=True)
    for name in ("model.json", *_FILES, "labels.json", "source.spm", "target.spm"):
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)


def copy_embedding(source: Path, target: Path) -> None:
    """The model alone, without its scores."""
    if not (source / "model.json").is_file():
        raise InputError(source, None, f"is not a model folder: it has no model.json. {_REMEDY}")
    kind = read_json(source / "model.json")["kind"]
    if kind not in ("word2vec", "bilm", "stack"):
        raise InputError(source, None, f"holds a {kind} model, which is no embedding. {_REMEDY}")
    target.mkdir(exist_ok=True)
    for name in ("model.json", *_FILES * (kind != "stack")):
        if not (source / name).is_file():
            raise InputError(source, None, f"is not a model folder: it has no {name}. {_REMEDY}")
        shutil.copyfile(source / name, target / name)
    for part in parts_of(source):
        copy_embedding(source / part, target / part)
