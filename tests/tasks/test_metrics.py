"""The scorers of classes, answers and coreference, against independent ones and worked examples."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scorch import scores as scorch
from sklearn.metrics import accuracy_score, f1_score

from unrolled.data.examples import Classified
from unrolled.tasks.answering.spec import Answer, AnswerMetric, Question, answer_scores
from unrolled.tasks.coreference.spec import ClusterMetric, Document
from unrolled.tasks.metric import ClassMetric


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_class_scores_equal_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    found = ClassMetric([Classified([], label) for label in gold], "accuracy").all_scores(predicted)
    macro = f1_score(gold, predicted, labels=sorted(set(gold)), average="macro")
    expected = {"accuracy": 100 * accuracy_score(gold, predicted), "macro_f1": 100 * macro}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("answer", "references", "f1", "exact"),
    [
        ("The  Old Mill.", ["an old mill"], 1, 1),
        ("long-term", ["long term"], 0, 0),  # punctuation is deleted, and leaves no space
        ("3,000", ["3000"], 1, 1),
        ("“mill”", ["mill"], 0, 0),  # only ASCII punctuation is
        ("theatre and anthem", ["theatre"], 0.5, 0),
        ("red red blue", ["red green"], 0.4, 0),
        ("in May 1990", ["1990", "May 1990", "June"], 0.8, 0),
        ("the", ["a"], 0, 1),  # no word is shared, yet the two are equal
        ("", ["mill"], 0, 0),
    ],
)
def test_answers_by_squads_rules(answer, references, f1, exact):
    assert answer_scores(answer, references) == pytest.approx({"f1": f1, "exact_match": exact})


def test_answer_scores_are_means_over_questions():
    questions = [Question("", "", [(text, 0)]) for text in ("red blue", "green", "grey", "pink")]
    given = [Answer(text, 0) for text in ("red pink", "Green", "", "")]
    assert AnswerMetric(questions, "f1").all_scores(given) == {"f1": 37.5, "exact_match": 25}


def clusters(text):
    return [[(ord(letter), ord(letter) + 1) for letter in word] for word in text.split()]


def test_the_worked_example_of_pradhan_et_al_2014():
    found = ClusterMetric([Document([], clusters("abc defg"))], "f1").all_scores(
        [clusters("ab cd fghi")]
    )
    expected = {"muc": 40, "b_cubed": 100 * 5 / 11, "ceaf_e": 52}
    assert found == pytest.approx(expected | {"f1": sum(expected.values()) / 3})


def partition(entities):
    return [[(m, m + 1) for m in entities if entities[m] == e] for e in set(entities.values())]


PARTITION = st.dictionaries(st.integers(0, 11), st.integers(0, 4), min_size=2).map(partition)


@given(st.lists(st.tuples(PARTITION, PARTITION), min_size=1, max_size=3))
def test_coreference_scores_equal_scorchs_on_the_documents_joined(documents):
    gold, predicted = zip(*documents, strict=True)
    key, response = (
        [{(n, m) for m in cluster} for n, own in enumerate(side) for cluster in own]
        for side in (gold, predicted)
    )
    assume(all(max(map(len, side)) > 1 for side in (key, response)))
    found = ClusterMetric([Document([], own) for own in gold], "f1").all_scores(predicted)
    if set().union(*key).isdisjoint(set().union(*response)):  # scorch divides by zero
        assert set(found.values()) == {0}
        return
    expected = {m: 100 * getattr(scorch, m)(key, response)[2] for m in ("muc", "b_cubed", "ceaf_e")}
    assert found == pytest.approx(expected | {"f1": np.mean(list(expected.values()))})


def test_predicting_no_mention_scores_zero():
    assert set(ClusterMetric([Document([], clusters("ab c"))], "f1").all_scores([[]]).values()) == {
        0
    }
