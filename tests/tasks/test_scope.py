"""Likeness and its threshold."""

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from unrolled.tasks.scope import Clusters, Likenesses

EMPTY = np.zeros(0)


@pytest.mark.parametrize("count", [60, 150, 2000])
def test_the_threshold_keeps_95_percent_of_new_texts_nine_times_in_ten(count):
    rng = np.random.default_rng(count)
    kept = np.array([1 - Likenesses(rng.random(count), EMPTY).threshold() for _ in range(400)])
    assert np.mean(kept >= 0.95) > 0.87
    assert kept.mean() < 0.95 + 2 * (0.05 / count) ** 0.5


@pytest.mark.parametrize("seed", range(5))
def test_with_texts_out_of_scope_it_is_the_best_point_of_the_roc_curve(seed):
    rng = np.random.default_rng(seed)
    inside, outside = rng.normal(1.5, 1, 80).round(2), rng.normal(0, 1, 30).round(2)
    passed, kept, _ = roc_curve([1] * 80 + [0] * 30, np.r_[inside, outside])
    least = Likenesses(inside, outside).threshold()
    assert np.mean(inside >= least) - np.mean(outside >= least) == pytest.approx(max(kept - passed))


def test_no_text_out_of_scope_sets_the_threshold_that_judges_it():
    both = Likenesses(np.linspace(0.8, 1, 30), np.array([0.1, 0.7]))
    assert both.shares(both) == {"kept": 100, "rejected": 50}


def test_no_cluster_is_the_vector_of_one_text():
    rng = np.random.default_rng(0)
    vectors = np.repeat(np.eye(16)[:4], 10, 0) + rng.normal(0, 0.01, (40, 16))
    odd = 5 * np.eye(16)[8:10]
    clusters = Clusters.of(np.r_[vectors, odd[[0, 1, 1, 1, 1]]].astype(np.float32))
    assert clusters.likeness(vectors).min() > 0.9 > clusters.likeness(odd).max()
