"""Language models that read from left to right."""

import math
from dataclasses import dataclass
from pathlib import Path

from unrolled.data import limits
from unrolled.errors import UserError
from unrolled.language import interface, scores
from unrolled.language.settings import Sampling
from unrolled.language.symbols import UNKNOWN
from unrolled.saved.folders import Location

_TEXT, _LENGTH = 2_000_000, 1_000_000  # characters that are read, and tokens that are written


@dataclass(frozen=True)
class Likelihood:
    log_probability: float  # natural
    tokens: int  # with the end mark
    unknown: int
    perplexity: float


class LanguageModel:
    def __init__(self, path: Location) -> None:
        self._model = interface.load_language_model(Path(path))

    def generate(
        self,
        prompt: str = "",
        *,
        length: int = 50,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        seed: int = 1,
    ) -> str:
        """What follows the prompt. A temperature of 0 is greedy."""
        if not (0 < top_p <= 1 and 0 <= temperature < math.inf and (top_k is None or top_k > 0)):
            problem = "top-p must be above 0 and at most 1, top-k above 0, and temperature finite."
            raise UserError(problem)
        limits.check_text(prompt, "prompt", _TEXT)
        if length > _LENGTH:
            raise UserError(f"length is {length:,}, and the limit is {_LENGTH:,}. Ask for less.")
        how = Sampling(temperature=temperature, top_k=top_k, top_p=top_p)
        return interface.generate(self._model, prompt, length, how, seed)

    def score(self, sentence: str) -> Likelihood:
        limits.check_text(sentence, "sentence", _TEXT)
        ids = self._model.symbols.encode(sentence + "\n")
        found = self._model.score(ids)
        total, unknown = float(found.sum(dtype=float)), int((ids == UNKNOWN).sum())
        return Likelihood(round(total, 4), len(ids), unknown, round(scores.perplexity(found), 2))
