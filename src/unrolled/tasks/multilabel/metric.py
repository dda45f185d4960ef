"""Micro and macro F1, for texts that have any number of labels."""

import numpy as np

from unrolled.data.examples import Categorised
from unrolled.runtime.decoders import Mask
from unrolled.tasks.metric import Metric


class LabelsMetric(Metric[Categorised, list[str]]):
    metrics = ("micro_f1", "macro_f1")
    notes = (
        "micro_f1 pools all labels. macro_f1 is the mean over the labels that the split has.",
        "Thresholds are fitted on dev, which flatters the dev scores.",
    )

    def __init__(self, examples: list[Categorised], metric: str) -> None:
        super().__init__(examples, metric)
        self.labels = sorted({label for example in examples for label in example.labels}) or [""]

    def count(self, metric: str, example: Categorised, predicted: list[str]) -> list[float]:
        if metric == "micro_f1":
            right = len(set(predicted) & set(example.labels))
            return [right, len(predicted), right, len(example.labels)]
        marks = ((label in predicted, label in example.labels) for label in self.labels)
        return [n for said, true in marks for n in (said and true, said, said and true, true)]


def indicators(texts: list[Categorised], labels: list[str]) -> Mask:
    """Whether each text has each label."""
    found = [[label in text.labels for label in labels] for text in texts]
    return np.array(found, bool).reshape(len(texts), len(labels))
