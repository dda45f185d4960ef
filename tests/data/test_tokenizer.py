import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.examples import Sentence
from unrolled.data.habits import habits_of
from unrolled.data.tokenizer import _pattern, normalize, sentences, tokenize, unit_of, words
from unrolled.tasks.translation.subwords import Subwords

AWKWARD = st.lists(
    st.sampled_from(
        [*"ab .!?'’\"-3,\n\r\t", "Mr. ", "n't", "é", "e\u0301", "👩‍👧", "東", "\xa0", "The"]
    )
).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, and she doesn’t.", "I ca n't , and she does n't ."),
        ("Dr. O'Hara's U.S. tour—3,000.5 km", "Dr. O'Hara 's U.S. tour -- 3,000.5 km"),
        ("“Long-term” (R&D)...", '" Long-term " ( R&D ) ...'),
        ("See https://example.org/a.", "See https://example.org/a ."),
        ("東京 cafe\u0301 👩‍👧", "東 京 café 👩‍👧"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    ("habit", "expected"),
    [
        ("handles", "It 's @a_b #c , not x @ y , so we ca n't co-sign 3.5-fold"),
        ("whole_clitics", "It's @ a_b # c , not x @ y , so we can't co-sign 3.5-fold"),
        ("split_hyphens", "It 's @ a_b # c , not x @ y , so we ca n't co - sign 3.5 - fold"),
    ],
)
def test_each_habit_changes_its_own_rule_and_is_told_from_labels(habit, expected):
    text = "It’s @a_b #c, not x@y, so we can't co-sign 3.5-fold"
    assert words(text, unit_of("en", [habit])) == expected.split()
    assert habits_of([Sentence(expected.split())] * 5, "en") == [habit]
    assert habits_of([Sentence(list(words(text)))] * 5, "en") == []


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    text = "A title\r\n\r\nMr. Lee 👩‍👧 came\r\nlate. We left."
    found = [text[start:end] for start, end in sentences(text)]
    assert found == ["A title", "Mr. Lee 👩‍👧 came\r\nlate.", "We left."]


@given(AWKWARD)
def test_offsets_slice_the_text_and_lose_nothing_but_space(text):
    spans = sentences(text)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    written = []
    for sentence in (text[start:end] for start, end in spans):
        tokens = tokenize(sentence)
        assert [token.word for token in tokens] == words(sentence)
        assert all(normalize(sentence[t.start : t.end]) == t.word for t in tokens)
        written += [sentence[token.start : token.end] for token in tokens]
    assert "".join("".join(written).split()) == "".join(text.split())


def test_subwords_round_trip_unseen_scripts_and_know_their_place():
    pieces, text = Subwords.learn(["open the file", "close the file"] * 5, 300), "the 東 file…"
    assert pieces.decode(pieces.encode(text)) == text
    ends = pieces.ends(text)
    assert len(ends) == len(pieces.encode(text))
    assert ends.count(text.index("東") + 1) == 3  # one piece for each of its bytes
    assert ends[-1] == len(text)


@pytest.mark.parametrize(
    "unit", ["words", "elided", "words+handles+split_hyphens", "elided+whole_clitics"]
)
def test_the_quick_rules_for_ascii_split_as_the_general_ones_do(unit):
    draw = random.Random(0)
    parts = [*map(chr, range(128)), *"  ..''--", "n't", "'s", "Mr.", "U.S.", "http://", "l'", "qu'"]
    parts += ["Ada", "do", "3,000", "A. B"] * 5
    for _ in range(5000):
        text = "".join(draw.choices(parts, k=draw.randint(1, 12)))
        assert _pattern(unit, True).split(text) == _pattern(unit, False).split(text)
