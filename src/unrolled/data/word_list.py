"""Known phrases with their types, and finding them in a sentence."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.data import tokenizer
from unrolled.data.readers.table import read_grid
from unrolled.data.tags import WordSpan, tag_set, to_tags
from unrolled.errors import InputError


class Phrases:
    def __init__(self, types: dict[tuple[str, ...], str]) -> None:
        self.types, self._lengths = types, sorted(set(map(len, types)), reverse=True)

    def starting_at(self, words: list[str], start: int) -> list[WordSpan]:
        """The longest first."""
        ends = (start + length for length in self._lengths if start + length <= len(words))
        found = ((end, self.types.get(tuple(words[start:end]))) for end in ends)
        return [WordSpan(start, end, label) for end, label in found if label]

    def spans(self, words: list[str]) -> list[WordSpan]:
        """From left to right, each as long as possible. None overlaps another."""
        found: list[WordSpan] = []
        for start in range(len(words)):
            if not found or start >= found[-1].end:
                found += self.starting_at(words, start)[:1]
        return found


class WordList(Phrases):
    """From a table of two columns, names and types, under any header or none.

    A name is also known in capitals. One with several types has the first.
    """

    def __init__(self, path: Path, encoding: str = "utf-8", unit: str = "words") -> None:
        rows = read_grid(path, encoding)
        rows = rows[bool(rows) and rows[0][1][-1].lower() in ("type", "label", "tag", "class") :]
        types: dict[tuple[str, ...], str] = {}
        for number, cells in rows or [(1, [])]:
            if len(cells) != 2 or not (words := tokenizer.words(cells[0], unit)) or not cells[1]:
                raise InputError(path, number, "should have a name, a tab and a type. Correct it.")
            for spelling in (words, map(str.upper, words)):
                types.setdefault(tuple(spelling), cells[1])
        super().__init__(types)

    def vectors(self) -> tuple[list[str], NDArray[np.float32]]:
        """For each word: in which places it stands in names, and of which types."""
        tags = tag_set(sorted(set(self.types.values())), "bioes")
        places = defaultdict[str, set[str]](set)
        for name, label in self.types.items():
            spelt = to_tags([WordSpan(0, len(name), label)], len(name), "bioes")
            for word, tag in zip(name, spelt, strict=True):
                places[word].add(tag)
        rows = [[tag in met for tag in tags] for met in places.values()]
        return list(places), np.array(rows, np.float32)
