"""Which examples get labels: by chance, or those that a model doubts, each in its own way."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import TypeVar

import numpy as np

from unrolled.data.examples import Example, Worded
from unrolled.data.same_text import key_of
from unrolled.runtime.decoders import Floats
from unrolled.runtime.predictor import Predictor

Item = TypeVar("Item")
Doubt = dict[str, float]  # shared out among what it is about
_LEAST = 1e-3  # a word's doubt, below which it is not worth keeping


def fraction_of(examples: Sequence[Item], fraction: float, seed: int) -> list[Item]:
    """The same for every embedding, and part of every larger fraction of the seed."""
    order = np.random.default_rng(seed).permutation(len(examples))
    return [examples[i] for i in np.sort(order[: max(1, round(fraction * len(examples)))])]


def by_chance(examples: Sequence[Example], fraction: float, seed: int, in_words: bool) -> list[int]:
    if not in_words:
        return fraction_of(list(range(len(examples))), fraction, seed)
    order = np.random.default_rng(seed).permutation(len(examples)).tolist()
    return _within(order, _costs(examples, True), fraction)


def by_doubt(
    examples: Sequence[Worded], fraction: float, predictor: Predictor, had: list[int]
) -> list[int]:
    """What the model was trained on, and what `suggest` would add. No other label is read."""
    texts = [key_of(example.words) for example in examples]
    known = {texts[index] for index in had}
    rest = [index for index, text in enumerate(texts) if text not in known]
    doubted = doubts(predictor, examples)  # of all, so that each has its whole document
    order = (rest[i] for i in varied([texts[i] for i in rest], [doubted[i] for i in rest]))
    costs = _costs(examples, predictor.decoder.by_word)
    return _within(dict.fromkeys(chain(had, order, range(len(examples)))), costs, fraction)


def _costs(examples: Sequence[Example], in_words: bool) -> list[int]:
    return [sum(map(len, example.sentences)) if in_words else 1 for example in examples]


def _within(order: Iterable[int], costs: list[int], fraction: float) -> list[int]:
    order, budget = list(order), round(fraction * sum(costs))
    count = sum(spent <= budget for spent in accumulate(costs[index] for index in order))
    return sorted(order[: max(1, count)])


def probabilities_of(predictor: Predictor, examples: Sequence[Worded]) -> list[Floats]:
    """For each example (rows, tags), as a teacher gives them."""
    decoder = predictor.decoder
    rows = decoder.probabilities(examples, predictor.scorer.scores(examples))
    counts = [len(example.words) if decoder.by_word else 1 for example in examples]
    return np.split(rows, np.cumsum(counts, dtype=int))[:-1]


def doubts(predictor: Predictor, examples: Sequence[Worded]) -> list[Doubt]:
    """Of a sentence: minus the log-probabilities of its words' best tags, over the root of its
    length. Of a text with one label: how near the second best comes.
    """
    result, by_word = [], predictor.decoder.by_word
    for example, probabilities in zip(examples, probabilities_of(predictor, examples), strict=True):
        each = predictor.decoder.doubts(probabilities)
        words, doubt = [word.casefold() for word in example.words], defaultdict[str, float](float)
        if by_word:
            for index in np.flatnonzero(each > _LEAST):
                doubt[words[index]] += float(each[index]) / len(words) ** 0.5
        else:  # half is about the likeliest label, whose key is no word
            doubt[f" {probabilities.argmax()}"] = half = float(each[0]) / 2
            doubt.update(dict.fromkeys(words, half / len(set(words))))
        result.append(dict(doubt))
    return result


def varied(texts: Sequence[str], doubted: Sequence[Doubt]) -> Iterator[int]:
    """Their indices, the most useful first, and no text twice.

    A word or label that is in n earlier picks counts 1 / (1 + n) of its doubt.
    """
    picked, seen = Counter[str](), set[str]()
    queue = sorted((-sum(doubt.values()), index) for index, doubt in enumerate(doubted))
    while queue:
        _, index = heapq.heappop(queue)
        gain = sum(share / (1 + picked[key]) for key, share in doubted[index].items())
        if queue and (-gain, index) > queue[0]:
            heapq.heappush(queue, (-gain, index))
        elif texts[index] not in seen:
            seen.add(texts[index])
            picked.update(key for key, share in doubted[index].items() if share > 10 * _LEAST)
            yield index
