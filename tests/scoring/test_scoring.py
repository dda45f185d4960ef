import json
import subprocess
import sys

import conlleval
import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.tags import WordSpan, tag_set, to_spans
from unrolled.scoring.spans import exact_scores, overlap_scores
from unrolled.scoring.translations import TranslationScorer
from unrolled.scoring.word_vectors import analogy_scores, similarity_scores


def tag_pairs(scheme):
    tag = st.sampled_from(tag_set("XY", scheme))
    return st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=5)


def spans_of(sentences):
    return [[to_spans([pair[side] for pair in s]) for s in sentences] for side in (0, 1)]


@given(tag_pairs("bio") | tag_pairs("bioes"))
def test_exact_scores_equal_conllevals_even_on_invalid_sequences(sentences):
    lines = [line for s in sentences for line in [*(f"w {g} {p}" for g, p in s), ""]]
    counts = conlleval.evaluate(lines)["overall"]["chunks"]["stats"]
    right, gold, predicted = counts["correct"], counts["gold"], counts["pred"]
    assert exact_scores(*spans_of(sentences)) == pytest.approx(
        {
            "precision": 100 * right / max(1, predicted),
            "recall": 100 * right / max(1, gold),
            "f1": 200 * right / max(1, gold + predicted),
        }
    )


@pytest.mark.parametrize(
    ("gold", "predicted", "f1"), [("B-X I-X", "I-X I-X", 100), ("B E B E", "B I I E", 0)]
)
def test_known_cases(gold, predicted, f1):
    assert exact_scores([to_spans(gold.split())], [to_spans(predicted.split())])["f1"] == f1


def test_the_worked_example_of_overlap():
    gold, predicted = [[WordSpan(0, 4, "X")]], [[WordSpan(0, 1, "X"), WordSpan(2, 6, "X")]]
    scores = overlap_scores(gold, predicted)
    assert scores["proportional_precision"] == scores["proportional_recall"] == 75
    assert scores["binary_precision"] == scores["binary_recall"] == 100
    assert exact_scores(gold, predicted)["f1"] == 0


@given(tag_pairs("bio"))
def test_overlap_recall_equals_counting_word_by_word(sentences):
    gold, predicted = spans_of(sentences)
    shares = [
        np.mean([guess[2:] == label for _, guess in sentence[start:end]])
        for sentence, spans in zip(sentences, gold, strict=True)
        for start, end, label in spans
    ] or [0]
    scores, swapped = overlap_scores(gold, predicted), overlap_scores(predicted, gold)
    assert scores["proportional_recall"] == pytest.approx(100 * np.mean(shares))
    assert scores["binary_recall"] == pytest.approx(100 * np.mean(np.array(shares) > 0))
    assert scores["proportional_recall"] == swapped["proportional_precision"]


def test_bleu_and_chrf_equal_the_sacrebleu_command(tmp_path):
    references = ["Le chat dort sur le lit, à Zürich.", "Il pleut depuis trois jours ici."]
    outputs = ["Le chat dort sur le tapis, à Paris.", "il pleut depuis trois jours ici."]
    (tmp_path / "references").write_text("\n".join(references), encoding="utf-8")
    command = [sys.executable, "-m", "sacrebleu", tmp_path / "references", "-b", "-w", "4"]
    printed = subprocess.check_output(
        [*command, "-m", "bleu", "chrf"], input="\n".join(outputs), encoding="utf-8"
    )
    ours = [TranslationScorer(references).score(metric, outputs) for metric in ("bleu", "chrf")]
    assert ours == pytest.approx(json.loads(printed), abs=1e-3)


def test_word_vector_scores_equal_gensims():
    text = "boy girl brother sister dad mom he she his her king queen man woman son daughter"
    words = [*text.split(), "tiger", "cat", "book", "paper", "money", "bank", "cash", "rook"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 3)).astype(np.float32)
    theirs = KeyedVectors(3)
    theirs.add_vectors(words, vectors)
    accuracy, sections = theirs.evaluate_word_analogies(datapath("questions-words.txt"))
    ours = analogy_scores(words, vectors)
    assert 0 < ours["accuracy"] == pytest.approx(100 * accuracy)
    assert ours["questions"] == len(sections[-1]["correct"] + sections[-1]["incorrect"])
    _, spearman, unknown = theirs.evaluate_word_pairs(datapath("wordsim353.tsv"))
    expected = {"spearman": 100 * spearman.statistic, "coverage": 100 - unknown}
    assert similarity_scores(words, vectors, "wordsim353") == pytest.approx(expected, abs=0.5)
