"""A text as the sentences that a translator is given, and their translations joined again."""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from unrolled.data import tokenizer
from unrolled.tasks.translation.settings import ParallelData

TEXT = 100_000  # characters
_WORD = re.compile(r"(?<![!-~])[!-~]{2001}")  # scripts without spaces are cut anywhere
_LONGEST = 400  # characters that are translated in one go, which is some eighty words
_CUTS = [re.compile(p) for p in (r".*[;:；]\s?", r".*,\s|.*[，、]", r".*\s")]
_Way = tuple["_Way", str] | None  # the texts before the last one, and the last


class Candidate(NamedTuple):
    """An entry of an n-best list."""

    text: str
    score: float


def source_language(data: ParallelData) -> str:
    """`languages` may also be the names of columns."""
    if "language" not in data.model_fields_set and data.languages and len(data.languages[0]) == 2:
        return data.languages[0]
    return data.language


def target_language(data: ParallelData) -> str:
    return str(data.languages[1] if data.languages and len(data.languages[1]) == 2 else "en")


def sentences_of(text: str, language: str) -> list[str]:
    """A very long one is cut, between clauses if possible. A blank text is a blank sentence."""
    if long := _WORD.search(text):
        problem = "has a word of over 2,000 characters. Remove it."
        raise ValueError(f"{problem} It starts {long[0][:40]!r}.")
    whole = (" ".join(text[a:b].split()) for a, b in tokenizer.sentences(text, language))
    return [part for sentence in whole for part in _parts(sentence)] or [""]


def _parts(sentence: str) -> Iterator[str]:
    start = 0
    while len(sentence) - start > _LONGEST:
        matches = (cut.match(sentence, start + _LONGEST // 4, start + _LONGEST) for cut in _CUTS)
        end = next((match.end() for match in matches if match), start + _LONGEST)
        yield sentence[start:end].strip()
        start = end
    yield sentence[start:].strip()


def joined(translations: list[str]) -> str:
    return " ".join(filter(None, translations))


def best_joined(lists: list[list[Candidate]], count: int) -> list[Candidate]:
    """The best ways to take one candidate for each sentence, by the mean of their scores."""
    ways: list[tuple[float, _Way]] = [(0, None)]
    for ranked in lists:
        longer = ((total + score, (way, text)) for total, way in ways for text, score in ranked)
        ways = heapq.nlargest(count, longer, key=lambda pair: pair[0])
    return [Candidate(joined(_texts(way)), total / len(lists)) for total, way in ways]


def _texts(way: _Way) -> list[str]:
    texts = []
    while way:
        way, text = way
        texts.append(text)
    return texts[::-1]
