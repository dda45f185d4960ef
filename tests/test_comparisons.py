"""Bootstrap intervals, the sentences made from them, and the analysis of errors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.tags import WordSpan, to_spans
from unrolled.reporting.summary import summarize
from unrolled.reporting.verdicts import verdict
from unrolled.scoring.bootstrap import paired_gain
from unrolled.scoring.results import Results, Score
from unrolled.scoring.spans import exact_scores
from unrolled.scoring.tallies import run_name, scores_of
from unrolled.tasks.labelling.spec import CommonestLabel
from unrolled.tasks.metric import metric_of
from unrolled.tasks.tagging.span_errors import span_errors
from unrolled.tasks.translation.example import Pair

TAG = st.sampled_from(["O", "B-X", "I-X", "B-Y"])
TAGGED = st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=6)


def sides(rows):
    gold = [Sentence([b for _, b in row], to_spans([a for a, _ in row])) for row in rows]
    return gold, [to_spans([b for _, b in row]) for row in rows]


def from_tallies(scorer, metric, predicted):
    return scores_of(metric, np.sum(scorer.counts(predicted), 0, float)[None])[0]


def hits(right):
    return np.stack([right, np.ones(len(right))], 1)


@pytest.mark.parametrize("metric", ["f1", "proportional_f1", "binary_f1"])
@given(rows=TAGGED)
def test_span_tallies_add_up_to_the_score(metric, rows):
    gold, predicted = sides(rows)
    scorer = metric_of("tagging", gold, metric)
    assert from_tallies(scorer, metric, predicted) == pytest.approx(scorer.score(predicted))


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
def test_translation_tallies_add_up_to_the_score(metric):
    pairs = [Pair("", "the cat sat on the red mat"), Pair("", "a dog barks at the moon")]
    outputs, scorer = (
        ["the cat sat on the mat", "a dog barks"],
        metric_of("translation", pairs, metric),
    )
    assert 10 < scorer.score(outputs) == pytest.approx(from_tallies(scorer, metric, outputs))


def test_accuracy_and_the_commonest_label():
    train = [Labelled(["run", "run", "run", "a", "a", "Oslo"], [*"VVNDDP"])]
    test = [Labelled(["a", "run"], [*"DN"]), Labelled(["Lima", "run"], [*"PV"])]
    predicted = CommonestLabel(train).predict(test)
    assert predicted == [[*"DV"], [*"PV"]]
    assert metric_of("labelling", test, "accuracy").score(predicted) == 75


def test_the_interval_is_scipys_paired_percentile_interval():
    random = np.random.default_rng(1)
    old = random.random(400) < 0.7
    new = np.where(random.random(400) < 0.2, random.random(400) < 0.9, old)
    gain = paired_gain("accuracy", {None: [hits(new)]}, {None: [hits(old)]})
    expected = bootstrap([100.0 * new - 100.0 * old], np.mean, method="percentile", rng=2)
    assert gain.value == pytest.approx(100 * (new.mean() - old.mean()))
    assert gain[1:] == pytest.approx(expected.confidence_interval, abs=0.3)


def test_seeds_that_disagree_widen_the_interval_and_folds_are_averaged():
    def runs(*shares):
        return [hits(np.arange(5000) < 5000 * share) for share in shares]

    steady = paired_gain("accuracy", {0: runs(0.72, 0.72, 0.72)}, {0: runs(0.7)})
    erratic = paired_gain("accuracy", {0: runs(0.66, 0.72, 0.78)}, {0: runs(0.7)})
    assert erratic.value == pytest.approx(steady.value)
    assert erratic.low < 0 < steady.low
    folds = paired_gain("accuracy", {0: runs(0.8), 1: runs(0.5)}, {0: runs(0.7), 1: runs(0.5)})
    assert folds.value == pytest.approx(5)
    assert paired_gain("accuracy", {0: runs(0.8)}, {1: runs(0.8)}) is None


@pytest.mark.parametrize(
    ("right", "words"), [(80, "is a real gain"), (61, "could be chance"), (40, "is a real loss")]
)
def test_the_sentence_says_whether_the_gain_is_real(right, words):
    runs = []
    for system, count in (("random", 60), ("bilm", right)):
        score = Score(
            task="t", dataset="d", system=system, split="test", metric="accuracy", value=count
        )
        runs.append((Results([score]), {run_name(system): hits(np.arange(100) < count)}))
    (table,) = summarize(runs, {"t": "accuracy"}, {})
    assert f"bilm is {right - 60:+.1f} [" in verdict(table)
    assert f"against random, which {words}" in verdict(table)


def test_errors_in_a_worked_example():
    train = [Sentence(["Oslo"], [(0, 1, "LOC")])]
    gold = [(0, 1, "LOC"), (1, 2, "PER"), (2, 4, "LOC"), (4, 5, "PER")]
    test = [Sentence(["Oslo", "Ada", "New", "Haven", "Chen", "rain"], gold)]
    predicted = [
        WordSpan(0, 1, "LOC"),
        WordSpan(1, 2, "LOC"),
        WordSpan(3, 4, "LOC"),
        WordSpan(5, 6, "PER"),
    ]
    found = span_errors(train, test, [predicted])
    assert found["confusion"] == {
        "LOC": {"LOC": 1, "(wrong ends)": 1},
        "PER": {"LOC": 1, "(nothing)": 1},
        "(nothing)": {"PER": 1},
    }
    assert found["types"]["LOC"] == {"right": 1, "predicted": 3, "gold": 2}
    assert found["phrases"]["seen"] == {"right": 1, "predicted": 1, "gold": 1}


@given(rows=TAGGED)
def test_each_breakdown_adds_up_to_the_whole(rows):
    gold, predicted = sides(rows)
    found, whole = span_errors(gold[:1], gold, predicted), [s.spans for s in gold]
    for part in ("types", "phrases"):
        right = sum(counts["right"] for counts in found[part].values())
        spans = sum(counts["predicted"] + counts["gold"] for counts in found[part].values())
        assert 200 * right / max(1, spans) == pytest.approx(exact_scores(whole, predicted)["f1"])
