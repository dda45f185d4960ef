"""Confidences that match how often a model is right (Platt 1999; Guo et al. 2017)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

BINS = 10
Judged = Sequence[tuple[float, bool]]  # each prediction's confidence, and whether it was right
Bins = list[list[float]]  # for each tenth: predictions, their summed confidence, right ones
_EDGE = 1e-6


class Calibration(NamedTuple):
    """A straight line between log-odds. It rises, so no prediction or ranking changes."""

    slope: float = 1
    offset: float = 0

    def __call__(self, chances: Any) -> Any:
        """For a number, a list of them, or None."""
        if chances is None or self == (1, 0):
            return chances
        return list(map(self._one, chances)) if hasattr(chances, "__len__") else self._one(chances)

    def _one(self, chance: float) -> float:
        chance = min(max(chance, _EDGE), 1 - _EDGE)
        return 0.5 + 0.5 * math.tanh(self._odds(math.log(chance / (1 - chance))) / 2)

    def _odds(self, log_odds: Any) -> Any:
        return self.slope * log_odds + self.offset

    @classmethod
    def fitted(cls, judged: Judged) -> "Calibration":
        """A prior holds it near the model's own confidences where dev is small or all right."""
        from scipy.optimize import minimize

        chances, right = np.reshape(judged, (-1, 2)).T
        own = _log_odds(chances)

        def loss(line: Any) -> Any:
            surprise = np.logaddexp(0, (1 - 2 * right) * cls(*line)._odds(own)).sum()
            return surprise + 2 * (line[0] - 1) ** 2 + line[1] ** 2 / 2

        found = minimize(loss, [1, 0], method="Nelder-Mead", bounds=[(0.05, 20), (-20, 20)]).x
        return cls(*found.round(3).tolist())


def _log_odds(chances: Any) -> Any:
    clipped = np.clip(chances, _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))


def binned(judged: Judged) -> Bins:
    chances, right = np.reshape(judged, (-1, 2)).T
    places = np.minimum(chances * BINS, BINS - 1).astype(int)
    sums = [np.bincount(places, weights, BINS) for weights in (None, chances, right)]
    bins: Bins = np.stack(sums, 1).round(3).tolist()
    return bins


def calibration_error(bins: Bins) -> float:
    """The expected one: the mean gap between a bin's confidence and its share of right answers."""
    count, confidence, right = np.array(bins).T
    return float(np.abs(confidence - right).sum() / max(1, count.sum()))
