"""Known names with their types: two columns, under any header or none."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unrolled.data import tokenizer
from unrolled.data.phrases import Phrases
from unrolled.data.readers.table import read_grid
from unrolled.data.tags import WordSpan, tag_set, to_tags
from unrolled.errors import InputError


class WordList(Phrases):
    """A name is also known in capitals. One with several types has the first."""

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

    def vectors(self) -> tuple[list[str], NDArray[Any]]:
        """For each word: in which places it stands in names, and of which types."""
        tags, places = (
            tag_set(sorted(set(self.types.values())), "bioes"),
            defaultdict[str, Counter[str]](Counter),
        )
        for name, label in self.types.items():
            own = to_tags([WordSpan(0, len(name), label)], len(name), "bioes")
            for word, tag in zip(name, own, strict=True):
                places[word][tag] = 1
        return list(places), np.array(
            [[own[t] for t in tags] for own in places.values()], np.float32
        )
