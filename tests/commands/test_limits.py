"""Whole paragraphs for a translator, oversize and faulty input, and very many classes."""

import json
import shutil
from collections import Counter

import pytest
from fixtures.commands import run
from fixtures.networks import untrained
from fixtures.samples import MODELS
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import unrolled
from unrolled.data.examples import Classified
from unrolled.data.task_files import summed
from unrolled.errors import UserError, plain_message
from unrolled.tasks.classification.linear import bag_of_words
from unrolled.tasks.kind import metric_of
from unrolled.tasks.translation.sentences import Candidate, best_joined, sentences_of


@given(
    st.lists(
        st.sampled_from(["Red", "blue.", "green,", "東" * 150, "Why?", "\n", "x" * 500]),
        max_size=300,
    )
)
def test_splitting_loses_no_character_and_leaves_nothing_long(words):
    parts = sentences_of(text := " ".join(words), "en")
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert max(map(len, parts)) <= 400


def test_a_paragraph_is_its_sentences_joined():
    model, each = unrolled.load(MODELS / "translator"), ["Red blue.", "Green!", "Black grey red."]
    whole = " ".join(model.translate(each))
    assert model.translate(" ".join(each)) == whole != model.translate(each[0])
    assert run("translate", MODELS / "translator", given=" ".join(each) + "\n\n") == whole + "\n\n"
    lists = [[Candidate("a", -1), Candidate("b", -2)], [Candidate("c", -1), Candidate("d", -5)]]
    assert best_joined(lists, 3) == [("a c", -1), ("b c", -1.5), ("a d", -3)]


@pytest.mark.parametrize(
    ("command", "model", "text", "message"),
    [
        ("translate", "translator", "x" * 100_000, "a word of over 2,000 characters"),
        ("translate", "translator", "ab " * 350_000, "limit is 100,000"),
        ("embed", "bilm", "ab " * 350_000, "limit is 50,000"),
        ("classify", "moods", "ab " * 350_000, "limit is 100,000"),
        ("predict", "export", "x" * 200_000, "a word of 200,000 characters"),
        ("predict", "ner", "x" * 4_000_001, "limit of 4,000,000"),
    ],
    ids=lambda value: value[:10],
)
def test_oversize_lines_are_refused_by_their_number(command, model, text, message):
    with pytest.raises(UserError, match=f"standard input:2: .*{message}"):
        run(command, MODELS / model, given=f"a\n{text}\n")


@pytest.mark.parametrize(
    "bad", [None, float("nan"), "a \ud83d", b"a", "a " * 2_000_001], ids=lambda x: ascii(x)[:9]
)
def test_every_method_refuses_what_is_no_text(bad):
    methods = {
        "ner": "tag predict",
        "export": "tag",
        "moods": "classify rank",
        "translator": "translate",
    }
    for name, own in (
        methods | {"kn": "score generate", "word2vec": "neighbours embed", "bilm": "fill"}
    ).items():
        model = unrolled.load(MODELS / name)
        for method in own.split():
            for given_ in (bad, ["a", bad])[: 1 + (name in methods)]:
                with pytest.raises(UserError, match=r"no text|half of an emoji|the limit is"):
                    getattr(model, method)(given_)


def test_pairs_have_lower_limits(tmp_path):
    untrained(tmp_path, "entailment")
    with pytest.raises(UserError, match="limit is 2,000"):
        unrolled.load(tmp_path / "model").classify({"premise": "a", "hypothesis": "a " * 2001})


@pytest.mark.parametrize("keep", [0, 100])
def test_damaged_subwords_are_named(tmp_path, keep):
    path = shutil.copytree(MODELS / "translator", tmp_path / "model") / "target.spm"
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(UserError, match=r"target\.spm: is missing or damaged"):
        unrolled.load(path.parent)


def test_a_model_too_large_for_memory_says_what_to_lower(tmp_path):
    for change in ({"hidden": 1_000_000}, {"word_size": 10**13}):
        with pytest.raises((MemoryError, RuntimeError)) as raised:
            untrained(tmp_path, "tagging", **change)
        assert "Lower the model's `hidden`" in plain_message(raised.value)


def test_a_languages_name_is_refused_but_a_model_that_has_one_opens(project, tmp_path):
    project.set("tasks.ner.data.language", "french")
    with pytest.raises(UserError, match=r"params\.yaml:\d+: .*'french' .* Write fr\."):
        project.graph()
    with pytest.raises(UserError, match="Write de"):
        run("inspect", "inputs/text.txt", "--language", "German")
    path = shutil.copytree(MODELS / "ner", tmp_path / "ner") / "model.json"
    about = json.loads(path.read_text())
    about["settings"]["data"]["language"] = "french"
    path.write_text(json.dumps(about))
    assert unrolled.load(path.parent).evaluate("inputs/names.conll")["f1"] > 0


def test_many_classes_get_light_baselines_and_one_warning():
    texts = [Classified([f"w{n % 250}", f"v{n % 7}"], f"c{n % 250}") for n in range(500)]
    found = dict(bag_of_words(texts, {"dev": texts[:250]}, "accuracy"))
    gold = [text.label for text in texts[:250]]
    assert found == {"naive_bayes": {"dev": gold}, "logistic": {"dev": gold}}
    wrong = gold[:100] + gold[:150]
    score = metric_of("classification", texts[:250], "accuracy").score(wrong, "macro_f1")
    assert score == pytest.approx(100 * f1_score(gold, wrong, average="macro"))
    assert summed(Counter(gold), "{}!") == {"'c0', 'c1', 'c2' and 247 more!": 250}
