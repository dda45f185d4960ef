"""Whether a text is like those that a classifier learned from, which its confidence does not tell.

A network measures that *likeness* by its pooled vector, as the cosine to the nearest cluster of
the texts that it met. A text is in scope from a threshold on, which held-out texts set.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from unrolled.data.privacy import FEWEST_TEXTS
from unrolled.errors import InputError
from unrolled.runtime.decoders import Floats
from unrolled.scoring.results import ScopeShares

FILE = "scope.safetensors"
KEPT, _SURE = 0.95, 0.9  # the share of texts to keep, and the chance of keeping at least that
ENOUGH = 19  # held-out texts, from which even the least alike of them keeps that share
_MOST, _SIZE = 256, 5  # clusters, and the texts that one has on average at least


class Clusters(NamedTuple):
    centre: Floats  # (width,)
    directions: Floats  # (clusters, width), from the centre, each of length 1

    @classmethod
    def of(cls, vectors: Floats) -> Self | None:
        """From distinct texts'. A cluster of very few would give their vectors away."""
        from sklearn.cluster import KMeans

        centre = vectors.mean(0)
        units = np.unique(unit_length(vectors - centre), axis=0)
        if (count := min(_MOST, len(units) // _SIZE)) < 2:
            return None
        found = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(units)
        is_large = np.bincount(found.labels_, minlength=count) >= FEWEST_TEXTS
        return cls(centre, unit_length(found.cluster_centers_[is_large]).astype(np.float32))

    def likeness(self, vectors: Floats) -> Floats:
        """From (texts, width) to (texts,)."""
        return np.asarray((unit_length(vectors - self.centre) @ self.directions.T).max(1))

    def save(self, folder: Path) -> None:
        save_file({k: np.ascontiguousarray(v) for k, v in self._asdict().items()}, folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(**load_file(folder / FILE))
        except (OSError, SafetensorError, TypeError) as error:
            problem = f"cannot be read ({error}). Restore or retrain it."
            raise InputError(folder / FILE, None, problem) from error


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))


class Likenesses(NamedTuple):
    """Of texts that one model has not learned from."""

    inside: Floats
    outside: Floats  # of those that are known to be out of scope, if any

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def threshold(self) -> float:
        """It keeps most of those inside, or with any outside, best tells the two apart."""
        from scipy.stats import binom

        inside, outside = np.sort(self.inside), np.sort(self.outside)
        if not len(outside):
            rank = max(1, int(binom.ppf(1 - _SURE, len(inside), 1 - KEPT)))
            return round(float(inside[rank - 1]) - 1e-4, 4)
        values = np.unique([*inside, *outside])
        cuts = np.append(values[0] - 1e-3, (values[:-1] + values[1:]) / 2)
        gains = outside.searchsorted(cuts) / len(outside) - inside.searchsorted(cuts) / len(inside)
        return round(float(cuts[gains.argmax()]), 4)

    def shares(self, tested: Self) -> ScopeShares:
        """How its threshold does on others. Each half of those outside is judged by the other's."""
        found = ScopeShares(kept=100 * float(np.mean(tested.inside >= self.threshold())))
        if count := len(tested.outside) if len(tested.outside) > 1 else 0:
            is_odd, rejected = np.arange(count) % 2 == 1, 0
            for half in (is_odd, ~is_odd):
                others = self._replace(outside=self.outside[np.resize(~half, len(self.outside))])
                rejected += int(np.sum(tested.outside[half] < others.threshold()))
            found["rejected"] = 100 * rejected / count
        return found


def cross_scoped(folds: list[Likenesses]) -> tuple[list[ScopeShares], float]:
    """How each fold does under the others' threshold, and the threshold of them all."""
    others = (Likenesses.pooled(folds[:index] + folds[index + 1 :]) for index in range(len(folds)))
    return list(map(Likenesses.shares, others, folds)), Likenesses.pooled(folds).threshold()
