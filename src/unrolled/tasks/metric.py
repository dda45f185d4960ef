"""How a task's predictions are scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unrolled.scoring.bootstrap import scores_of


class Metric:
    """Scores made of counts that are summed over examples. ``metric`` names the leading one."""

    metrics: tuple[str, ...]
    notes: Sequence[str] = ()  # to stand beside the scores

    def __init__(self, examples: list[Any], metric: str) -> None:
        self.examples, self.metric = examples, metric

    def count(self, metric: str, example: Any, predicted: Any) -> list[float]:
        """In a layout that `scores_of` reads."""
        raise NotImplementedError

    def counts(self, predicted: list[Any], metric: str = "") -> list[list[float]]:
        pairs = zip(self.examples, predicted, strict=True)
        return [self.count(metric or self.metric, *pair) for pair in pairs]

    def score(self, predicted: list[Any], metric: str = "") -> float:
        sums = np.array(self.counts(predicted, metric), np.float64).sum(0, keepdims=True)
        return float(scores_of(metric or self.metric, sums)[0])

    def all_scores(self, predicted: list[Any]) -> dict[str, float]:
        return {metric: self.score(predicted, metric) for metric in self.metrics}
