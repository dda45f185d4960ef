"""How each kind of task is scored."""

from typing import Any

import numpy as np

from unrolled.data.examples import (
    Answer,
    Classified,
    Cluster,
    Document,
    Inference,
    Labelled,
    Pair,
    Question,
    Sentence,
)
from unrolled.data.tags import Span
from unrolled.scoring import clusters
from unrolled.scoring.answers import answer_scores
from unrolled.scoring.spans import exact_scores, overlap_scores, span_counts
from unrolled.scoring.tallies import scores_of
from unrolled.scoring.translations import TranslationScorer


class SpanJudge:
    def __init__(self, examples: list[Sentence], metric: str) -> None:
        self.gold = [sentence.spans for sentence in examples]
        self.metric = metric
        self.notes = ["f1 counts exact matches of ends and type, by conlleval's rules."]

    def score(self, predicted: list[list[Span]]) -> float:
        return self.all_scores(predicted)[self.metric]

    def all_scores(self, predicted: list[list[Span]]) -> dict[str, float]:
        overlap = overlap_scores(self.gold, predicted) if self.metric != "f1" else {}
        return overlap | exact_scores(self.gold, predicted)

    def counts(self, predicted: list[list[Span]]) -> list[list[float]]:
        """For each example, what the leading score is summed from."""
        return [span_counts(self.metric, g, p) for g, p in zip(self.gold, predicted, strict=True)]


class TranslationJudge:
    def __init__(self, examples: list[Pair], metric: str) -> None:
        self.scorer = TranslationScorer([pair.target for pair in examples])
        self.metric = metric
        self.notes = self.scorer.signatures()

    def score(self, predicted: list[str]) -> float:
        return self.scorer.score(self.metric, predicted)

    def all_scores(self, predicted: list[str]) -> dict[str, float]:
        return {metric: self.scorer.score(metric, predicted) for metric in self.scorer.metrics}

    def counts(self, predicted: list[str]) -> list[list[float]]:
        return self.scorer.counts(self.metric, predicted)


class RoleJudge(SpanJudge):
    def __init__(self, examples: list[Sentence], metric: str) -> None:
        super().__init__(examples, metric)
        self.notes = [
            "f1 counts arguments with the right ends and role. The predicate is given and is not "
            "counted. Each part of a discontinuous argument counts by itself."
        ]


class _ByCounts:
    """For scores that are all functions of counts summed over examples."""

    metrics: tuple[str, ...]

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


class LabelJudge(_ByCounts):
    metrics = ("accuracy",)
    notes = ("accuracy is over all words, punctuation included.",)

    def count(self, metric: str, example: Labelled, predicted: list[str]) -> list[float]:
        return [sum(a == b for a, b in zip(example.labels, predicted, strict=True)), len(predicted)]


class ClassJudge(_ByCounts):
    metrics = ("accuracy", "macro_f1")
    notes = ("macro_f1 is the mean over the labels that the split has.",)

    def __init__(self, examples: list[Classified | Inference], metric: str) -> None:
        super().__init__(examples, metric)
        self.labels = sorted({example.label for example in examples})

    def count(self, metric: str, example: Classified | Inference, predicted: str) -> list[float]:
        if metric == "accuracy":
            return [predicted == example.label, 1]
        marks = ((predicted == label, example.label == label) for label in self.labels)
        return [n for said, true in marks for n in (said and true, said, said and true, true)]


class AnswerJudge(_ByCounts):
    metrics = ("f1", "exact_match")
    notes = ("f1 and exact_match follow SQuAD 1.1's official rules.",)

    def count(self, metric: str, example: Question, predicted: Answer) -> list[float]:
        return [answer_scores(predicted.text, [a.text for a in example.answers])[metric], 1]


class ClusterJudge(_ByCounts):
    metrics = ("f1", *clusters.METRICS)
    notes = ("f1 is the mean of MUC, B³ and CEAF-e, on predicted mentions, singletons counted.",)

    def count(self, metric: str, example: Document, predicted: list[Cluster]) -> list[float]:
        counts = clusters.cluster_counts(example.clusters, predicted)
        return counts if metric == "f1" else counts[4 * clusters.METRICS.index(metric) :][:4]


JUDGES: dict[str, Any] = {
    "tagging": SpanJudge,
    "labelling": LabelJudge,
    "translation": TranslationJudge,
    "classification": ClassJudge,
    "entailment": ClassJudge,
    "answering": AnswerJudge,
    "roles": RoleJudge,
    "coreference": ClusterJudge,
}
