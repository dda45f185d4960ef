"""scikit-learn's classifiers, as baselines. They read whole texts' labels, and no phrases'."""

from collections.abc import Iterable, Iterator
from typing import Any

from unrolled.data.examples import Classified
from unrolled.data.task_files import Splits
from unrolled.runtime.terms import terms
from unrolled.tasks.classification.many_classes import EachClass, has_many, most_features
from unrolled.tasks.metric import ClassMetric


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
    counter = CountVectorizer(analyzer=terms, binary=True, max_features=most_features(train)).fit(
        train
    )
    x = {
        split: counter.transform(texts)
        for split, texts in {"train": train, **scored}.items()
        if texts
    }
    tried: dict[str, list[Any]] = {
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
    models: Iterable[Any], x: dict[str, Any], train: list[Any], dev: list[Any], metric: str
) -> Any:
    """Fit each model, and give the best. Without dev, the first."""
    fitted = (model.fit(x["train"], [text.label for text in train]) for model in models)
    if not dev:
        return next(fitted)
    scorer = ClassMetric(dev, metric)
    return max(fitted, key=lambda model: scorer.score(model.predict(x["dev"]).tolist()))
