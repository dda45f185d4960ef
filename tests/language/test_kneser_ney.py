"""Kneser-Ney against its definition in plain dictionaries, and its ARPA file against readers."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.language.kneser_ney import KneserNey, arpa_word, write_arpa
from unrolled.language.symbols import END, Symbols

SMALL = Symbols(list("abcd"), "characters")
LINES = st.lists(st.lists(st.sampled_from([0, 2, 3, 4]), max_size=6), min_size=1, max_size=8)


def stream(lines):
    return np.array([word for line in lines for word in [*line, END]], np.int32)


def zipf_lines(count, seed, size):
    rng, words = random.Random(seed), [0, *range(2, size)]
    weights = [rank**-1.4 for rank in range(1, size)]
    return [rng.choices(words, weights, k=rng.randrange(9)) for _ in range(count)]


def histories(lines, order):
    for line in lines:
        padded = ("start", *line, END)
        for place in range(1, len(padded)):
            yield padded[max(0, place - order + 1) : place], padded[place]


def by_definition(lines, order, size):
    """p(word, history), and how many orders had the counts to estimate their discounts."""
    raw = Counter((*h[i:], w) for h, w in histories(lines, order) for i in range(len(h) + 1))
    before = Counter(gram[1:] for gram in raw)
    a = {g: c if len(g) == order or g[0] == "start" else before[g] for g, c in raw.items()}
    discounts, estimated = {}, 0
    for length in range(1, order + 1):
        n = Counter(count for gram, count in a.items() if len(gram) == length)
        discounts[length] = [0, 0.5, 1, 1.5]
        if all(n[k] for k in (1, 2, 3, 4)):
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) > 0:
                discounts[length], estimated = [0, *found], estimated + 1

    def p(word, history):
        lower = p(word, history[1:]) if history else 1 / size
        counts = [a.get((*history, other), 0) for other in range(size)]
        taken = [discounts[len(history) + 1][min(count, 3)] for count in counts]
        if not any(counts):
            return lower
        return (counts[word] - taken[word] + sum(taken) * lower) / sum(counts)

    return p, estimated


def by_arpa(path):
    """log p(word, history) by the back-off rule."""
    rows = [line.split("\t") for line in path.read_text().split("\n") if "\t" in line]
    grams = {tuple(row[1].split(" ")): [float(row[0]), *map(float, row[2:]), 0] for row in rows}

    def log10(word, history):
        if (*history, word) in grams:
            return grams[*history, word][0]
        return grams.get(history, [0, 0])[1] + log10(word, history[1:])

    return lambda word, history: math.log(10) * log10(word, history)


@given(LINES, LINES, st.integers(1, 9))
def test_any_text_and_order_follow_the_definition_and_sum_to_one(train, test, order):
    model = KneserNey.fit(SMALL, stream(train), order)
    p, _ = by_definition(train, order, len(SMALL))
    expected = [math.log(p(word, history)) for history, word in histories(test, order)]
    assert model.score(stream(test)) == pytest.approx(expected, abs=1e-5)
    state, previous = None, END
    for word, wanted in zip(stream(test).tolist(), expected, strict=True):
        scores, state = model.advance([previous], state)
        assert np.exp(scores).sum() == pytest.approx(1, abs=1e-5)
        assert scores[word] == pytest.approx(wanted, abs=1e-5)
        previous = word


@pytest.fixture
def fitted(tmp_path):
    symbols = Symbols([" ", "<s>", "</s>", "<U+0020>", "é", *map(str, range(60))], "spaced")
    KneserNey.fit(symbols, stream(zipf_lines(400, 0, len(symbols))), 4).save(tmp_path)
    return KneserNey.load(tmp_path), zipf_lines(30, 1, len(symbols))


def test_estimated_discounts_follow_the_definition(fitted):
    model, test = fitted
    p, estimated = by_definition(zipf_lines(400, 0, len(model.symbols)), 4, len(model.symbols))
    assert estimated >= 3
    expected = [math.log(p(word, history)) for history, word in histories(test, 4)]
    assert model.score(stream(test)) == pytest.approx(expected, abs=1e-5)


def spellings(model):
    words = ["<unk>", "</s>", *map(arpa_word, model.symbols.words)]
    assert len({*words, "<s>"}) == len(words) + 1
    return {"start": "<s>", **dict(enumerate(words))}


def test_the_arpa_file_gives_the_same_scores_by_backing_off(fitted, tmp_path):
    model, test = fitted
    write_arpa(model, tmp_path / "model.arpa")
    score, spelt = by_arpa(tmp_path / "model.arpa"), spellings(model)
    found = [score(spelt[w], tuple(spelt[i] for i in h)) for h, w in histories(test, 4)]
    assert found == pytest.approx(model.score(stream(test)), abs=1e-5)


def test_kenlm_reads_the_same_scores(fitted, tmp_path):
    kenlm = pytest.importorskip("kenlm", reason="needs `pip install kenlm`, which compiles C++")
    model, test = fitted
    write_arpa(model, tmp_path / "model.arpa")
    theirs, spelt = kenlm.Model(str(tmp_path / "model.arpa")), spellings(model)
    lines = (" ".join(spelt[word] for word in line) for line in test)
    found = [math.log(10) * score for line in lines for score, _, _ in theirs.full_scores(line)]
    assert found == pytest.approx(model.score(stream(test)), abs=1e-5)
