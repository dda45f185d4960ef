"""How each kind of task is scored."""

from typing import Any

from unrolled.data.examples import Labelled, Pair, Sentence
from unrolled.data.tags import Span
from unrolled.scoring.spans import exact_scores, overlap_scores, span_counts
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


class LabelJudge:
    def __init__(self, examples: list[Labelled], metric: str) -> None:
        self.gold = [sentence.labels for sentence in examples]
        self.notes = ["accuracy is over all words, punctuation included."]

    def score(self, predicted: list[list[str]]) -> float:
        return 100 * sum(right for right, _ in self.counts(predicted)) / sum(map(len, self.gold))

    def all_scores(self, predicted: list[list[str]]) -> dict[str, float]:
        return {"accuracy": self.score(predicted)}

    def counts(self, predicted: list[list[str]]) -> list[list[float]]:
        return [
            [sum(a == b for a, b in zip(gold, labels, strict=True)), len(gold)]
            for gold, labels in zip(self.gold, predicted, strict=True)
        ]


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


JUDGES: dict[str, Any] = {
    "tagging": SpanJudge,
    "labelling": LabelJudge,
    "translation": TranslationJudge,
}
