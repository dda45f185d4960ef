"""A tagger's balance of precision and recall, and a teacher's heads."""

import random
from itertools import combinations

import numpy as np
import pytest
import torch
from fixtures.networks import WORDS, untrained

from unrolled.data.examples import Sentence
from unrolled.scoring.tuning import best_shift
from unrolled.tasks.calibration import adjust
from unrolled.tasks.kind import metric_of
from unrolled.tasks.model import network_of


def sentences(count):
    draw = random.Random(0)
    return [Sentence(draw.choices(WORDS, k=8)) for _ in range(count)]


def timid(folder, **model):
    """Its own spans are the labels, and then its score of O is raised by two."""
    network, held_out = untrained(folder, "tagging", **model), sentences(200)
    for sentence, spans in zip(held_out, network.predict(held_out), strict=True):
        sentence.spans = spans
    with torch.no_grad():
        network.transducer.output.bias[0] += 2
    return network, held_out


def test_a_timid_tagger_is_made_as_bold_as_its_labels(tmp_path):
    network, dev = timid(tmp_path)
    score = metric_of("tagging", dev, "f1").score
    assert score(network.predict(dev)) < 50
    network.tune([], dev)
    assert network.threshold_by_label()["O"] == pytest.approx(2, abs=0.5)
    network.save(tmp_path / "model")
    assert score(network_of("tagging").load(tmp_path / "model").predict(dev)) > 85


def test_a_student_with_no_dev_finds_as_many_spans_as_its_teacher(tmp_path):
    student, unseen = timid(tmp_path)
    teacher, wanted = (
        network_of("tagging").load(tmp_path / "model"),
        sum(len(s.spans) for s in unseen),
    )
    assert sum(map(len, student.predict(unseen))) < wanted / 2
    student.tune_by(teacher, [Sentence(sentence.words) for sentence in unseen])
    assert sum(map(len, student.predict(unseen))) == pytest.approx(wanted, rel=0.05)


def test_it_can_be_turned_off(tmp_path):
    network, dev = timid(tmp_path)
    network.task, before = network.task.changed({"balance": False}), network.scores(dev)
    network.tune([], dev)
    assert np.array_equal(network.scores(dev), before)


def test_a_few_spans_of_its_teacher_move_a_student_little(tmp_path):
    student, unseen = timid(tmp_path)
    teacher, before = network_of("tagging").load(tmp_path / "model"), student.scores(unseen)
    few = [one for one in unseen if one.spans][:3]
    assert sum(map(len, student.predict(few))) < sum(len(one.spans) for one in few) / 2
    student.tune_by(teacher, few)
    assert np.abs(student.scores(unseen) - before).max() < 1


def test_a_saved_tagger_takes_the_balance_of_its_folds(tmp_path):
    network, examples = untrained(tmp_path, "tagging"), sentences(3)
    adjust(tmp_path / "model", {"thresholds": {"O": 1.5}})
    change = network_of("tagging").load(tmp_path / "model").scores(examples) - network.scores(
        examples
    )
    assert change[:, 0] == pytest.approx(-1.5, abs=1e-5)
    assert not change[:, 1:].any()


def test_a_small_gain_moves_it_only_where_there_are_many_spans():
    def score(shift):
        return 80 - 0.2 * (shift - 3) ** 2

    assert best_shift(score, 10) <= 1 < 2.5 <= best_shift(score, 10_000)


@pytest.mark.parametrize("kind", ["tagging", "spans"])
def test_every_head_learns_from_every_sentence_and_in_its_own_way(tmp_path, kind):
    network = untrained(tmp_path, kind, heads=3)
    for sentence in sentences(12):
        network.zero_grad()
        network.loss([sentence]).backward()
        gradients = [head.output.weight.grad for head in network.transducer.each_head()]
        assert all(gradient.any() for gradient in gradients)
        assert not any(torch.equal(*pair) for pair in combinations(gradients, 2))
