"""The baselines: a logistic regression for each label, with thresholds fitted on dev."""

from typing import Any

import numpy as np

from unrolled.data.task_files import Splits
from unrolled.runtime.answers import Found
from unrolled.runtime.decoders import SomeLabels, sigmoid
from unrolled.runtime.terms import terms
from unrolled.scoring.thresholds import label_thresholds
from unrolled.tasks.classification.tfidf import Tfidf
from unrolled.tasks.multilabel.metric import LabelsMetric, indicators


class EachLabel:
    """``x`` and ``texts`` are by split."""

    def __init__(self, x: dict[str, Any], texts: Splits, metric: str, c: float) -> None:
        from sklearn.linear_model import LogisticRegression

        self.labels = sorted({label for text in texts["train"] for label in text.labels})
        self.weight = np.zeros((x["train"].shape[1], len(self.labels)), np.float32)
        self.bias = np.full(len(self.labels), 20, np.float32)  # for a label that every text has
        for index, wanted in enumerate(indicators(texts["train"], self.labels).T):
            if not wanted.all():
                model = LogisticRegression(
                    C=c, solver="liblinear", dual=True, random_state=0, tol=0.01
                )
                model.fit(x["train"], wanted)
                self.weight[:, index], self.bias[index] = model.coef_[0], model.intercept_[0]
        chances = sigmoid(x["dev"] @ self.weight + self.bias)
        self.thresholds = label_thresholds(chances, indicators(texts["dev"], self.labels), metric)
        self.score = LabelsMetric(texts["dev"], metric).score(self.predict(x["dev"]))

    def confident(self, x: Any) -> Found:
        return SomeLabels(self.labels, self.thresholds)([], x @ self.weight + self.bias)

    def predict(self, x: Any) -> list[list[str]]:
        return [labels for labels, _ in self.confident(x)]


def _best(x: dict[str, Any], texts: Splits, metric: str, tried: tuple[float, ...]) -> EachLabel:
    return max((EachLabel(x, texts, metric, c) for c in tried), key=lambda model: model.score)


def logistic(train: list[Any], scored: Splits, metric: str) -> Splits:
    """On which lower-cased words and pairs of words a text has."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter, texts = (
        CountVectorizer(analyzer=terms, binary=True).fit(train),
        {"train": train, **scored},
    )
    x = {split: counter.transform(own) for split, own in texts.items()}
    best = _best(x, texts, metric, (0.1, 0.3, 1))
    return {split: best.predict(x[split]) for split in scored}


class TfidfForEach(Tfidf):
    def _fit(self, x: dict[str, Any], texts: Splits) -> Any:
        return _best(x, texts, self.settings.metric, (1, 3, 10))

    def _confident(self, x: Any) -> Found:
        return list(self.model.confident(x))

    def _learned(self) -> tuple[list[str], dict[str, Any]]:
        keys = ("weight", "bias", "thresholds")
        return self.model.labels, {key: getattr(self.model, key) for key in keys}
