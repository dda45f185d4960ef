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
    """How probable a `LanguageModel` finds a sentence.

    Attributes:
        log_probability: The natural logarithm of the sentence's probability.
        tokens: The number of tokens that were scored, which includes the end mark.
        unknown: How many of them are outside the model's vocabulary.
        perplexity: `exp(-log_probability / tokens)`. Lower means more probable.

    Example:
        >>> language_model.score("We must act now.").perplexity
        11.1
    """

    log_probability: float
    tokens: int
    unknown: int
    perplexity: float


class LanguageModel:
    """A Kneser-Ney, feed-forward or recurrent language model. It runs on the CPU.

    Args:
        path: The model's folder.

    Example:
        >>> language_model = unrolled.LanguageModel("results/starter/language_models/trained/kn5")
    """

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
        """Write on from a prompt. The unknown word is never written.

        Args:
            prompt: The start of a line, as raw text.
            length: How many tokens to write. The end of a line counts as one.
            temperature: Below 1 favours likely tokens more. 0 always takes the likeliest.
            top_k: Draw only from this many of the likeliest tokens.
            top_p: Draw only from the fewest tokens that hold this much of the probability.
            seed: The same seed gives the same text.

        Returns:
            The text that follows the prompt, without the prompt itself.

        Example:
            >>> language_model.generate("We must", length=10, temperature=0)
            'be strong enough to be fit for the purpose of'
        """
        if not (0 < top_p <= 1 and 0 <= temperature < math.inf and (top_k is None or top_k > 0)):
            problem = "top-p must be above 0 and at most 1, top-k above 0, and temperature finite."
            raise UserError(problem)
        limits.check_text(prompt, "prompt", _TEXT)
        if length > _LENGTH:
            raise UserError(f"length is {length:,}, and the limit is {_LENGTH:,}. Ask for less.")
        how = Sampling(temperature=temperature, top_k=top_k, top_p=top_p)
        return interface.generate(self._model, prompt, length, how, seed)

    def score(self, sentence: str) -> Likelihood:
        """Measure how probable a sentence is, as a line by itself.

        Args:
            sentence: Raw text. It is split into tokens as the model's corpus was.

        Returns:
            A `Likelihood`.

        Example:
            >>> language_model.score("We must act now.")
            Likelihood(log_probability=-14.4419, tokens=6, unknown=0, perplexity=11.1)
        """
        limits.check_text(sentence, "sentence", _TEXT)
        ids = self._model.symbols.encode(sentence + "\n")
        found = self._model.score(ids)
        total, unknown = float(found.sum(dtype=float)), int((ids == UNKNOWN).sum())
        return Likelihood(round(total, 4), len(ids), unknown, round(scores.perplexity(found), 2))
