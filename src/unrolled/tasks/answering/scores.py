"""Exact match and F1 of an answer, by SQuAD 1.1's rules (Rajpurkar et al. 2016)."""

import re
import string
from collections import Counter

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def plain_words(text: str) -> list[str]:
    """In lower case, without ASCII punctuation or English articles."""
    return re.sub(r"\b(an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def answer_scores(answer: str, references: list[str]) -> dict[str, float]:
    """From 0 to 1, each against the reference that suits it best."""
    given, wanted = plain_words(answer), list(map(plain_words, references))
    return {
        "f1": max(
            2 * (Counter(given) & Counter(words)).total() / max(1, len(given) + len(words))
            for words in wanted
        ),
        "exact_match": float(given in wanted),
    }
