"""Confidences that match how often a model is right (Platt 1999; Guo et al. 2017).

They are fitted on dev, and measured on test. Where there is no dev, each fold is calibrated, and
gets its thresholds, from the other folds. The model of all the labels takes what they all give.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from unrolled.data.examples import Example
from unrolled.runtime.decoders import AnyDecoded, Floats
from unrolled.runtime.predictor import EDGE, Calibration
from unrolled.scoring.results import OutOfFold, RunDetails
from unrolled.storage import read_json, replacing, write_json
from unrolled.tasks.kind import task_kind

BINS = 10
Judged = Sequence[tuple[float, bool]]  # each prediction's confidence, and whether it was right
Bins = list[list[float]]  # for each tenth: predictions, their summed confidence, right ones
Thresholds = dict[str, float]  # by label
OUTSIDE = "O"  # a tagger's one threshold is how far the score of this tag is lowered


class Predicted(NamedTuple):
    examples: Sequence[Example]
    decoded: Sequence[AnyDecoded]  # with the model's own confidences

    def judged(self, kind: str) -> Judged:
        marks, judged = task_kind(kind).marks, list[tuple[float, bool]]()
        for example, (prediction, confidences) in zip(self.examples, self.decoded, strict=True):
            gold, predicted = marks(example, prediction)
            judged += zip(confidences, map(set(gold).__contains__, predicted), strict=True)
        return judged


def fit_calibration(judged: Judged) -> Calibration:
    """A prior holds it near the model's own confidences where dev is small or all right."""
    from scipy.optimize import minimize

    confidences, right = np.reshape(judged, (-1, 2)).T
    clipped = np.clip(confidences, EDGE, 1 - EDGE)
    log_odds = np.log(clipped / (1 - clipped))

    def loss(line: Floats) -> float:
        slope, offset = line
        surprise = np.logaddexp(0, (1 - 2 * right) * (slope * log_odds + offset)).sum()
        return surprise + 2 * (slope - 1) ** 2 + offset**2 / 2

    best = minimize(loss, [1, 0], method="Nelder-Mead", bounds=[(0.05, 20), (-20, 20)]).x
    return Calibration(*best.round(3).tolist())


def reliability(judged: Judged, calibration: Calibration) -> RunDetails:
    """For a run's details."""
    calibrated = calibration([confidence for confidence, _ in judged])
    fitted = list(zip(calibrated, (right for _, right in judged), strict=True))
    return {"confidence": {"own": binned(judged), "calibrated": binned(fitted)}}


def binned(judged: Judged) -> Bins:
    confidences, right = np.reshape(judged, (-1, 2)).T
    places = np.minimum(confidences * BINS, BINS - 1).astype(int)
    sums = [np.bincount(places, weights, BINS) for weights in (None, confidences, right)]
    bins: Bins = np.stack(sums, 1).round(3).tolist()
    return bins


def calibration_error(bins: Bins) -> float:
    """The expected one: the mean gap between a bin's confidence and its share of right answers."""
    count, confidence, right = np.array(bins).T
    return float(np.abs(confidence - right).sum() / max(1, count.sum()))


def cross_calibrated(folds: list[Judged]) -> tuple[list[RunDetails], Calibration]:
    """The reliability of each fold under the others' calibration, and the calibration of all."""

    def fitted(parts: list[Judged]) -> Calibration:
        return fit_calibration([one for part in parts for one in part])

    others = (folds[:index] + folds[index + 1 :] for index in range(len(folds)))
    return list(map(reliability, folds, map(fitted, others))), fitted(folds)


def mean_thresholds(folds: list[Thresholds]) -> Thresholds:
    labels = dict.fromkeys(label for fold in folds for label in fold)
    return {label: fmean(fold[label] for fold in folds if label in fold) for label in labels}


def in_order_of(labels: list[str], thresholds: Thresholds) -> list[float]:
    usual = fmean(thresholds.values())
    return [thresholds.get(label, usual) for label in labels]


def adjust(folder: Path, fitted: OutOfFold) -> None:
    """Give a saved model what its folds found. Its files may be links, so they are replaced."""
    about = read_json(folder / "model.json")
    found: dict[str, object] = (
        {"calibration": fitted["calibration"]} if "calibration" in fitted else {}
    )
    if "least_likeness" in fitted and about.get("least_likeness") is None:
        found["least_likeness"] = fitted["least_likeness"]
    if found:
        write_json(folder / "model.json", about | found)
    if "thresholds" in fitted:
        labels = read_json(folder / "labels.json")["labels"]
        weights = load_file(folder / "weights.safetensors")
        if "thresholds" in weights:
            weights["thresholds"] = np.array(in_order_of(labels, fitted["thresholds"]), np.float32)
        elif "others.0.output.bias" not in weights:  # one head's balance does not suit several
            weights["output.bias"][0] -= fitted["thresholds"][OUTSIDE]
        with replacing(folder / "weights.safetensors") as partial:
            save_file(weights, partial)
