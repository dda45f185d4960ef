"""What every saved language model can do."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unrolled.errors import InputError
from unrolled.language.kneser_ney import KneserNey
from unrolled.language.symbols import Stream, Symbols
from unrolled.storage import read_json


class LanguageModel(Protocol):
    symbols: Symbols

    def score(self, stream: Stream) -> NDArray[np.float32]:
        """log p of every token."""

    def advance(self, ids: list[int], state: Any = None) -> tuple[NDArray[np.float32], Any]:
        """log p of every symbol after ``ids``, and the state from which to go on."""


def model_kind(folder: Path, wanted: tuple[str, ...], where: str) -> str:
    """The kind of model in a folder, if it is a wanted one. Those are found in ``where``."""
    path = folder / "model.json"
    kind = read_json(path).get("kind") if path.is_file() else None
    if kind not in wanted:
        holds = f"holds a {kind} model" if kind else "holds no model"
        remedy = f"Give the folder of a {' or '.join(wanted)} model, such as {where}."
        raise InputError(folder, None, f"{holds}. {remedy}")
    return kind


def load_language_model(folder: Path) -> LanguageModel:
    kinds = ("kneser_ney", "feed_forward", "recurrent")
    if model_kind(folder, kinds, "results/STUDY/language_models/trained/NAME") == "kneser_ney":
        return KneserNey.load(folder)
    from unrolled.language.neural import NeuralModel  # torch takes a second to import

    return NeuralModel.load(folder)
