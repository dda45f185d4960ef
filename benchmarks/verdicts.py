"""How often a verdict calls identical systems different, and how often it finds a true gain.

Each simulated study has a baseline and one or three other systems, of which the best on dev is
judged. The examples differ in difficulty, each system has its own strengths among them, and a
seed shifts a run's accuracy on dev and test alike.

A second table is for four folds with a seed each and no dev. There a favourite is judged against
whichever of one or three rivals does best.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import norm

from unrolled.scoring.bootstrap import GAIN, UNSURE, SystemRuns, paired_gain

ACCURACY = 0.8
# Shares of the variance of how hard an example is: for all, for one system, for one run.
SHARED, OWN, OF_RUN = 0.85, 0.1, 0.05


class Setting(NamedTuple):
    seeds: int
    examples: int
    noise: float  # the standard deviation of a run's true accuracy, in points
    candidates: int


def outcome(random: np.random.Generator, setting: Setting, gain: float) -> str:
    """All the candidates are better than the baseline by ``gain`` points."""
    seeds, examples, noise, candidates = setting
    shape = (2, 1 + candidates, seeds, examples)  # dev and test, systems, runs, examples
    hard = SHARED**0.5 * random.normal(size=(2, 1, 1, examples))
    hard = hard + OWN**0.5 * random.normal(size=(2, 1 + candidates, 1, examples))
    hard = hard + OF_RUN**0.5 * random.normal(size=shape)
    means = ACCURACY + gain / 100 * (np.arange(1 + candidates) > 0)
    luck = random.normal(0, noise / 100 / norm.pdf(ndtri(ACCURACY)), (1 + candidates, seeds, 1))
    dev, test = hard < ndtri(means)[:, None, None] + luck
    best = 1 + dev[1:].mean((1, 2)).argmax()
    # Ten examples to a unit, as in short documents, spare the bootstrap time in a large test set.
    size = 10 if examples > 1000 else 1
    right = test.reshape(*shape[1:3], -1, size).sum(3).astype(float)
    tallies = np.stack([right, np.full_like(right, size)], -1)
    found = paired_gain(
        "accuracy", *(SystemRuns({None: list(tallies[s])}) for s in (best, 0)), candidates
    )
    assert found
    return found.outcome


def outcome_of_folds(random: np.random.Generator, setting: Setting, gain: float) -> str:
    """The favourite is better than every rival by ``gain`` points."""
    folds, examples, noise, rivals = setting
    shape = (1 + rivals, folds, examples // folds)
    hard = SHARED**0.5 * random.normal(size=shape[1:]) + (OWN + OF_RUN) ** 0.5 * random.normal(
        size=shape
    )
    means = ACCURACY + gain / 100 * (np.arange(1 + rivals) == 0)
    luck = random.normal(0, noise / 100 / norm.pdf(ndtri(ACCURACY)), (1 + rivals, folds, 1))
    right = (hard < ndtri(means)[:, None, None] + luck).astype(float)
    tallies, scores = np.stack([right, np.ones_like(right)], -1), right.mean((1, 2))
    rival = 1 + scores[1:].argmax()
    sides = (SystemRuns({fold: [own] for fold, own in enumerate(tallies[s])}) for s in (0, rival))
    found = paired_gain("accuracy", *sides, 1 if scores[0] > scores[rival] else rivals)
    assert found
    return found.outcome


def shares(
    setting: Setting, gain: float, studies: int, outcome: Callable = outcome
) -> tuple[float, float]:
    """Of the studies: those that find any difference, and those that find a gain."""
    random = np.random.default_rng(0)
    found = np.array([outcome(random, setting, gain) for _ in range(studies)])
    return float(np.mean(found != UNSURE)), float(np.mean(found == GAIN))


def main() -> None:
    print("| seeds | examples | noise | picked from | called different | finds +2 | finds +5 |")
    print("|---:" * 7 + "|")
    for setting in map(Setting._make, product((3, 5), (100, 3000), (0.1, 0.6, 2), (1, 3))):
        rates = [shares(setting, 0, 1000)[0], *(shares(setting, gain, 100)[1] for gain in (2, 5))]
        print("|", " | ".join([*map(str, setting), *(f"{rate:.1%}" for rate in rates)]), "|")
    print("\n| folds | examples | noise | rivals | called different | finds +5 | finds +10 |")
    print("|---:" * 7 + "|")
    for setting in map(Setting._make, product((4,), (160, 600), (0.1, 0.6, 2), (1, 3))):
        rates = [shares(setting, 0, 1000, outcome_of_folds)[0]]
        rates += [shares(setting, gain, 100, outcome_of_folds)[1] for gain in (5, 10)]
        print("|", " | ".join([*map(str, setting), *(f"{rate:.1%}" for rate in rates)]), "|")


if __name__ == "__main__":
    main()
