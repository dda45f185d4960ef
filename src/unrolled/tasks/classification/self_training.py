"""More from few labels, for a linear head on a sentence encoder.

A class's name counts as an example of it. The head then takes its own surest answers on raw text
for further examples, round by round (Yarowsky 1995).
"""

from typing import NamedTuple

import numpy as np

from unrolled.runtime.decoders import Floats, Ints, softmax
from unrolled.tasks.scope import unit_length

FEW = 15  # labels a class on average, past which none of this gains anything
_ROUNDS = (0.2, 0.4, 0.6, 0.8)  # the share of each class's raw texts that is taken
_MOST = 100  # raw texts of a class that such a share is of
_WORTH = 3  # labels, which the raw texts of an average class weigh together
_SKILL = 0.3  # of the way from naming the commonest class to always being right
_TRUST = 0.5  # in what silver examples taught, where every class has another kind
_C, _STEPS = 30, 60  # the inverse of the penalty, as in scikit-learn, and the most iterations
_SHARPER = 2  # that penalty leaves it far less sure than it is right
_CHANCE = 0.05


class Points(NamedTuple):
    vectors: Floats  # (texts, width), centred, and of length 1
    classes: Ints


class LinearHead(NamedTuple):
    weight: Floats  # (classes, width)
    bias: Floats


def as_examples(names: Points) -> Points:
    """All names differ from texts in the same way, which their own mean takes out."""
    return Points(unit_length(names.vectors - names.vectors.mean(0)), names.classes)


def are_telling(names: Points, checked: Points) -> bool:
    """Whether the nearest name is a text's own class too often for chance."""
    from scipy.stats import binom

    nearest = names.classes[(checked.vectors @ names.vectors.T).argmax(1)]
    chance = np.mean([np.mean(checked.classes == one) for one in nearest])
    return bool(binom.sf(np.sum(nearest == checked.classes) - 1, len(nearest), chance) < _CHANCE)


def is_separable(checked: Points, names: Points, count: int) -> bool:
    """Whether most texts lie nearest to the others of their class, where there are others.

    If not, a head's own answers would teach it its mistakes.
    """
    vectors, classes = _joined(checked, names)
    sums = np.zeros((count, vectors.shape[1]))
    np.add.at(sums, classes, vectors)
    has_others = np.bincount(classes, minlength=count)[checked.classes] > 1
    texts, own = checked.vectors[has_others], checked.classes[has_others]
    if len(set(own.tolist())) < 2:
        return True
    cosines = texts @ unit_length(sums).T
    cosines[np.arange(len(own)), own] = np.sum(texts * unit_length(sums[own] - texts), 1)
    right, commonest = np.mean(cosines.argmax(1) == own), np.bincount(own).max() / len(own)
    return bool(right - commonest >= _SKILL * (1 - commonest))


def self_trained(
    checked: Points, names: Points, silver: Points, raw: Floats, count: int
) -> LinearHead:
    """Of ``count`` classes. A class's raw texts weigh as its examples do, so a rare one stays rare.

    Silver examples only give the weights to start from. Among the others they would outvote them.
    """
    vectors, classes = _joined(checked, names)
    weights, sizes = np.ones(len(classes)), np.bincount(classes, minlength=count)
    start = _fitted(silver, np.ones(len(silver.classes)), np.zeros((count, raw.shape[1] + 1)))
    start *= _TRUST if sizes.all() else 1
    head = _fitted(Points(vectors, classes), weights, start)
    for share in _ROUNDS if len(raw) and sizes.all() else ():
        probabilities = softmax(raw @ head[:, :-1].T + head[:, -1])
        guesses, taken = probabilities.argmax(1), list[int]()
        for guess in range(count):
            own = np.flatnonzero(guesses == guess)
            surest = own[np.argsort(-probabilities[own, guess], kind="stable")]
            taken += surest[: int(np.ceil(share * min(len(own), _MOST)))].tolist()
        guessed = guesses[taken]
        each = _WORTH * (sizes / sizes.mean())[guessed] / np.bincount(guessed)[guessed]
        both = _joined(Points(vectors, classes), Points(raw[taken], guessed))
        head = _fitted(both, np.r_[weights, each], start)
    return LinearHead(_SHARPER * head[:, :-1], _SHARPER * head[:, -1])


def _joined(*parts: Points) -> Points:
    return Points(
        np.vstack([one.vectors for one in parts]), np.hstack([one.classes for one in parts])
    )


def _fitted(points: Points, weights: Floats, start: Floats) -> Floats:
    """A logistic regression that is held near ``start``, which scikit-learn's cannot be.

    That and the result are (classes, width + 1), with the biases last.
    """
    from scipy.optimize import minimize

    if not len(weights):
        return start
    x = np.c_[points.vectors, np.ones(len(weights))].astype(np.float32)
    own = np.arange(len(x)), points.classes

    def loss(change: Floats) -> tuple[float, Floats]:
        errors = softmax(x @ (start + change.reshape(start.shape)).astype(np.float32).T)
        value = change @ change / (2 * _C) - weights @ np.log(errors[own].clip(1e-30))
        errors[own] -= 1
        errors *= weights[:, None]
        return float(value), change / _C + (errors.T @ x).ravel()

    options = {"maxiter": _STEPS}
    found = minimize(loss, np.zeros(start.size), method="L-BFGS-B", jac=True, options=options)
    return np.asarray(start + found.x.reshape(start.shape))
