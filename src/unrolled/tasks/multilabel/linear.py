"""The baselines: a logistic regression for each label, with thresholds fitted on dev."""

from typing import Any

import numpy as np

from unrolled.data.task_files import Splits
from unrolled.runtime.answers import Found
from unrolled.runtime.decoders import SomeLabels, sigmoid
from unrolled.runtime.terms import terms
from unrolled.scoring.tuning import label_thresholds
from unrolled.tasks.classification.tfidf import Tfidf
from unrolled.tasks.multilabel.metric import LabelsMetric, indicators

_FOLDS = 3


class EachLabel:
    """``x`` and ``texts`` are by split. Without dev, thresholds come from folds of train."""

    def __init__(self, x: dict[str, Any], texts: Splits, metric: str, c: float) -> None:
        self.labels = sorted({label for text in texts["train"] for label in text.labels})
        wanted, held_out = indicators(texts["train"], self.labels), texts["dev"] or texts["train"]
        self.weight, self.bias = _fitted(x["train"], wanted, c)
        if texts["dev"]:
            scores = x["dev"] @ self.weight + self.bias
        else:
            scores, parts = np.zeros(wanted.shape), np.arange(len(wanted)) % _FOLDS
            for part in np.unique(parts):
                weight, bias = _fitted(x["train"][parts != part], wanted[parts != part], c)
                scores[parts == part] = x["train"][parts == part] @ weight + bias
        gold = indicators(held_out, self.labels)
        self.thresholds = label_thresholds(sigmoid(scores), gold, metric)
        found = SomeLabels(self.labels, self.thresholds)([], scores)
        self.score = LabelsMetric(held_out, metric).score([labels for labels, _ in found])

    def confident(self, x: Any) -> Found:
        return SomeLabels(self.labels, self.thresholds)([], x @ self.weight + self.bias)

    def predict(self, x: Any) -> list[list[str]]:
        return [labels for labels, _ in self.confident(x)]


def _fitted(x: Any, gold: Any, c: float) -> tuple[Any, Any]:
    """The weights, (features, labels), and the biases."""
    from sklearn.linear_model import LogisticRegression

    weight = np.zeros((x.shape[1], gold.shape[1]), np.float32)
    bias = np.where(gold.any(0), 20, -20).astype(np.float32)  # for a label of all texts, or none
    for index, wanted in enumerate(gold.T):
        if wanted.any() and not wanted.all():
            model = LogisticRegression(C=c, solver="liblinear", dual=True, random_state=0, tol=0.01)
            model.fit(x, wanted)
            weight[:, index], bias[index] = model.coef_[0], model.intercept_[0]
    return weight, bias


def _best(x: dict[str, Any], texts: Splits, metric: str, tried: tuple[float, ...]) -> EachLabel:
    tried = tried if texts["dev"] else tried[-1:]
    return max((EachLabel(x, texts, metric, c) for c in tried), key=lambda model: model.score)


def logistic(train: list[Any], scored: Splits, metric: str) -> Splits:
    """On which lower-cased words and pairs of words a text has."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter, texts = (
        CountVectorizer(analyzer=terms, binary=True).fit(train),
        {"train": train, **scored},
    )
    x = {split: counter.transform(own) for split, own in texts.items() if own}
    best = _best(x, texts, metric, (0.1, 0.3, 1))
    return {split: best.predict(x[split]) for split in scored if scored[split]}


class TfidfForEach(Tfidf):
    def _fit(self, x: dict[str, Any], texts: Splits) -> Any:
        return _best(x, texts, self.settings.metric, (1, 3, 10))

    def _confident(self, x: Any) -> Found:
        return list(self.model.confident(x))

    def _learned(self) -> tuple[list[str], dict[str, Any]]:
        keys = ("weight", "bias", "thresholds")
        return self.model.labels, {key: getattr(self.model, key) for key in keys}
