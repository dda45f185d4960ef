"""The features of the bag-of-words and TF-IDF baselines."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, pairwise

from unrolled.data.examples import Worded


def terms(text: Worded) -> list[str]:
    words = [word.lower() for word in text.words]
    return [*words, *map(" ".join, pairwise(words))]


def letters(text: Worded) -> list[str]:
    """Two to five characters of a word, with a space at either end of it."""
    spaced = (f" {word} " for word in text.text.lower().split())
    return [w[i : i + n] for w in spaced for n in range(2, 6) for i in range(len(w) - n + 1)]


PARTS: dict[str, Callable[[Worded], list[str]]] = {"letters": letters, "terms": terms}


class Weighting:
    """A text's weights for each of the two parts have a length of 1."""

    def __init__(self, names: dict[str, list[str]], idf: list[float]) -> None:
        rows = count()
        self.rows, self.idf = {p: {name: next(rows) for name in names[p]} for p in PARTS}, idf

    def __call__(self, texts: Sequence[Worded]) -> tuple[list[int], list[float], list[int]]:
        """The features' rows and their weights, and how many of them each text has."""
        rows, values, counts = list[int](), list[float](), []
        for text in texts:
            before = len(rows)
            for part, split in PARTS.items():
                known = self.rows[part]
                found = Counter(known[name] for name in split(text) if name in known)
                weights = [(1 + math.log(n)) * self.idf[row] for row, n in found.items()]
                length = math.hypot(*weights)
                rows += found
                values += [weight / length for weight in weights]
            counts.append(len(rows) - before)
        return rows, values, counts
