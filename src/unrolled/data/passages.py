"""How a sentence was written, and the passage around it, for embeddings that read running text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import TypeVar

import regex

from unrolled.data.examples import E, Example, Labelled, OneSentence, Sentence
from unrolled.data.tokenizer import SPACE, UNSPACED, Quoted, normalize, quote_of, visible

Passage = tuple[str, ...]  # words, or what :func:`as_written` makes of them
Item = TypeVar("Item")
LONGEST = 2000  # words, past which a document goes on in a new passage
_UNSPACED = regex.compile(rf"{UNSPACED}|[\u3001-\u303f\uff01-\uff65]")


def as_written(words: Sequence[str]) -> list[str]:
    """Each word after the space that stood before it, if one did. The first has none.

    Of words that came already split, only those of scripts without spaces are known to touch.
    """
    bare = [word.removeprefix(SPACE) or word for word in words]
    if not (text := normalize(visible(quote_of(words)))):
        gaps = map(_gap, bare, bare[1:])
        return [*bare[:1], *map(str.__add__, gaps, bare[1:])]
    parts, end = list[str](), 0
    for word in bare:
        start = max(end, text.find(word, end))
        gap = " " if parts and start > end else ""
        if gap and "\n" in text[end:start]:  # a wrapper breaks those scripts anywhere
            gap = _gap(parts[-1], word)
        parts.append(gap + word)
        end = start + len(word)
    return parts


def _gap(before: str, after: str) -> str:
    edges = before[-1:] + after[:1]
    return " " if edges.isascii() or not _UNSPACED.search(edges) else ""


class _Neighbours:
    def __init__(self, sentences: list[list[str]]) -> None:
        self.sentences = list(filter(None, sentences))

    @cached_property
    def words(self) -> Passage:
        return tuple(chain(*self.sentences))

    @cached_property
    def written(self) -> Passage:
        each = list(map(as_written, self.sentences))
        for before, after in pairwise(each):
            after[0] = _gap(before[-1], after[0]) + after[0]
        return tuple(chain(*each))


class Placed(Quoted):
    """To any other reader, it is the sentence's words."""

    def __init__(self, words: Sequence[str], neighbours: _Neighbours, start: int) -> None:
        super().__init__(words, quote_of(words))
        self.neighbours, self.start = neighbours, start


def place_of(
    words: Sequence[str], written: bool = False, alone: bool = False
) -> tuple[Passage, int]:
    """A sentence that was never placed is a passage by itself."""
    if isinstance(words, Placed) and not alone:
        return words.neighbours.written if written else words.neighbours.words, words.start
    return tuple(as_written(words) if written else words), 0


def in_context(examples: Iterable[E]) -> list[E]:
    """Neighbours of one document share a passage. A sentence that has a place keeps it."""
    placed: list[E] = []
    for name, neighbours in groupby(examples, _document_to_place_in):
        if not name:
            placed += neighbours
            continue
        for part in filled(neighbours, lambda example: len(example.sentences[0]), LONGEST):
            passage, start = _Neighbours([example.sentences[0] for example in part]), 0
            for example in map(copy, part):
                assert isinstance(example, OneSentence)
                example.words = Placed(example.words, passage, start)
                placed.append(example)
                start += len(example.words)
    return placed


def _document_to_place_in(example: Example) -> str:
    if type(example) in (Sentence, Labelled) and not isinstance(example.sentences[0], Placed):
        return example.document
    return ""


def filled(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Runs of items, each of at most that size, or else of a single item."""
    held, total = list[Item](), 0
    for item in items:
        if held and total + size(item) > most:
            yield held
            held, total = [], 0
        held.append(item)
        total += size(item)
    if held:
        yield held
