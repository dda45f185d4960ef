"""A paired bootstrap over the test set and the seeds (Koehn 2004; Sellam et al. 2022)."""

from typing import NamedTuple

import numpy as np

from unrolled.scoring.tallies import Tallies, scores_of

RESAMPLES = 2000
Runs = dict[int | None, list[Tallies]]  # for each fold, one for each seed


class Gain(NamedTuple):
    """A difference of means, with its 95% interval."""

    value: float
    low: float
    high: float


def paired_gain(metric: str, system: Runs, baseline: Runs) -> Gain | None:
    """None unless both were scored on the same test sets.

    In each resample both systems get the same test units, and each draws its own seeds anew.
    """
    if not system or set(system) != set(baseline):
        return None
    if any(len({run.shape for run in system[f] + baseline[f]}) > 1 for f in system):
        return None
    random, rows = np.random.default_rng(0), np.arange(RESAMPLES + 1)[:, None]
    gains = np.zeros(RESAMPLES + 1)  # the first is not resampled
    for fold in sorted(system, key=str):
        units = len(system[fold][0])
        weights = random.multinomial(units, np.full(units, 1 / units), RESAMPLES + 1).astype(float)
        weights[0] = 1
        for sign, runs in ((1, system[fold]), (-1, baseline[fold])):
            scores = np.stack([scores_of(metric, weights @ run) for run in runs], 1)
            seeds = random.integers(len(runs), size=scores.shape)
            seeds[0] = np.arange(len(runs))
            gains += sign * scores[rows, seeds].mean(1) / len(system)
    return Gain(float(gains[0]), *np.percentile(gains[1:], [2.5, 97.5]).tolist())
