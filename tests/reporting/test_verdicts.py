"""Intervals, and the sentences and the file that are made from them."""

import runpy

import numpy as np
import pytest
from fixtures.tiny_study import ROOT
from scipy import stats

from unrolled.reporting.summary import Verdicts, summarize
from unrolled.reporting.tables import verdict
from unrolled.scoring.bootstrap import SystemRuns, mean_score, paired_gain, run_name
from unrolled.scoring.results import Results, Score


def hits(right):
    return np.stack([right, np.ones(len(right))], 1)


def even(*scores):
    """Runs that score alike on every unit, so that the test sample adds no doubt."""
    return [np.tile([score, 100.0], (50, 1)) for score in scores]


def test_without_training_it_is_scipys_paired_t_interval():
    random = np.random.default_rng(1)
    old = random.random(400) < 0.7
    new = np.where(random.random(400) < 0.2, random.random(400) < 0.9, old)
    gain = paired_gain("accuracy", *(SystemRuns({None: [hits(x)]}, False) for x in (new, old)))
    expected = stats.ttest_rel(100.0 * new, 100.0 * old).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(expected, abs=0.2)
    assert (gain.outcome, gain.trained) == ("gain", False)


@pytest.mark.parametrize("candidates", [1, 3])
def test_with_seeds_alone_it_is_scipys_welch_interval(candidates):
    new, old = [71, 75, 74], [70, 69.5, 70.2, 71]
    gain = paired_gain(
        "accuracy", SystemRuns({0: even(*new)}), SystemRuns({0: even(*old)}), candidates
    )
    test = stats.ttest_ind(new, old, equal_var=False)
    assert (gain.low, gain.high) == pytest.approx(test.confidence_interval(1 - 0.05 / candidates))
    assert gain.runs == 3
    alone = mean_score("accuracy", SystemRuns({0: even(*new)}))
    assert (alone.low, alone.high) == pytest.approx(stats.ttest_1samp(new, 0).confidence_interval())


def test_folds_of_one_seed_give_the_paired_t_interval_of_the_folds():
    new, old = [71, 85, 64], [70, 82, 62]
    sides = [SystemRuns({fold: even(x) for fold, x in enumerate(own)}) for own in (new, old)]
    gain = paired_gain("accuracy", *sides)
    assert (gain.low, gain.high) == pytest.approx(stats.ttest_rel(new, old).confidence_interval())
    assert paired_gain("accuracy", SystemRuns({0: even(80)}), SystemRuns({1: even(80)})) is None


def test_runs_are_those_of_the_trained_side_that_has_fewer():
    three, two = SystemRuns({0: even(90, 91, 92)}), SystemRuns({0: even(50, 51)})
    assert paired_gain("accuracy", three, two).outcome == "too few runs"
    assert paired_gain("accuracy", three, SystemRuns({0: even(50)}, False)).outcome == "gain"


def test_identical_systems_are_seldom_called_different_and_a_true_gain_is_found():
    simulation = runpy.run_path(str(ROOT / "benchmarks/verdicts.py"))
    shares, setting = simulation["shares"], simulation["Setting"]
    assert shares(setting(3, 50, 6, 3), 0, 300)[0] <= 0.06
    assert shares(setting(3, 2000, 0.6, 1), 5, 20)[1] >= 0.9


def table_of(tests, devs=None):
    runs = []
    for system, counts in tests.items():
        for seed, count in enumerate(counts):
            run = {"task": "t", "dataset": "d", "system": system, "metric": "accuracy"}
            run["seed"] = None if system == "tfidf" else seed
            scores = [Score(**run, split="test", value=count)]
            scores += [Score(**run, split="dev", value=devs[system])] if devs else []
            runs.append((Results(scores), {run_name(system): hits(np.arange(100) < count)}))
    return summarize(runs, {"t": "accuracy"}, {}, Verdicts())[0]


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ([80, 81, 79], "is a real gain"),
        ([61, 62, 60], "could be chance"),
        ([40, 41, 39], "is a real loss"),
        ([80, 80], "rests on too few runs"),
    ],
)
def test_the_sentence_says_whether_the_gain_is_real(right, words):
    sentence = verdict(table_of({"random": [60, 60, 60], "bilm": right}))
    assert f"bilm is {right[0] - 60:+.1f} " in sentence
    assert f"against no pretraining, which {words}" in sentence
    assert ("[" in sentence) == (len(right) > 2)


def test_no_system_is_chosen_on_test_and_the_best_baseline_is_named():
    tests = {"random": [60] * 3, "lucky": [90] * 3, "steady": [70] * 3, "tfidf": [75]}
    sentence = verdict(table_of(tests, {"random": 60, "lucky": 65, "steady": 80, "tfidf": 70}))
    assert "steady is +10.0" in sentence
    assert "against tfidf, which is a real loss" in sentence
    assert "steady is" in verdict(table_of({k: tests[k] for k in ("random", "lucky", "steady")}))


def test_a_favourite_has_no_gain_over_a_system_that_the_study_lacks():
    table = table_of({"bilm": [80, 81, 79], "tfidf": [60]})
    table.favourite = "bilm"
    assert table.interval("bilm", "random") is None
    assert table.interval("bilm", "tfidf").value == pytest.approx(20)
