"""What every saved language model can do."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unrolled.language.kneser_ney import KneserNey
from unrolled.language.symbols import Stream, Symbols
from unrolled.saved.folders import LANGUAGE_MODELS, model_kind


class AnyLanguageModel(Protocol):
    symbols: Symbols

    def score(self, stream: Stream) -> NDArray[np.float32]:
        """log p of every token."""

    def advance(self, ids: list[int], state: Any = None) -> tuple[NDArray[np.float32], Any]:
        """log p of every symbol after ``ids``, and the state from which to go on."""


def load_language_model(folder: Path) -> AnyLanguageModel:
    if model_kind(folder, LANGUAGE_MODELS) == "kneser_ney":
        return KneserNey.load(folder)
    from unrolled.language.neural import NeuralModel  # torch takes a second to import

    return NeuralModel.load(folder)
