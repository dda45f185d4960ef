"""The kinds of embedding and their folders, for code that needs neither weights nor torch."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from unrolled.errors import InputError
from unrolled.kinds import EMBEDDINGS, imported
from unrolled.saved.folders import read_description

_REMEDY = "Use a folder such as results/STUDY/embeddings/bilm."
START = "start"  # where an embedding keeps the task's model that it came with


@dataclass(frozen=True)
class EmbeddingKind:
    network: str  # the Embedder in the kind's model.py, made from a folder and `unfreeze`
    files: tuple[str, ...] = ("vocabulary.json", "weights.safetensors")  # beside model.json
    contextual: bool = False  # a word's vector depends on its sentence
    word_table: bool = False  # its weights are `vectors`, a row for each word of its vocabulary


def embedding_kind(name: str) -> EmbeddingKind:
    return imported(f"embeddings.{name}.spec:KIND")


def parts_of(folder: Path) -> list[str]:
    """The subfolders of a stack. Anything else has none."""
    names: list[str] = read_description(folder).get("parts", [])
    if not all(re.fullmatch(r"[\w-]+", name) for name in names):
        problem = "names a part outside its folder. Restore it."
        raise InputError(folder / "model.json", None, problem)
    return names


def is_contextual(folder: Path) -> bool:
    kind = read_description(folder)["kind"]
    itself = kind in EMBEDDINGS and embedding_kind(kind).contextual
    return itself or any(is_contextual(folder / part) for part in parts_of(folder))


def is_word_table(folder: Path) -> bool:
    kind = read_description(folder)["kind"]
    return kind in EMBEDDINGS and embedding_kind(kind).word_table


def published_bytes(folder: Path) -> int:
    """Of the transformers that it reads, whose weights stay outside it."""
    size: int = read_description(folder).get("published_bytes", 0)
    return size + sum(published_bytes(folder / part) for part in parts_of(folder))


def copy_embedding(source: Path, target: Path) -> None:
    """The model alone, without its scores."""
    if not (source / "model.json").is_file():
        raise InputError(source, None, f"is not a model folder: it has no model.json. {_REMEDY}")
    kind = read_description(source)["kind"]
    if kind not in EMBEDDINGS:
        raise InputError(source, None, f"holds a {kind} model, which is no embedding. {_REMEDY}")
    target.mkdir(exist_ok=True)
    for name in ("model.json", *embedding_kind(kind).files):
        if not (source / name).is_file():
            raise InputError(source, None, f"is not a model folder: it has no {name}. {_REMEDY}")
        shutil.copyfile(source / name, target / name)
    for part in parts_of(source):
        copy_embedding(source / part, target / part)
