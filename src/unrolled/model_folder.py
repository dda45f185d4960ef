"""A model folder: ``model.json`` with the kind and settings, and ``weights.safetensors``."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from unrolled.errors import InputError
from unrolled.storage import read_json, write_json


def save_model(folder: Path, description: dict[str, Any], weights: dict[str, Tensor]) -> None:
    write_json(folder / "model.json", description)
    # Copies, because cuDNN keeps a cell's weights in one shared buffer.
    copies = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
    save_file(copies, folder / "weights.safetensors")


def read_description(folder: Path) -> dict[str, Any]:
    return read_json(folder / "model.json")


def read_weights(folder: Path) -> dict[str, Tensor]:
    path = folder / "weights.safetensors"
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(path, None, f"cannot be read ({error}). Restore or retrain it.") from error
