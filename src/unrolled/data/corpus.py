"""Pretraining text, stored once as ids and memory-mapped."""

from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.data.spooling import spooled, stretches
from unrolled.storage import read_json

ID = np.dtype("<u4")
OFFSET = np.dtype("<i8")
WITHHELD = ""  # stands for a word that the source hides. It is never counted, so never learned.


class Corpus:
    """Every distinct word has an id, so rare words keep their spelling.

    Ids go by falling count in train: a vocabulary of any size is a prefix of ``words``. Words
    that only dev or test has come last, with a count of zero.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        about = read_json(folder / "corpus.json")
        self.name: str = about["dataset"]
        self.unit: str = about.get("unit", "words")  # how new text is split to match
        vocabulary = read_json(folder / "vocabulary.json")
        self.words: list[str] = vocabulary["words"]
        self.counts: NDArray[np.int64] = np.array(vocabulary["counts"])

    def split(self, name: str) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """Ids and offsets: sentence ``i`` is ``ids[offsets[i] : offsets[i + 1]]``."""
        ids = np.memmap(self.folder / f"{name}.ids", ID, "r")
        offsets = np.memmap(self.folder / f"{name}.offsets", OFFSET, "r")
        return np.asarray(ids), np.asarray(offsets)


def pieces(
    offsets: NDArray[np.int64], longest: int, scratch: Path | None = None
) -> NDArray[np.int64]:
    """Offsets that also cut every sentence of more than ``longest`` words, and skip empty ones."""

    def ends(bounds: NDArray[np.int64]) -> NDArray[np.int64]:
        long = np.flatnonzero(np.diff(bounds) > longest)
        cuts = [np.arange(bounds[i] + longest, bounds[i + 1], longest) for i in long]
        return np.unique(np.concatenate([bounds, *cuts]))[1:]

    blocks = (ends(bounds) for _, bounds in stretches(offsets))
    return spooled(chain([offsets[:1]], blocks), OFFSET, scratch)
