"""Sentences that know the passage around them, for embeddings that read whole documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import groupby
from typing import TypeVar

from unrolled.data.examples import E, Example, Labelled, OneSentence, Sentence

Passage = tuple[str, ...]
Item = TypeVar("Item")
LONGEST = 2000  # words, past which a document goes on in a new passage


class Placed(list[str]):
    """To any other reader, it is the sentence's words."""

    def __init__(self, words: Sequence[str], passage: Passage, start: int) -> None:
        super().__init__(words)
        self.passage, self.start = passage, start


def place_of(words: Sequence[str]) -> tuple[Passage, int]:
    """A sentence that was never placed is a passage by itself."""
    return (words.passage, words.start) if isinstance(words, Placed) else (tuple(words), 0)


def in_context(examples: Iterable[E]) -> list[E]:
    """Neighbours of one document share a passage. A sentence that has a place keeps it."""
    placed: list[E] = []
    for name, neighbours in groupby(examples, _document_to_place_in):
        if not name:
            placed += neighbours
            continue
        for part in filled(neighbours, lambda example: len(example.sentences[0]), LONGEST):
            passage, start = tuple(word for example in part for word in example.sentences[0]), 0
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
