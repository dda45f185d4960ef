"""Reading and copying embeddings' folders, without loading them."""

import re
import shutil
from pathlib import Path

from unrolled.embeddings.kind import embedding_kind
from unrolled.errors import InputError
from unrolled.kinds import EMBEDDINGS, TASKS
from unrolled.saved.folders import model_kind
from unrolled.storage import read_json
from unrolled.tasks.kind import task_kind

_REMEDY = "Use a folder such as results/STUDY/embeddings/bilm."
START = "start"  # where an embedding keeps the task's model that it came with


def parts_of(folder: Path) -> list[str]:
    """The subfolders of a stack. Anything else has none."""
    names: list[str] = read_json(folder / "model.json").get("parts", [])
    if not all(re.fullmatch(r"[\w-]+", name) for name in names):
        raise InputError(
            folder / "model.json", None, "names a part outside its folder. Restore it."
        )
    return names


def is_contextual(folder: Path) -> bool:
    kind = read_json(folder / "model.json")["kind"]
    own = kind in EMBEDDINGS and embedding_kind(kind).contextual
    return own or any(is_contextual(folder / part) for part in parts_of(folder))


def published_bytes(folder: Path) -> int:
    """Of the transformers that it reads, whose weights stay outside it."""
    own: int = read_json(folder / "model.json").get("published_bytes", 0)
    return own + sum(published_bytes(folder / part) for part in parts_of(folder))


def copy_model(source: Path, target: Path) -> None:
    """A task's model without its embedding, its scores, or any text that it was scored on."""
    target.mkdir(parents=True, exist_ok=True)
    kind = model_kind(source, TASKS)
    for name in ("model.json", "weights.safetensors", *task_kind(kind).files):
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)


def copy_embedding(source: Path, target: Path) -> None:
    """The model alone, without its scores."""
    if not (source / "model.json").is_file():
        raise InputError(source, None, f"is not a model folder: it has no model.json. {_REMEDY}")
    kind = read_json(source / "model.json")["kind"]
    if kind not in EMBEDDINGS:
        raise InputError(source, None, f"holds a {kind} model, which is no embedding. {_REMEDY}")
    target.mkdir(exist_ok=True)
    for name in ("model.json", *embedding_kind(kind).files):
        if not (source / name).is_file():
            raise InputError(source, None, f"is not a model folder: it has no {name}. {_REMEDY}")
        shutil.copyfile(source / name, target / name)
    for part in parts_of(source):
        copy_embedding(source / part, target / part)
