"""Pretraining text, stored once as ids and memory-mapped, and worked through in blocks."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unrolled.storage import read_json

BLOCK = 1 << 19  # ids in memory at a time
ID: np.dtype[np.uint32] = np.dtype("<u4")
OFFSET: np.dtype[np.int64] = np.dtype("<i8")
WITHHELD = ""  # stands for a word that the source hides. It is never counted, so never learned.
N = TypeVar("N", bound=np.integer)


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


def spooled(
    blocks: Iterable[NDArray[np.number]], dtype: np.dtype[N] | type[N], folder: Path | None
) -> NDArray[N]:
    """The blocks end to end, mapped from a file in ``folder`` that goes when the array does."""
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in blocks:
            file.write(block.astype(dtype, copy=False).tobytes())
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+")) if file.tell() else np.empty(0, dtype)


def stretches(offsets: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Runs of whole sentences: the first one's number, and their offsets with the last's end."""
    first = 0
    while first < len(offsets) - 1:
        near = offsets[first : first + BLOCK]
        count = max(1, int(np.searchsorted(near, near[0] + BLOCK, "right")) - 1)
        yield first, offsets[first : first + count + 1]
        first += count


def counts_of(ids: NDArray[np.integer], size: int) -> NDArray[np.int64]:
    counts = np.zeros(size, np.int64)
    for start in range(0, len(ids), BLOCK):
        counts += np.bincount(ids[start : start + BLOCK], minlength=size)
    return counts
