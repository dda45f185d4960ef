"""Which training examples a fraction of the labels holds."""

from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Any

import numpy as np

from unrolled.annotating.doubt import doubts, varied
from unrolled.data.same_text import key_of
from unrolled.tasks.kind import task_kind


def fraction_of(examples: list[Any], fraction: float, seed: int) -> list[Any]:
    """The same for every embedding, and part of every larger fraction of the seed."""
    order = np.random.default_rng(seed).permutation(len(examples))
    return [examples[i] for i in np.sort(order[: max(1, round(fraction * len(examples)))])]


def by_chance(examples: list[Any], fraction: float, seed: int, in_words: bool) -> list[int]:
    if not in_words:
        return fraction_of(list(range(len(examples))), fraction, seed)
    order = np.random.default_rng(seed).permutation(len(examples)).tolist()
    return _within(order, _costs(examples, True), fraction)


def by_doubt(examples: list[Any], fraction: float, model: Any, had: list[int]) -> list[int]:
    """What the model was trained on, and what `suggest` would add. No other label is read."""
    texts = [key_of(example.words) for example in examples]
    known = {texts[index] for index in had}
    rest = [index for index, text in enumerate(texts) if text not in known]
    found = doubts(model, examples)  # of all, so that each has its whole document
    order = (rest[i] for i in varied([texts[i] for i in rest], [found[i] for i in rest]))
    costs = _costs(examples, task_kind(model.task.kind).tokenized)
    return _within(dict.fromkeys(chain(had, order, range(len(examples)))), costs, fraction)


def _costs(examples: list[Any], in_words: bool) -> list[int]:
    return [sum(map(len, example.sentences)) if in_words else 1 for example in examples]


def _within(order: Iterable[int], costs: list[int], fraction: float) -> list[int]:
    order, budget = list(order), round(fraction * sum(costs))
    count = sum(spent <= budget for spent in accumulate(costs[index] for index in order))
    return sorted(order[: max(1, count)])
