"""Accuracy and macro F1, for examples that have one label each."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from unrolled.scoring.bootstrap import scores_of
from unrolled.tasks.metric import Metric


def is_imbalanced(labels: Iterable[str]) -> bool:
    """Whether accuracy could be high for a model that never gives some class."""
    counts = sorted(Counter(labels).values())
    return len(counts) > 1 and counts[-1] >= min(0.75 * sum(counts), 10 * counts[0])


class ClassMetric(Metric):
    metrics = ("accuracy", "macro_f1")
    notes = ("macro_f1 is the mean over the labels that the split has.",)

    def __init__(self, examples: list[Any], metric: str) -> None:
        super().__init__(examples, metric)
        self.labels = sorted({example.label for example in examples})

    def count(self, metric: str, example: Any, predicted: str) -> list[float]:
        if metric == "accuracy":
            return [predicted == example.label, 1]
        marks = ((predicted == label, example.label == label) for label in self.labels)
        return [n for said, true in marks for n in (said and true, said, said and true, true)]

    def score(self, predicted: list[str], metric: str = "") -> float:
        """Without a row for each example and class."""
        if (metric or self.metric) == "accuracy":
            return super().score(predicted, metric)
        gold = [example.label for example in self.examples]
        right = Counter(a for a, b in zip(gold, predicted, strict=True) if a == b)
        groups = (right, Counter(predicted), right, Counter(gold))
        sums = [counts[label] for label in self.labels for counts in groups]
        return float(scores_of("macro_f1", np.array([sums], np.float64))[0])
