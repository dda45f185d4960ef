"""Choosing from n-best lists so that a corpus score is high: by tuned weights, or by an oracle.

``features`` are (sentences, candidates, features), and ``counts`` are each candidate's statistics
for the metric, (sentences, candidates, counts). A short list is filled up with its first entry.
"""

import numpy as np
from numpy.typing import NDArray

from unrolled.scoring.tallies import scores_of

Array = NDArray[np.float64]
_BAGS, _ROUNDS = 10, 4
_STEPS = np.append(0, np.outer(np.geomspace(0.02, 4, 12), [1, -1]))  # the smallest first


def filled(lists: list[list[list[float]]]) -> Array:
    longest = max(map(len, lists))
    return np.array([rows + rows[:1] * (longest - len(rows)) for rows in lists], np.float64)


def choose(features: Array, weights: Array) -> NDArray[np.intp]:
    """Of equals, the first."""
    return np.asarray((features * weights).sum(2).argmax(1))


def tune_weights(features: Array, counts: Array, metric: str) -> Array:
    """Coordinate ascent on the score itself (after Och 2003), from the first feature alone.

    The score is ragged, so the result is the mean over bootstrap samples of the sentences. If that
    does worse than the lists' own order, the weights are zero, which keeps that order.
    """
    centred = features - features.mean(1, keepdims=True)
    spread = np.where(centred.std((0, 1)) > 1e-9, centred.std((0, 1)), np.inf)
    samples = np.random.default_rng(0).integers(len(features), size=(_BAGS, len(features)))
    found = [_ascend(centred[rows] / spread, counts[rows], metric) for rows in samples]
    weights = np.mean(found, 0) / spread
    sums = _sums(counts, np.stack([choose(features, w) for w in (0 * weights, weights)]))
    return weights * scores_of(metric, sums).argmax()


def oracle(counts: Array, metric: str) -> NDArray[np.intp]:
    """Changes one sentence's choice at a time, for as long as that raises the corpus score."""
    chosen = np.zeros(len(counts), np.intp)
    total, changed = counts[:, 0].sum(0), True
    while changed:
        changed = False
        for sentence, own in enumerate(counts):
            totals = total - own[chosen[sentence]] + own
            scores = scores_of(metric, totals)
            if scores.max() > scores[chosen[sentence]]:
                chosen[sentence], total, changed = scores.argmax(), totals[scores.argmax()], True
    return chosen


def _ascend(features: Array, counts: Array, metric: str) -> Array:
    weights = np.eye(features.shape[2])[0]
    for _ in range(_ROUNDS):
        for index in range(len(weights)):
            tried = features @ weights + _STEPS[:, None, None] * features[..., index]
            weights[index] += _STEPS[scores_of(metric, _sums(counts, tried.argmax(2))).argmax()]
        weights /= np.abs(weights).sum() or 1
    return weights


def _sums(counts: Array, choices: NDArray[np.intp]) -> Array:
    """(ways, sentences) to (ways, counts)."""
    return np.asarray(counts[np.arange(len(counts)), choices].sum(1))
