"""The folders of models and of exports: which kind one is, and its files.

A model has ``model.json``, with its kind and settings, and ``weights.safetensors``. An export has
``rules.json``, and ``export.json`` with the checksum of every file.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unrolled.errors import InputError
from unrolled.kinds import EMBEDDINGS, TASKS
from unrolled.storage import checksum, read_json, write_json

if TYPE_CHECKING:  # an export runs without torch
    from torch import Tensor

Location = str | PathLike[str]
LANGUAGE_MODELS = ("kneser_ney", "feed_forward", "recurrent")
MANIFEST, RULES = "export.json", "rules.json"
_EXAMPLES = {
    TASKS: "best/STUDY/TASK",
    EMBEDDINGS: "results/STUDY/embeddings/NAME",
    LANGUAGE_MODELS: "results/STUDY/language_models/trained/NAME",
}
_REMEDY = "Copy the whole folder again, or export the model anew."


def model_kind(folder: Path, wanted: tuple[str, ...], exports: bool = False) -> str:
    """The kind of model in a folder, if it is a wanted one. With ``exports``, one will do."""
    kind = read_description(folder).get("kind") if (folder / "model.json").is_file() else None
    if is_export(folder):
        if not exports:
            problem = "is an export, which can only predict. Give the folder that it was made from."
            raise InputError(folder, None, problem)
        kind = ExportFolder(folder).rules["kind"]
    if kind not in wanted:
        holds = f"holds a {kind} model" if kind else "holds no model"
        which = f"{' or '.join(wanted)} " if len(wanted) < 6 else ""
        where = next(example for kinds, example in _EXAMPLES.items() if wanted[0] in kinds)
        remedy = f"Give the folder of a {which}model, such as {where}."
        raise InputError(folder, None, f"{holds}. {remedy}")
    return str(kind)


def is_export(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / RULES).is_file()


def is_tfidf(folder: Path) -> bool:
    return bool(read_description(folder).get("tfidf"))


def save_model(
    folder: Path, description: Mapping[str, object], weights: "dict[str, Tensor]"
) -> None:
    from safetensors.torch import save_file

    write_json(folder / "model.json", dict(description))
    # Copies, because cuDNN keeps a cell's weights in one shared buffer.
    copies = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
    save_file(copies, folder / "weights.safetensors")


def read_description(folder: Path) -> dict[str, Any]:
    return read_json(folder / "model.json")


def read_weights(folder: Path) -> "dict[str, Tensor]":
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    path = folder / "weights.safetensors"
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(path, None, f"cannot be read ({error}). Restore or retrain it.") from error


class ExportFolder:
    """Only files that match their checksums are opened."""

    def __init__(self, path: Path) -> None:
        self.path = path
        listed = read_json(path / MANIFEST).get("files")
        self.sums: dict[str, str] = listed if isinstance(listed, dict) else {}
        self.rules = read_json(self.file(RULES))

    def file(self, name: str) -> Path:
        path = self.path / name
        if path.name != name or name not in self.sums:
            raise InputError(self.path / MANIFEST, None, f"does not list {name}. {_REMEDY}")
        try:
            is_whole = checksum(path) == self.sums[name]
        except OSError as error:
            raise InputError(path, None, f"cannot be read ({error.strerror}). {_REMEDY}") from error
        if not is_whole:
            raise InputError(path, None, f"is damaged: its checksum is not {MANIFEST}'s. {_REMEDY}")
        return path
