"""Choices that are tuned on dev for the score itself: thresholds, and the weights of n-best lists.

Of such lists, ``features`` are (sentences, candidates, features), and ``counts`` are the metric's
statistics, (sentences, candidates, counts). A short list is filled up with its first entry.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from unrolled.scoring.bootstrap import scores_of

USUAL = 0.3  # the probability above which a label is given, before any is fitted
STEPS = np.arange(1, 19) / 20
_ENOUGH = 10  # examples of a label, below which it gets the threshold that all share
SHIFTS = np.arange(-4, 11) / 2  # by which the score of O may be lowered
Array = NDArray[np.float64]
_BAGS, _ROUNDS = 10, 4
_WEIGHT_STEPS = np.append(0, np.outer(np.geomspace(0.02, 4, 12), [1, -1]))  # the smallest first


def best_step(scores: NDArray[np.floating]) -> float:
    """``scores`` are one for each step. A step counts with its neighbours, which steadies it."""
    smooth = np.convolve(np.pad(scores, 1, "edge"), [1, 2, 1], "valid")
    return float(STEPS[np.argmax(smooth - 1e-9 * np.abs(STEPS - 0.5))])


def best_shift(score: Callable[[float], float], spans: int) -> float:
    """By how much to lower the score of O. With few ``spans`` to go by, it stays near zero."""
    smooth = np.convolve(np.pad(list(map(score, SHIFTS.tolist())), 1, "edge"), [1, 2, 1], "valid")
    return float(SHIFTS[np.argmax(smooth / 4 - 2 * SHIFTS**2 / max(1, spans) ** 0.5)])


def label_thresholds(
    probabilities: NDArray[np.floating], gold: NDArray[np.bool_], metric: str
) -> NDArray[np.float32]:
    """Both are (examples, labels). Micro F1 is best with one for all (Lipton et al. 2014)."""
    counts = [[((probabilities > t) & among).sum(0) for among in (gold, True)] for t in STEPS]
    right, said = np.array(counts).swapaxes(0, 1)  # each (steps, labels)
    wanted = gold.sum(0)
    if metric == "micro_f1":
        pooled = right.sum(1) / np.maximum(said.sum(1) + wanted.sum(), 1)
        return np.full(len(wanted), best_step(pooled), np.float32)
    each = right / np.maximum(said + wanted, 1)
    by_label = [best_step(column) for column in each.T]
    return np.where(wanted >= _ENOUGH, by_label, best_step(each.sum(1))).astype(np.float32)


def filled(lists: list[list[list[float]]]) -> Array:
    longest = max(map(len, lists))
    return np.array([rows + rows[:1] * (longest - len(rows)) for rows in lists], np.float64)


def choose(features: Array, weights: Array) -> NDArray[np.intp]:
    """(sentences,): each one's best candidate, and of equals the first."""
    return np.asarray((features * weights).sum(2).argmax(1))


def tune_weights(features: Array, counts: Array, metric: str) -> Array:
    """Coordinate ascent on the score itself (after Och 2003), from the first feature alone.

    The score is ragged, so the result is the mean over bootstrap samples of the sentences. If that
    does worse than the lists' own order, the weights are zero, which keeps that order.
    """
    centred = features - features.mean(1, keepdims=True)
    spread = np.where(centred.std((0, 1)) > 1e-9, centred.std((0, 1)), np.inf)
    samples = np.random.default_rng(0).integers(len(features), size=(_BAGS, len(features)))
    bagged = [_ascend(centred[rows] / spread, counts[rows], metric) for rows in samples]
    weights = np.mean(bagged, 0) / spread
    sums = _sums(counts, np.stack([choose(features, w) for w in (0 * weights, weights)]))
    return weights * scores_of(metric, sums).argmax()


def oracle(counts: Array, metric: str) -> NDArray[np.intp]:
    """Changes one sentence's choice at a time, for as long as that raises the corpus score."""
    chosen = np.zeros(len(counts), np.intp)
    total, changed = counts[:, 0].sum(0), True
    while changed:
        changed = False
        for sentence, options in enumerate(counts):
            totals = total - options[chosen[sentence]] + options
            scores = scores_of(metric, totals)
            if scores.max() > scores[chosen[sentence]]:
                chosen[sentence], total, changed = scores.argmax(), totals[scores.argmax()], True
    return chosen


def _ascend(features: Array, counts: Array, metric: str) -> Array:
    weights = np.eye(features.shape[2])[0]
    for _ in range(_ROUNDS):
        for index in range(len(weights)):
            tried = features @ weights + _WEIGHT_STEPS[:, None, None] * features[..., index]
            scores = scores_of(metric, _sums(counts, tried.argmax(2)))
            weights[index] += _WEIGHT_STEPS[scores.argmax()]
        weights /= np.abs(weights).sum() or 1
    return weights


def _sums(counts: Array, choices: NDArray[np.intp]) -> Array:
    """(ways, sentences) to (ways, counts)."""
    return np.asarray(counts[np.arange(len(counts)), choices].sum(1))
