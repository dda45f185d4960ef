"""Spans, and the tag sequences that spell them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

TAG = re.compile(r"O|([BIESLU])(?:[-_](\S.*))?", re.IGNORECASE)


class WordSpan(NamedTuple):
    """The words from ``start`` up to, but not including, ``end``."""

    start: int
    end: int
    label: str


def to_spans(tags: Sequence[str], unnamed: str = "SPAN") -> list[WordSpan]:
    """Read IO, IOB1, IOB2, BIOES or BILOU tags by conlleval's rules: a stray I opens a span."""
    spans: list[WordSpan] = []
    is_open = False
    for index, tag in enumerate(tags):
        prefix = tag[0].upper()
        if prefix != "O":
            label = (tag[2:].upper() if tag[0].islower() else tag[2:]) or unnamed
            if is_open and prefix in "IEL" and label == spans[-1].label:
                spans[-1] = spans[-1]._replace(end=index + 1)
            else:
                spans.append(WordSpan(index, index + 1, label))
        is_open = prefix in "BI"
    return spans


def word_spans(
    marks: Sequence[tuple[int, int, str]], offsets: Sequence[tuple[int, int]], notes: Counter[str]
) -> list[WordSpan]:
    """From sorted character ranges. One that touches no word is a ValueError."""
    spans: list[WordSpan] = []
    for first, last, label in marks:
        inside = [index for index, (a, b) in enumerate(offsets) if a < last and first < b]
        if not inside:
            raise ValueError(f"no word lies at {first}:{last}")
        if first > offsets[inside[0]][0] or last < offsets[inside[-1]][1]:
            notes["spans widened to whole words"] += 1
        if spans and inside[0] < spans[-1].end:
            notes["spans dropped for overlapping an earlier one"] += 1
        else:
            spans.append(WordSpan(inside[0], inside[-1] + 1, label))
    return spans


def to_tags(spans: Sequence[WordSpan], length: int, scheme: str) -> list[str]:
    tags = ["O"] * length
    for start, end, label in spans:
        prefixes = ["B"] + ["I"] * (end - start - 1)
        if scheme == "bioes":
            prefixes[-1] = "S" if end - start == 1 else "E"
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


def tag_set(labels: Sequence[str], scheme: str) -> list[str]:
    prefixes = "BIES" if scheme == "bioes" else "BI"
    return ["O"] + [f"{prefix}-{label}" for label in labels for prefix in prefixes]


def may_follow(previous: str, tag: str, scheme: str) -> bool:
    """Whether two tags can be neighbours. The edges of a sentence behave as ``O``."""
    is_open = previous[0] in "BI"
    if tag[0] in "IE":
        return is_open and previous[2:] == tag[2:]
    return scheme == "bio" or not is_open
