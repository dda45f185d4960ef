"""Batches of sentences of about one length, so that little is spent on padding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Batch = NDArray[np.intp]  # positions in a list of examples
Item = TypeVar("Item")
Result = TypeVar("Result")


def sorted_batches(lengths: ArrayLike, tokens: int) -> list[Batch]:
    """From short to long. A batch holds at most ``tokens``, or else a single sentence."""
    sizes = np.maximum(lengths, 1)
    return _cut(np.argsort(sizes, kind="stable"), sizes, tokens)


def shuffled_batches(lengths: ArrayLike, tokens: int, seed: int, epoch: int) -> list[Batch]:
    """A pure function of its arguments, so a resumed epoch sees the same batches."""
    sizes = np.maximum(lengths, 1)
    random = np.random.default_rng([seed, epoch])
    batches = _cut(np.argsort(sizes + random.random(len(sizes))), sizes, tokens)
    return [batches[index] for index in random.permutation(len(batches))]


def map_batches(
    function: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    lengths: ArrayLike,
    tokens: int,
) -> list[Result]:
    """Apply a function to sorted batches, and give its results in the items' own order."""
    results: dict[int, Result] = {}
    for batch in sorted_batches(lengths, tokens):
        results.update(zip(batch.tolist(), function([items[i] for i in batch]), strict=True))
    return [results[index] for index in range(len(items))]


def _cut(order: Batch, sizes: NDArray[np.int64], tokens: int) -> list[Batch]:
    batches, start = [], 0
    while start < len(order):
        rising = sizes[order[start : start + tokens]]
        fit = max(1, int(np.sum(rising * np.arange(1, len(rising) + 1) <= tokens)))
        batches.append(order[start : start + fit])
        start += fit
    return batches
