"""Batches of a corpus that is too large to sort in memory, made a shard at a time."""

from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches

SHARD = 1 << 19  # sentences
_RUNS = 512  # a shard is this many runs of sentences, from all over the corpus


class Shards:
    """A sentence's steps are its words and one boundary."""

    def __init__(self, offsets: NDArray[np.int64], tokens: int, seed: int) -> None:
        self.offsets, self.tokens, self.seed = offsets, tokens, seed
        self.count = -(-(len(offsets) - 1) // SHARD)
        self.sizes = np.array(
            [len(sorted_batches(self._sentences(shard)[1], tokens)) for shard in range(self.count)]
        )

    def batches(self, shard: int, epoch: int) -> list[Batch]:
        rows, steps = self._sentences(shard)
        turn = epoch * self.count + shard
        return [rows[batch] for batch in shuffled_batches(steps, self.tokens, self.seed, turn)]

    def _sentences(self, shard: int) -> tuple[Batch, NDArray[np.int64]]:
        """Their numbers and their steps."""
        total, run = len(self.offsets) - 1, max(1, SHARD // _RUNS)
        rows = np.add.outer(np.arange(shard * run, total, self.count * run), np.arange(run))
        rows = rows[rows < total]
        return rows, self.offsets[rows + 1] - self.offsets[rows] + 1


class Epoch(Sequence[Batch]):
    """The shards in a random order, and each one's batches likewise. It holds one shard."""

    def __init__(self, shards: Shards, epoch: int) -> None:
        self.shards, self.epoch = shards, epoch
        self.order = np.random.default_rng([shards.seed, epoch]).permutation(shards.count)
        self.starts = np.append(0, shards.sizes[self.order].cumsum())
        self._held: dict[int, list[Batch]] = {}

    def __len__(self) -> int:
        return int(self.starts[-1])

    @overload
    def __getitem__(self, index: int) -> Batch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Batch]: ...
    def __getitem__(self, index: int | slice) -> Batch | list[Batch]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        index = range(len(self))[index]
        place = int(np.searchsorted(self.starts, index, "right")) - 1
        if place not in self._held:
            self._held = {place: self.shards.batches(int(self.order[place]), self.epoch)}
        return self._held[place][index - self.starts[place]]
