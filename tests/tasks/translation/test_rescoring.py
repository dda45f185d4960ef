"""N-best files, the tuning of weights, the oracle, and sacreBLEU's paired bootstrap."""

import json
import random
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from unrolled.errors import InputError
from unrolled.scoring.translations import TranslationScorer
from unrolled.scoring.tuning import choose, filled, oracle, tune_weights
from unrolled.tasks.translation.rescoring import nbest_lines, read_nbest
from unrolled.tasks.translation.sentences import Candidate

WORDS = st.sampled_from(["a", "|", "|||", "&amp;", "&", "&#124;", "<b>", "é東", "=", "0"])
CANDIDATES = st.builds(Candidate, st.lists(WORDS).map(" ".join), st.integers(-999, 999))


@given(st.lists(st.lists(CANDIDATES, min_size=1, max_size=3), min_size=1, max_size=4))
def test_lists_round_trip(file, lists):
    lines = [line for entry in enumerate(lists) for line in nbest_lines(*entry)]
    assert read_nbest(file("\r\n".join(lines)), len(lists)) == lists


def test_a_list_as_moses_writes_it(file):
    text = (
        "1 ||| it &apos;s late  ||| LM0= -9.1 Distortion0= 0 ||| -2.5 ||| 0-0 1-1\n\n"
        "0 |||  ||| LM0= -1 ||| -1e1\n1|||late||||||-3\n"
    )
    assert read_nbest(file(text), 2) == [[("", -10)], [("it 's late", -2.5), ("late", -3)]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a plain translation", r"data:2: is not a candidate"),
        ("1 ||| x ||| f= 1 ||| nan", r"data:2: has the score nan"),
        ("2 ||| x ||| f= 1 ||| 1", r"data:2: is for sentence 2\. Number the 2 .* from 0"),
        ("", r"data: has nothing for sentence 1"),
    ],
)
def test_a_bad_list_is_refused_by_line(file, line, message):
    with pytest.raises(InputError, match=message):
        read_nbest(file(f"0 ||| x ||| f= 1 ||| 1\n{line}\n"), 2)


def damaged(count, seed):
    """References, and for each some copies with a few words wrong or missing."""
    rng = random.Random(seed)
    references = [rng.choices("abcdefgh", k=rng.randint(6, 12)) for _ in range(count)]
    lists = [
        [
            " ".join(w if rng.random() < 0.8 else rng.choice(["x", ""]) for w in words)
            for _ in range(rng.randint(1, 4))
        ]
        for words in references
    ]
    references = list(map(" ".join, references))
    pairs = zip(references, lists, strict=True)
    counts = filled([TranslationScorer([r] * len(own)).counts("bleu", own) for r, own in pairs])
    return references, lists, counts


def bleu(references, lists, chosen):
    texts = [own[index] for own, index in zip(lists, chosen, strict=True)]
    return sacrebleu.corpus_bleu(texts, [references]).score


@pytest.mark.parametrize("seed", range(4))
def test_the_oracle_finds_the_best_of_all_choices(seed):
    references, lists, counts = damaged(5, seed)
    every = product(*(range(len(own)) for own in lists))
    best = max(bleu(references, lists, chosen) for chosen in every)
    assert bleu(references, lists, oracle(counts, "bleu")) == pytest.approx(best)


def test_tuning_finds_the_useful_feature_and_it_holds_on_new_text():
    def features(lists):
        rng = np.random.default_rng(0)
        return filled(
            [
                [
                    [-rank, 500 * rng.random(), 7, 0.01 * text.count("x")]
                    for rank, text in enumerate(c)
                ]
                for c in lists
            ]
        )

    _, lists, counts = damaged(80, 0)
    weights = tune_weights(features(lists), counts, "bleu")
    assert weights[3] < 0 == weights[2]
    references, lists, _ = damaged(80, 1)
    first = bleu(references, lists, [0] * 80)
    assert bleu(references, lists, choose(features(lists), weights)) > first + 2


def test_tuning_keeps_an_order_that_it_cannot_beat():
    _, _, counts = damaged(30, 0)
    counts[:, 0] = counts[range(30), oracle(counts, "bleu")]
    noise = np.random.default_rng(0).random((*counts.shape[:2], 2))
    assert not choose(noise, tune_weights(noise, counts, "bleu")).any()


def test_p_values_equal_the_sacrebleu_commands(file):
    references, lists, _ = damaged(30, 2)
    baseline, system = ([own[index] for own in lists] for index in (0, -1))
    names = {"references": references, "baseline": baseline, "system": system}
    paths = [file("\n".join(lines), name) for name, lines in names.items()]
    command = [sys.executable, "-m", "sacrebleu", paths[0], "--paired-bs", "-i", *paths[1:]]
    expected = json.loads(subprocess.check_output(command))[1]["BLEU"]["p_value"]
    assert TranslationScorer(references).p_value("bleu", system, baseline) == expected > 0.01
