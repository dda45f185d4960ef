"""The features of the bag-of-words and TF-IDF baselines."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from unrolled.data.examples import Worded
from unrolled.runtime.decoders import Floats


def terms(text: Worded) -> list[str]:
    words = [word.lower() for word in text.words]
    return [*words, *map(" ".join, pairwise(words))]


def letters(text: Worded) -> list[str]:
    """Two to five characters of a word, with a space at either end of it."""
    spaced = (f" {word} " for word in text.text.lower().split())
    return [w[i : i + n] for w in spaced for n in range(2, 6) for i in range(len(w) - n + 1)]


PARTS: dict[str, Callable[[Worded], list[str]]] = {"letters": letters, "terms": terms}


class Weighted(NamedTuple):
    rows: list[int]  # of the features of one text after another
    values: list[float]
    counts: list[int]  # of those, for each text
    known: list[float]  # the share of each text's short runs of letters that are features


class Weighting:
    """A text's weights for each of the two parts have a length of 1."""

    def __init__(self, names: dict[str, list[str]], idf: list[float]) -> None:
        rows = count()
        self.rows, self.idf = {p: {name: next(rows) for name in names[p]} for p in PARTS}, idf

    def __call__(self, texts: Sequence[Worded]) -> Weighted:
        rows, values, counts, shares = list[int](), list[float](), list[int](), list[float]()
        for text in texts:
            before = len(rows)
            for part, split in PARTS.items():
                known = self.rows[part]
                found = Counter(known[name] for name in split(text) if name in known)
                weights = [(1 + math.log(n)) * self.idf[row] for row, n in found.items()]
                length = math.hypot(*weights)
                rows += found
                values += [weight / length for weight in weights]
                if split is letters:  # three runs of up to four start at each character
                    shares.append(found.total() / max(1, 3 * sum(map(len, text.words))))
            counts.append(len(rows) - before)
        return Weighted(rows, values, counts, shares)


def likeness(probabilities: Floats, known: Floats | list[float]) -> Floats:
    """TF-IDF cannot see the features that it lacks, so its confidence is cut by their share."""
    return np.asarray(probabilities.max(1) * np.square(known))
