"""The vectors of the words met lately, so that each is computed once."""

from collections.abc import Callable
from itertools import compress, repeat

import numpy as np

from unrolled.runtime.paths import Array

BYTES = 28 << 20
_MOST_WORDS, _FEWEST_WORDS, _LONGEST = 100_000, 2_000, 200


class WordCache:
    """When it is full, the half that was used least makes room."""

    _free: Array
    _uses: Array

    def __init__(self, compute: Callable[[list[str]], dict[str, Array]]) -> None:
        self.compute, sample = compute, compute([""])
        each = sum(row.nbytes for row in sample.values())
        self.size = min(max(BYTES // each, _FEWEST_WORDS), _MOST_WORDS)
        self._shapes = {name: (row.shape[1], row.dtype) for name, row in sample.items()}
        self._empty(self.size)

    def rows(self, words: list[str]) -> Array:
        """Each word's row in ``tables``, until the next call."""
        rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.intp, len(words))
        missing = rows < 0
        unknown = list(compress(words, missing.tolist()))
        if new := list(dict.fromkeys(unknown)):
            if len(new) > len(self._free) and not self._make_room(len(new), rows[~missing]):
                self._empty(max(self.size, len(set(words))))
                return self.rows(words)
            computed, places = self.compute(new), self._free[: len(new)]
            self._free = self._free[len(new) :]
            for name, table in self.tables.items():
                table[places] = computed[name]
            self._rows.update(zip(new, places.tolist(), strict=True))
            rows[missing] = list(map(self._rows.__getitem__, unknown))
            for word in (word for word in new if len(word) > _LONGEST):  # they would fill memory
                del self._rows[word]
        np.add.at(self._uses, rows, 1)
        return rows

    def _empty(self, size: int) -> None:
        self.tables = {
            k: np.empty((size, width), kind) for k, (width, kind) in self._shapes.items()
        }
        self._rows: dict[str, int] = {}
        self._free, self._uses = np.arange(size), np.zeros(size)

    def _make_room(self, wanted: int, needed: Array) -> bool:
        uses = self._uses.copy()
        uses[needed] = np.inf
        freed = np.argsort(uses, kind="stable")[: max(wanted, len(uses) // 2)]
        if len(freed) < wanted or np.isinf(uses[freed[wanted - 1]]):
            return False
        self._free = np.sort(freed[np.isfinite(uses[freed])])
        self._uses = self._uses / 2
        self._uses[self._free] = 0
        kept = (self._uses > 0).tolist()
        self._rows = {word: row for word, row in self._rows.items() if kept[row]}
        return True
