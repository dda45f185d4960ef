"""Calibration and thresholds for models that had no dev: from the folds' predictions.

Each fold is scored with what the other folds give, and the model of all the labels takes what
all of them give.
"""

from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from unrolled.runtime.answers import Found
from unrolled.scoring.confidence import Calibration
from unrolled.scoring.results import OutOfFold, RunDetails
from unrolled.storage import read_json, replacing, write_json
from unrolled.tasks.calibrating import fit_calibration, reliability

Thresholds = dict[str, float]  # by label


class Scored(NamedTuple):
    test: list[Any]
    found: Found  # with the model's own confidences


def calibrated(kind: str, folds: list[Scored]) -> tuple[list[RunDetails], Calibration]:
    """How well each fold's confidences hold, and the calibration of them all."""

    def fitted(parts: list[Scored]) -> Calibration:
        test, found = ([one for part in side for one in part] for side in zip(*parts, strict=True))
        return fit_calibration(kind, test, found)

    others = ([part for part in folds if part is not own] for own in folds)
    found = zip(folds, map(fitted, others), strict=True)
    return [reliability(kind, *own, calibration) for own, calibration in found], fitted(folds)


def mean_thresholds(folds: list[Thresholds]) -> Thresholds:
    labels = dict.fromkeys(label for own in folds for label in own)
    return {label: fmean(own[label] for own in folds if label in own) for label in labels}


def in_order_of(labels: list[str], thresholds: Thresholds) -> list[float]:
    usual = fmean(thresholds.values())
    return [thresholds.get(label, usual) for label in labels]


def adjust(folder: Path, fitted: OutOfFold) -> None:
    """Give a saved model what its folds found. Its files may be links, so they are replaced."""
    if "calibration" in fitted:
        about = read_json(folder / "model.json")
        write_json(folder / "model.json", about | {"calibration": fitted["calibration"]})
    if "thresholds" in fitted:
        labels = read_json(folder / "labels.json")["labels"]
        weights = load_file(folder / "weights.safetensors")
        weights["thresholds"] = np.array(in_order_of(labels, fitted["thresholds"]), np.float32)
        with replacing(folder / "weights.safetensors") as partial:
            save_file(weights, partial)
