"""Class names and raw text as further examples, on points whose classes are known."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from unrolled.tasks.classification.self_training import (
    Points,
    are_telling,
    is_separable,
    self_trained,
)

COUNT, WIDTH = 8, 32
NONE = Points(np.zeros((0, WIDTH)), np.zeros(0, int))


def drawn(seed, noise):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(COUNT, WIDTH))

    def points(each):
        classes = np.tile(np.arange(COUNT), each)
        vectors = centres[classes] + noise * rng.normal(size=(len(classes), WIDTH))
        return Points(vectors / np.sqrt(WIDTH * (1 + noise**2)), classes)

    return points


def accuracy(head, test):
    return np.mean((test.vectors @ head.weight.T + head.bias).argmax(1) == test.classes)


@pytest.mark.parametrize("seed", range(3))
def test_names_help_one_label_a_class_and_raw_text_helps_more(seed):
    points = drawn(seed, 1.5)
    checked, names, raw, test = points(1), points(1), points(60).vectors, points(100)
    given = ((NONE, raw[:0]), (names, raw[:0]), (names, raw))
    alone, named, taught = (
        accuracy(self_trained(checked, n, NONE, x, COUNT), test) for n, x in given
    )
    assert alone + 0.03 < named < taught - 0.03


def test_without_raw_text_or_silver_it_is_scikit_learns_logistic_regression():
    checked = drawn(0, 1.5)(4)
    head = self_trained(checked, NONE, NONE, NONE.vectors, COUNT)
    x = np.c_[checked.vectors, np.ones(len(checked.classes))]
    wanted = LogisticRegression(C=30, fit_intercept=False, tol=1e-8).fit(x, checked.classes).coef_
    assert np.c_[head.weight, head.bias] / 2 == pytest.approx(wanted, abs=0.02)


def test_checked_labels_outweigh_silver_ones_that_are_wrong():
    points = drawn(0, 0.5)
    silver = points(10)
    wrong = silver._replace(classes=np.where(silver.classes == 0, 1, silver.classes))
    test = points(50)
    head = self_trained(points(5), NONE, wrong, NONE.vectors, COUNT)
    assert accuracy(head, Points(*(part[test.classes == 0] for part in test))) > 0.8


def test_names_that_say_nothing_are_told_from_those_that_do():
    points = drawn(0, 1)
    assert are_telling(points(1), points(2))
    codes = [are_telling(drawn(seed, 1)(1), points(2)) for seed in range(1, 41)]
    assert sum(codes) <= 6


def test_classes_that_the_encoder_cannot_tell_apart_get_no_self_training():
    assert is_separable(drawn(0, 1)(3), NONE, COUNT)
    assert not is_separable(drawn(0, 6)(3), NONE, COUNT)
    assert is_separable(NONE, drawn(0, 6)(1), COUNT)  # nothing tells otherwise
