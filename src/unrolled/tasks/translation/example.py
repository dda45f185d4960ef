"""An example of translation, and a candidate for its target."""

from dataclasses import dataclass
from typing import NamedTuple

from unrolled.data import tokenizer


@dataclass
class Pair:
    source: str
    target: str = ""
    document: str = ""

    @property
    def text(self) -> str:
        return self.source

    @property
    def sentences(self) -> list[list[str]]:
        return [tokenizer.words(self.source)]


class Candidate(NamedTuple):
    """An entry of an n-best list."""

    text: str
    score: float
