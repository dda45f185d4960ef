"""scikit-learn's classifiers, as baselines. They read whole texts' labels, and no phrases'."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from unrolled.data.task_files import Splits
from unrolled.tasks.classification.example import Classified
from unrolled.tasks.classification.metric import ClassMetric


def bag_of_words(
    train: list[Classified], scored: Splits, metric: str, tfidf: bool = False
) -> Iterator[tuple[str, Splits]]:
    """Three systems, on which lower-cased words and pairs of words a text has."""
    # Importing these takes a second, which the other tasks' baselines should not pay.
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression, Perceptron
    from sklearn.naive_bayes import MultinomialNB

    if len({text.label for text in train}) < 2:
        return
    counter = CountVectorizer(analyzer=_terms, binary=True).fit(train)
    x = {split: counter.transform(texts) for split, texts in {"train": train, **scored}.items()}
    tried = {
        "naive_bayes": [MultinomialNB(alpha=alpha) for alpha in (0.1, 0.3, 1, 3)],
        "perceptron": [Perceptron(eta0=1, alpha=a, penalty="l2") for a in (0, 1e-6, 1e-5)],
        "logistic": [LogisticRegression(C=c, max_iter=1000) for c in (0.03, 0.1, 0.3, 1, 3)],
    }
    for system, models in tried.items():
        yield system, best_on_dev(models, x, train, scored["dev"], metric)
    if tfidf:
        yield "tfidf", _tfidf(train, scored, metric)


def _tfidf(train: list[Classified], scored: Splits, metric: str) -> Splits:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_union

    letters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), preprocessor=_lower, sublinear_tf=True
    )
    both = make_union(letters, TfidfVectorizer(analyzer=_terms, sublinear_tf=True)).fit(train)
    x = {split: both.transform(texts) for split, texts in {"train": train, **scored}.items()}
    models = (LogisticRegression(C=c, max_iter=1000) for c in (10, 100, 1))
    return best_on_dev(models, x, train, scored["dev"], metric)


def best_on_dev(
    models: Iterable[Any], x: dict[str, Any], train: list[Any], dev: list[Any], metric: str
) -> Splits:
    """Fit each model, and give the best one's predictions for dev and test."""
    fitted = (model.fit(x["train"], [text.label for text in train]) for model in models)
    scorer = ClassMetric(dev, metric)
    best = max(fitted, key=lambda model: scorer.score(model.predict(x["dev"]).tolist()))
    return {split: best.predict(x[split]).tolist() for split in ("dev", "test")}


def _lower(text: Classified) -> str:
    return text.text.lower()


def _terms(text: Classified) -> list[str]:
    words = [word.lower() for word in text.words]
    return [*words, *map(" ".join, pairwise(words))]
