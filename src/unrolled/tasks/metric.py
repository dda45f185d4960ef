"""How a task's predictions are scored, and the scores of texts with one label or with several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Generic

import numpy as np
from typing_extensions import TypeVar

from unrolled.data.examples import Categorised, Example, OneLabel
from unrolled.runtime.decoders import Mask
from unrolled.scoring.bootstrap import scores_of

# A kind's example and its prediction. Code that finds a kind by its name can know neither.
E = TypeVar("E", bound=Example, default=Any)
P = TypeVar("P", default=Any)


class Metric(Generic[E, P]):
    """Scores made of counts that are summed over examples. ``metric`` names the leading one."""

    metrics: tuple[str, ...]
    notes: Sequence[str] = ()  # to stand beside the scores

    def __init__(self, examples: list[E], metric: str) -> None:
        self.examples, self.metric = examples, metric

    def count(self, metric: str, example: E, predicted: P) -> list[float]:
        """In a layout that `scores_of` reads."""
        raise NotImplementedError

    def counts(self, predicted: list[P], metric: str = "") -> list[list[float]]:
        pairs = zip(self.examples, predicted, strict=True)
        return [self.count(metric or self.metric, *pair) for pair in pairs]

    def score(self, predicted: list[P], metric: str = "") -> float:
        sums = np.array(self.counts(predicted, metric), np.float64).sum(0, keepdims=True)
        return float(scores_of(metric or self.metric, sums)[0])

    def all_scores(self, predicted: list[P]) -> dict[str, float]:
        return {metric: self.score(predicted, metric) for metric in self.metrics}


C = TypeVar("C", bound=OneLabel, default=OneLabel)


class ClassMetric(Metric[C, str]):
    metrics = ("accuracy", "macro_f1")
    notes = ("macro_f1 is the mean over the labels that the split has.",)

    def __init__(self, examples: list[C], metric: str) -> None:
        super().__init__(examples, metric)
        self.labels = sorted({example.label for example in examples})

    def count(self, metric: str, example: C, predicted: str) -> list[float]:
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


def is_imbalanced(labels: Iterable[str]) -> bool:
    """Whether accuracy could be high for a model that never gives some class."""
    counts = sorted(Counter(labels).values())
    return len(counts) > 1 and counts[-1] >= min(0.75 * sum(counts), 10 * counts[0])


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
