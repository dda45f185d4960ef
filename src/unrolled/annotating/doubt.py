"""Which texts are most worth labelling: those that a model doubts, in different ways."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from unrolled.runtime.decoders import sigmoid, softmax
from unrolled.runtime.paths import Array
from unrolled.tasks.kind import task_kind

Doubt = dict[str, float]  # shared out among what it is about
_LEAST = 1e-3  # a word's doubt, below which it is not worth keeping


def chances_of(model: Any, examples: Sequence[Any]) -> list[Array]:
    """For each example (rows, tags), as a teacher gives them."""
    if hasattr(model, "chances"):
        return [own.float().numpy() for own in model.chances(examples)]
    return list((sigmoid if model.chooses_some else softmax)(model.scores(examples))[:, None])


def says_yes_or_no(model: Any) -> bool:
    """To each tag by itself. Otherwise it chooses one for each row."""
    return hasattr(model, "thresholds")


def doubts(model: Any, examples: Sequence[Any]) -> list[Doubt]:
    """Of a sentence: minus the log-probabilities of its words' best tags, over the root of its
    length. Of a text with one label: how near the second best comes.
    """
    found, by_word = [], task_kind(model.task.kind).tokenized
    for example, chances in zip(examples, chances_of(model, examples), strict=True):
        if says_yes_or_no(model):
            each = -np.log(np.maximum(chances, 1 - chances)).sum(1)
        elif by_word:
            each = -np.log(chances.max(1))
        else:
            each = 1 - np.diff(np.sort(np.append(0, chances))[-2:])
        words, doubt = [word.casefold() for word in example.words], defaultdict[str, float](float)
        if by_word:
            for index in np.flatnonzero(each > _LEAST):
                doubt[words[index]] += float(each[index]) / len(words) ** 0.5
        else:  # half is about the likeliest label, whose key is no word
            doubt[f" {chances.argmax()}"] = half = float(each[0]) / 2
            doubt.update(dict.fromkeys(words, half / len(set(words))))
        found.append(dict(doubt))
    return found


def varied(texts: Sequence[str], found: Sequence[Doubt]) -> Iterator[int]:
    """Their indices, the most useful first, and no text twice.

    A word or label that is in n earlier picks counts 1 / (1 + n) of its doubt.
    """
    picked, seen = Counter[str](), set[str]()
    queue = sorted((-sum(doubt.values()), index) for index, doubt in enumerate(found))
    while queue:
        _, index = heapq.heappop(queue)
        gain = sum(share / (1 + picked[key]) for key, share in found[index].items())
        if queue and (-gain, index) > queue[0]:
            heapq.heappush(queue, (-gain, index))
        elif texts[index] not in seen:
            seen.add(texts[index])
            picked.update(key for key, share in found[index].items() if share > 10 * _LEAST)
            yield index
