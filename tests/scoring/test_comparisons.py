"""The tallies behind the intervals, and the analysis of errors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.tags import WordSpan, to_spans
from unrolled.scoring.bootstrap import scores_of
from unrolled.scoring.spans import exact_scores
from unrolled.tasks.kind import metric_of
from unrolled.tasks.labelling.spec import WordMemoriser
from unrolled.tasks.tagging.spec import span_errors
from unrolled.tasks.translation.parallel import Pair

TAG = st.sampled_from(["O", "B-X", "I-X", "B-Y"])
TAGGED = st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=6)


def sides(rows):
    gold = [Sentence([b for _, b in row], to_spans([a for a, _ in row])) for row in rows]
    return gold, [to_spans([b for _, b in row]) for row in rows]


def from_tallies(scorer, metric, predicted):
    return scores_of(metric, np.sum(scorer.counts(predicted), 0, float)[None])[0]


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
    predicted = WordMemoriser(train).predict(test)
    assert predicted == [[*"DV"], [*"PV"]]
    assert metric_of("labelling", test, "accuracy").score(predicted) == 75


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
