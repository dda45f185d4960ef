"""The baselines: a logistic regression for each label, with thresholds fitted on dev."""

import numpy as np

from unrolled.data.examples import Categorised
from unrolled.data.task_files import Splits
from unrolled.runtime.decoders import AnyDecoded, Floats, Mask, SomeLabels, sigmoid
from unrolled.runtime.terms import terms
from unrolled.scoring.tuning import label_thresholds
from unrolled.tasks.classification.linear import Features
from unrolled.tasks.classification.tfidf import Tfidf
from unrolled.tasks.metric import LabelsMetric, indicators

_FOLDS = 3


class EachLabel:
    """``x`` and ``texts`` are by split. Without dev, thresholds come from folds of train."""

    def __init__(
        self, x: dict[str, Features], texts: Splits, metric: str, c: float, weights: Floats
    ) -> None:
        self.labels = sorted({label for text in texts["train"] for label in text.labels})
        wanted, held_out = indicators(texts["train"], self.labels), texts["dev"] or texts["train"]
        self.weight, self.bias = _fitted(x["train"], wanted, c, weights)
        if texts["dev"]:
            scores = x["dev"] @ self.weight + self.bias
        else:
            scores, parts = np.zeros(wanted.shape), np.arange(len(wanted)) % _FOLDS
            for part in np.unique(parts):
                rest = parts != part
                weight, bias = _fitted(x["train"][rest], wanted[rest], c, weights[rest])
                scores[parts == part] = x["train"][parts == part] @ weight + bias
        gold = indicators(held_out, self.labels)
        self.thresholds = label_thresholds(sigmoid(scores), gold, metric)
        self.decoder = SomeLabels(self.labels, self.thresholds)
        self.score = LabelsMetric(held_out, metric).score(self.decoder.best([], scores))

    def scores(self, x: Features) -> Floats:
        return x @ self.weight + self.bias


def _fitted(x: Features, gold: Mask, c: float, weights: Floats) -> tuple[Floats, Floats]:
    """The weights, (features, labels), and the biases."""
    from sklearn.linear_model import LogisticRegression

    weight = np.zeros((x.shape[1], gold.shape[1]), np.float32)
    bias = np.where(gold.any(0), 20, -20).astype(np.float32)  # for a label of all texts, or none
    for index, wanted in enumerate(gold.T):
        if wanted.any() and not wanted.all():
            model = LogisticRegression(C=c, solver="liblinear", dual=True, random_state=0, tol=0.01)
            model.fit(x, wanted, sample_weight=weights)
            weight[:, index], bias[index] = model.coef_[0], model.intercept_[0]
    return weight, bias


def _best(
    x: dict[str, Features], texts: Splits, metric: str, tried: tuple[float, ...], weights: Floats
) -> EachLabel:
    tried = tried if texts["dev"] else tried[-1:]
    models = (EachLabel(x, texts, metric, c, weights) for c in tried)
    return max(models, key=lambda model: model.score)


def logistic(train: list[Categorised], scored: Splits, metric: str) -> Splits:
    """On which lower-cased words and pairs of words a text has."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=terms, binary=True).fit(train)
    texts = {"train": train, **scored}
    x = {split: counter.transform(own) for split, own in texts.items() if own}
    best = _best(x, texts, metric, (0.1, 0.3, 1), np.ones(len(train)))
    splits = filter(scored.get, scored)
    return {split: best.decoder.best([], best.scores(x[split])) for split in splits}


class TfidfForEach(Tfidf):
    def _most_features(self, train: object) -> None:
        return None

    def _fit(self, x: dict[str, Features], texts: Splits) -> None:
        self.each = _best(x, texts, self.settings.metric, (1, 3, 10), self.weights)

    def _probabilities(self, x: Features) -> Floats:
        return sigmoid(self.each.scores(x))

    def _decoded(self, x: Features) -> list[AnyDecoded]:
        return self.each.decoder([], self.each.scores(x))

    def _learned(self) -> tuple[list[str], dict[str, Floats]]:
        each = self.each
        arrays = {"weight": each.weight, "bias": each.bias, "thresholds": each.thresholds}
        return each.labels, arrays
