"""The probability above which a label is given, chosen on dev."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

USUAL = 0.3  # before any is fitted
STEPS = np.arange(1, 19) / 20
_ENOUGH = 10  # examples of a label, below which it gets the threshold that all share


def best_step(scores: NDArray[Any]) -> float:
    """``scores`` are one for each step. A step counts with its neighbours, which steadies it."""
    smooth = np.convolve(np.pad(scores, 1, "edge"), [1, 2, 1], "valid")
    return float(STEPS[np.argmax(smooth - 1e-9 * np.abs(STEPS - 0.5))])


def label_thresholds(chances: NDArray[Any], gold: NDArray[Any], metric: str) -> NDArray[Any]:
    """Both are (examples, labels). Micro F1 is best with one for all (Lipton et al. 2014)."""
    right, said = np.array(
        [[((chances > t) & own).sum(0) for own in (gold, True)] for t in STEPS]
    ).swapaxes(0, 1)
    wanted = gold.sum(0)
    if metric == "micro_f1":
        pooled = right.sum(1) / np.maximum(said.sum(1) + wanted.sum(), 1)
        return np.full(len(wanted), best_step(pooled), np.float32)
    each = right / np.maximum(said + wanted, 1)
    own = [best_step(column) for column in each.T]
    return np.where(wanted >= _ENOUGH, own, best_step(each.sum(1))).astype(np.float32)
