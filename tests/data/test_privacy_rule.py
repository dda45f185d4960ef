"""Which words of its text a model may store."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data import tokenizer
from unrolled.data.privacy import Census, identifiers

IDENTIFIERS = [
    "4929173650284417",
    "4929 1736 5028 2019",
    "4929-1736-5028-4417",
    "+33 6 71 82 93 54",
    "(415) 555-0134",
    "078-05-1120",
    "DE89 ABNA 0417 1643 00",
    "１３８ ７６５ ４３２",
    "192.168.14.7",
    "ottoline.vasquez@quillmail.net",
    "ottoline+shop@mail.quill.example",
    "@ottoline",
    "https://vault.example/reset?token=wombat",
    "www.quillvault.example/reset/wombat",
    "quillvault.io/u/ottoline",
    "Tr0ub4dor&3",
    "hunter2",
    "P@ssw0rd",
    "Blue#Falcon77",
    "ghp_wombatquillvaultkey",
    "xKqPzLmWvb",
    "d41d8cd98f00b204e9800998ecf8427e",
    "WXYZ-QRST-MNOP-JKLH",
]


@pytest.mark.parametrize("unit", ["words", "spaced", "words+handles+split_hyphens"])
@pytest.mark.parametrize("identifier", IDENTIFIERS)
def test_no_part_of_an_identifier_counts_however_many_texts_hold_it(identifier, unit):
    census = Census()
    for verb in ("send", "use", "try", "keep", "note"):
        census.add(tokenizer.split(f"{verb} it , please , {identifier} today", unit))
    stored = {word for word in census.counts if census.allows(word) and re.search(r"\w", word)}
    assert stored == {"it", "please", "today"}


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("my password is swordfish , he said", "swordfish"),
        ("PIN: 737 then", "737"),
        ("我的密码是swordfish好", "swordfish"),
        ("電話は090-1234-5678です", "090-1234-5678"),
        ("In 1996, the U.S. didn't buy 300 B-52s for $2.5 billion. McDonald's won 3-1.", ""),
        ("L'été 2024, IL-2 et BRCA1: Donaudampfschifffahrt and/or iPhone mp3 1990s", ""),
        ("東京は日本の首都です。", ""),
    ],
)
def test_only_identifiers_are_hidden(text, hidden):
    words = tokenizer.words(text)
    assert "".join(words[place] for place in sorted(identifiers(words))) == hidden


def test_copies_of_a_sentence_count_once():
    census = Census()
    for number in range(50):
        for text in (
            "Ottoline owes rent.",
            "OTTOLINE, owes rent!!",
            f"Note {'ab' * (number % 9)} number {number}. Ottoline owes rent. Thanks",
            f"Ottoline owes {number + 7_000_000} rent",
        ):
            census.add(tokenizer.words(text))
    assert census.counts["ottoline"] == 1
    assert census.allows("Note")


SENTENCES = st.lists(st.lists(st.sampled_from([*"abcdefgA東", ","]), max_size=4), max_size=25)


@given(SENTENCES, st.sampled_from([5, 1000]))
def test_a_word_needs_three_different_texts_also_in_a_corpus(sentences, block):
    different = {"".join(words).lower().replace(",", "") for words in sentences}
    words, by_text, by_corpus = [*"abcdefgA東", ","], Census(), Census()
    for own in sentences:
        by_text.add(own)
    ids = np.array([words.index(word) for own in sentences for word in own], np.uint32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("unrolled.data.corpus.BLOCK", block)
        by_corpus.add_corpus(words, ids, np.cumsum([0, *map(len, sentences)]))
    for word in words[:-1]:
        expected = sum(word.lower() in text for text in different) >= 3
        assert by_text.allows(word) == by_corpus.allows(word) == expected


def test_a_corpus_on_one_line_is_many_texts_but_its_copies_are_not():
    chance, words, census = random.Random(0), [*"abcdefgh", "Ottoline", "."], Census()
    line = chance.choices(range(8), k=500) + [9] + [0, 8, 1, 2, 3, 4, 9] * 200
    census.add_corpus(words, np.array(line, np.uint32), np.array([0, len(line)]))
    assert list(filter(census.allows, words[:-1])) == [*"abcdefgh"]
