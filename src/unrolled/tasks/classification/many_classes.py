"""Baselines for so many classes that a weight for each feature and class is too much."""

from typing import Any

import numpy as np

from unrolled.runtime.decoders import softmax

_MANY, _WEIGHTS = 200, 20_000_000


def has_many(train: list[Any]) -> bool:
    return len({text.label for text in train}) > _MANY


def most_features(train: list[Any]) -> int | None:
    """The commonest are kept."""
    return _WEIGHTS // len({text.label for text in train}) if has_many(train) else None


class EachClass:
    """A logistic regression for each class against the rest, which needs little memory."""

    def __init__(self, c: float) -> None:
        self.c = c

    def fit(self, x: Any, labels: list[str]) -> "EachClass":
        from sklearn import config_context
        from sklearn.linear_model import LogisticRegression

        self.classes_, ids = np.unique(labels, return_inverse=True)
        self.coef_ = np.empty((x.shape[1], len(self.classes_)), np.float32).T
        self.intercept_, x = np.empty(len(self.classes_), np.float32), x.astype(np.float64)
        model = LogisticRegression(C=self.c, solver="liblinear", dual=True, random_state=0, tol=0.1)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for index in range(len(self.classes_)):
                model.fit(x, ids == index)
                self.coef_[index], self.intercept_[index] = model.coef_[0], model.intercept_[0]
        return self

    def predict_proba(self, x: Any) -> Any:
        return softmax(x.astype(np.float32) @ self.coef_.T + self.intercept_)

    def predict(self, x: Any) -> Any:
        return self.classes_[self.predict_proba(x).argmax(1)]
