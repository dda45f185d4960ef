"""Scores as sums over documents or sentences, which is what a bootstrap resamples."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from unrolled.scoring.translations import METRICS, TranslationScorer

Tallies = NDArray[np.float64]  # (units, counts)
_FILE = "tallies.safetensors"


def run_name(system: str, fraction: float = 1, fold: int | None = None, split: str = "test") -> str:
    name = f"{system} {fraction:g} {fold}"
    return name if split == "test" else f"{name} {split}"


def save_tallies(folder: Path, tallies: dict[str, Tallies]) -> None:
    save_file(tallies, folder / _FILE)


def load_tallies(folder: Path) -> dict[str, Tallies]:
    return load_file(folder / _FILE) if (folder / _FILE).exists() else {}


def scores_of(metric: str, sums: Tallies) -> NDArray[np.float64]:
    """The score for each row of summed tallies."""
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
