"""Accuracy and macro F1, for examples that have one label each."""

from typing import Any

from unrolled.tasks.metric import Metric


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
