"""Fitting a model's confidences on dev, and measuring them on test."""

from typing import Any

import numpy as np

from unrolled.runtime.answers import Found
from unrolled.scoring.confidence import Calibration, Judged, binned
from unrolled.scoring.results import RunDetails
from unrolled.tasks.kind import task_kind


def fit_calibration(kind: str, dev: list[Any], found: Found) -> Calibration:
    return Calibration.fitted(_judged(kind, dev, found))


def reliability(kind: str, test: list[Any], found: Found, calibration: Calibration) -> RunDetails:
    """For a run's details. ``found`` has the model's own confidences."""
    own = _judged(kind, test, found)
    fitted = [(calibration(chance), right) for chance, right in own]
    return {"confidence": {"own": binned(own), "calibrated": binned(fitted)}}


def _judged(kind: str, examples: list[Any], found: Found) -> Judged:
    marks, judged = task_kind(kind).marks, list[tuple[float, bool]]()
    for example, (predicted, chances) in zip(examples, found, strict=True):
        gold, own = marks(example, predicted)
        judged += zip(np.atleast_1d(chances), map(set(gold).__contains__, own), strict=True)
    return judged
