"""scikit-learn's classifiers, as baselines. They read whole texts' labels, and no phrases'."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from unrolled.data.examples import Classified
from unrolled.data.task_files import Splits
from unrolled.runtime.decoders import Floats, softmax
from unrolled.runtime.terms import terms
from unrolled.tasks.metric import ClassMetric

_MANY, _WEIGHTS = 200, 20_000_000  # classes, past which a weight for each feature is too much
Features = Any  # (texts, features): an array, or one of SciPy's sparse ones, which have no types


class Estimator(Protocol):
    def fit(self, x: Features, labels: list[str], **weights: Floats) -> Self: ...

    def predict(self, x: Features) -> NDArray[np.str_]: ...


class Linear(Estimator, Protocol):
    classes_: NDArray[np.str_]
    coef_: Floats  # (classes, features)
    intercept_: Floats

    def predict_proba(self, x: Features) -> Floats: ...


Model = TypeVar("Model", bound=Estimator)


def has_many(train: list[Classified]) -> bool:
    return len({text.label for text in train}) > _MANY


def most_features(train: list[Classified]) -> int | None:
    """The commonest are kept."""
    return _WEIGHTS // len({text.label for text in train}) if has_many(train) else None


class EachClass:
    """A logistic regression for each class against the rest, which needs little memory."""

    def __init__(self, c: float) -> None:
        self.c = c

    def fit(self, x: Features, labels: list[str], **weights: Floats) -> Self:
        from sklearn import config_context
        from sklearn.linear_model import LogisticRegression

        self.classes_, ids = np.unique(labels, return_inverse=True)
        self.coef_ = np.empty((x.shape[1], len(self.classes_)), np.float32).T
        self.intercept_, x = np.empty(len(self.classes_), np.float32), x.astype(np.float64)
        model = LogisticRegression(C=self.c, solver="liblinear", dual=True, random_state=0, tol=0.1)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for index in range(len(self.classes_)):
                model.fit(x, ids == index, **weights)
                self.coef_[index], self.intercept_[index] = model.coef_[0], model.intercept_[0]
        return self

    def predict_proba(self, x: Features) -> Floats:
        return softmax(x.astype(np.float32) @ self.coef_.T + self.intercept_)

    def predict(self, x: Features) -> NDArray[np.str_]:
        return self.classes_[self.predict_proba(x).argmax(1)]


def bag_of_words(
    train: list[Classified], scored: Splits, metric: str
) -> Iterator[tuple[str, Splits]]:
    """Three systems, on which lower-cased words and pairs of words a text has."""
    # Importing these takes a second, which the other tasks' baselines should not pay.
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression, Perceptron
    from sklearn.naive_bayes import MultinomialNB

    if len({text.label for text in train}) < 2:
        return
    counter = CountVectorizer(analyzer=terms, binary=True, max_features=most_features(train))
    x = {"train": counter.fit(train).transform(train)}
    x |= {split: counter.transform(texts) for split, texts in scored.items() if texts}
    tried: dict[str, list[Estimator]] = {
        "naive_bayes": [MultinomialNB(alpha=alpha) for alpha in (0.1, 0.3, 1, 3)],
        "perceptron": [Perceptron(eta0=1, alpha=a, penalty="l2") for a in (0, 1e-6, 1e-5)],
        "logistic": [LogisticRegression(C=c, max_iter=1000) for c in (0.03, 0.1, 0.3, 1, 3)],
    }
    if has_many(train):
        tried = {"naive_bayes": [MultinomialNB(alpha=0.1)], "logistic": [EachClass(3)]}
    elif not scored["dev"]:  # with few labels, the least regularised does best
        tried = {system: [own[-1 if system == "logistic" else 0]] for system, own in tried.items()}
    for system, models in tried.items():
        best = best_on_dev(models, x, train, scored["dev"], metric)
        yield system, {split: best.predict(x[split]).tolist() for split in scored if scored[split]}


def best_on_dev(
    models: Iterable[Model],
    x: dict[str, Features],
    train: list[Classified],
    dev: list[Classified],
    metric: str,
    **weights: Floats,
) -> Model:
    """Fit each model, and give the best. Without dev, the first."""
    fitted = (model.fit(x["train"], [text.label for text in train], **weights) for model in models)
    if not dev:
        return next(fitted)
    scorer = ClassMetric(dev, metric)
    return max(fitted, key=lambda model: scorer.score(model.predict(x["dev"]).tolist()))
