"""Sentences for a tagged file that marks none."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

from unrolled.data.tags import WordSpan

_STOPS = {".", "!", "?", "。", "！", "？", "।"}
_CLOSERS = {'"', ")", "''", "»"}
_ONE, _LONGEST = 60, 150  # words: in a file that may be one sentence, and in one that has no stop


def with_breaks(sentences: list[Any], notes: Counter[str]) -> list[Any]:
    """Where each document is one run of words, it is cut after full stops, but never in a span."""
    documents = {sentence.document for sentence in sentences}
    if len(documents) < len(sentences) or all(len(one.words) <= _ONE for one in sentences):
        return sentences
    found = [part for sentence in sentences for part in _parts(sentence)]
    notes["sentence breaks added to a file that has none"] += len(found) - len(sentences)
    return found


def _parts(whole: Any) -> list[Any]:
    words, spans, cuts = whole.words, getattr(whole, "spans", []), [0]
    inside = {index for start, end, _ in spans for index in range(start + 1, end)}
    for index in (index for index in range(1, len(words)) if index not in inside):
        stop = words[index - 1 - (index > 1 and words[index - 1] in _CLOSERS)] in _STOPS
        if (stop and words[index] not in _STOPS | _CLOSERS) or index - cuts[-1] >= _LONGEST:
            cuts.append(index)
    starts, parts = [span.start for span in spans], []
    for first, last in pairwise([*cuts, len(words)]):
        own = spans[bisect_left(starts, first) : bisect_left(starts, last)]
        marks: dict[str, Any] = {"spans": [WordSpan(a - first, b - first, x) for a, b, x in own]}
        marks = marks if hasattr(whole, "spans") else {"labels": whole.labels[first:last]}
        parts.append(replace(whole, words=words[first:last], **marks))
    return parts
