"""Intervals that count both the test sample and the noise of training. See docs/reports.md.

A run keeps its scores as tallies: sums over documents or sentences, which a bootstrap resamples.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from unrolled.scoring.translations import METRICS, TranslationScorer

Tallies = NDArray[np.float64]  # (units, counts)
RESAMPLES = 1000
ENOUGH_RUNS = 3
GAIN, LOSS, UNSURE, TOO_FEW = "gain", "loss", "unsure", "too few runs"
Runs = dict[int | None, list[Tallies]]  # for each fold, one for each seed
_TAIL = 0.025
_Scores = list[NDArray[np.float64]]  # for each fold, one for each seed
_FILE = "tallies.safetensors"


def run_name(system: str, fraction: float = 1, fold: int | None = None, split: str = "test") -> str:
    name = f"{system} {fraction:g} {fold}"
    return name if split == "test" else f"{name} {split}"


def save_tallies(folder: Path, tallies: dict[str, Tallies]) -> None:
    save_file(tallies, folder / _FILE)


def load_tallies(folder: Path) -> dict[str, Tallies]:
    return load_file(folder / _FILE) if (folder / _FILE).exists() else {}


def scores_of(metric: str, sums: Tallies) -> NDArray[np.float64]:
    """(rows, counts) of summed tallies to (rows,)."""
    if metric in METRICS:
        return TranslationScorer.from_sums(metric, sums)
    first = sums[:, 0] / np.maximum(sums[:, 1], 1)
    if metric == "perplexity":  # log-probability, tokens
        return np.exp(-first.clip(min=-700))
    if sums.shape[1] == 2:  # credit, all
        return 100 * first
    # The mean F1 of groups of four: credit, predicted, credit, gold.
    shares = sums[:, ::2] / np.maximum(sums[:, 1::2], 1)
    precision, recall = shares[:, ::2], shares[:, 1::2]
    return np.asarray((200 * precision * recall / np.maximum(precision + recall, 1e-300)).mean(1))


class SystemRuns(NamedTuple):
    runs: Runs
    trained: bool = True  # another run would give another score


class Estimate(NamedTuple):
    """A mean score, or a difference of two, with the halves of its 95% interval."""

    value: float
    of_test: float
    of_training: float
    runs: int
    trained: bool

    @property
    def margin(self) -> float:
        return math.hypot(self.of_test, self.of_training)

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def outcome(self) -> str:
        if self.trained and self.runs < ENOUGH_RUNS:
            return TOO_FEW
        return GAIN if self.low > 0 else LOSS if self.high < 0 else UNSURE


def paired_gain(
    metric: str, system: SystemRuns, over: SystemRuns, candidates: int = 1
) -> Estimate | None:
    """None unless both were scored on the same test sets. ``system`` is one of ``candidates``."""
    if not system.runs or set(system.runs) != set(over.runs):
        return None
    if any(len({run.shape for run in own + over.runs[f]}) > 1 for f, own in system.runs.items()):
        return None
    return _estimate(metric, [(1, system), (-1, over)], candidates)


def mean_score(metric: str, system: SystemRuns, candidates: int = 1) -> Estimate:
    return _estimate(metric, [(1, system)], candidates)


def _estimate(metric: str, sides: list[tuple[int, SystemRuns]], candidates: int) -> Estimate:
    """Each resample gives all runs the same test units (Koehn 2004).

    The two sources of noise each get their own Student's t, which covers whatever their shares
    (Banerjee 1961).
    """
    random, folds = np.random.default_rng(0), sorted(sides[0][1].runs, key=str)
    scores: list[_Scores] = [[] for _ in sides]
    variance, freedom = 0.0, 0
    for fold in folds:
        units, resampled = len(sides[0][1].runs[fold][0]), np.zeros(RESAMPLES)
        weights = random.multinomial(units, np.full(units, 1 / units), RESAMPLES + 1).astype(float)
        weights[0] = 1  # (1 + resamples, units), the test set itself first
        for own, (sign, side) in zip(scores, sides, strict=True):
            by_seed = np.stack([scores_of(metric, weights @ run) for run in side.runs[fold]])
            own.append(sign * by_seed[:, 0])
            resampled += sign * by_seed[:, 1:].mean(0)
        variance += resampled.var() * units / max(1, units - 1) / len(folds) ** 2
        freedom += units - 1
    of_test = _t(freedom) * math.sqrt(variance) if freedom else 100.0  # one text says nothing
    by_fold = np.sum([[seeds.mean() for seeds in own] for own in scores], 0)
    noisy = [own for own, (_, side) in zip(scores, sides, strict=True) if side.trained]
    runs = min(sum(map(len, own)) for own in noisy or scores)
    if not noisy or runs < ENOUGH_RUNS:
        of_training = 0.0
    elif all(len(seeds) > 1 for own in noisy for seeds in own):
        of_training = _of_seeds(noisy, candidates)
    else:  # the spread of the folds holds both kinds of noise
        whole = _t(len(folds) - 1, candidates) ** 2 * by_fold.var(ddof=1) / len(folds)
        of_training = math.sqrt(max(0, whole - of_test**2))
    return Estimate(float(by_fold.mean()), of_test, of_training, runs, bool(noisy))


def _of_seeds(sides: list[_Scores], candidates: int) -> float:
    """By Welch's rule. A seed that is lucky on dev is so on test, so picking counts here."""
    parts = [(x.var(ddof=1) / len(x) / len(own) ** 2, len(x) - 1) for own in sides for x in own]
    variance = sum(part for part, _ in parts)
    if not variance:
        return 0.0
    freedom = 1 / sum((part / variance) ** 2 / own for part, own in parts)
    return _t(freedom, candidates) * math.sqrt(variance)


def _t(freedom: float, candidates: int = 1) -> float:
    from scipy.special import stdtrit  # every stage loads this module, and few need scipy

    return float(stdtrit(freedom, 1 - _TAIL / candidates))
