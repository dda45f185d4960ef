"""Arrays as long as a corpus, which are built in blocks and kept on disk."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

BLOCK = 1 << 19  # ids in memory at a time


def spooled(blocks: Iterable[NDArray[Any]], dtype: DTypeLike, folder: Path | None) -> NDArray[Any]:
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


def counts_of(ids: NDArray[Any], size: int) -> NDArray[np.int64]:
    counts = np.zeros(size, np.int64)
    for start in range(0, len(ids), BLOCK):
        counts += np.bincount(ids[start : start + BLOCK], minlength=size)
    return counts
