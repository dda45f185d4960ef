"""Spans, and the tag sequences that spell them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from operator import itemgetter
from typing import NamedTuple

from unrolled.data.tokenizer import Quoted

_PREFIXED = re.compile(r"O|[BIESLU](?:[-_]\S.*)?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(\S.*)[-_]([BIESLUMW])")
TAG = re.compile(rf"(?i:{_PREFIXED.pattern})|M|[MW][-_]\S.*|{_SUFFIXED.pattern}")
_TYPE = re.compile(r"[^\W\d][\w/-]+")
_SYNONYMS = {"M": "I", "W": "S"}  # the middle of a span, and the whole of it
_STACKED = re.compile(r"\|(?=[BIESLUMW][-_]|O(?:\||$))")


class WordSpan(NamedTuple):
    """The words from ``start`` up to, but not including, ``end``."""

    start: int
    end: int
    label: str


def are_tags(cells: Sequence[object]) -> bool:
    return bool(cells) and all(isinstance(cell, str) and TAG.fullmatch(cell) for cell in cells)


def has_bare_types(tags: Iterable[object]) -> bool:
    """Whether all but O are types with no prefix, as Stanford's IO tags are."""
    marked = set(map(str, tags)) - {"O"}
    return bool(marked) and all(_TYPE.fullmatch(tag) and not TAG.fullmatch(tag) for tag in marked)


def standard(tag: str) -> str:
    """``PER-B`` as ``B-PER``, and ``M-PER`` as ``I-PER``."""
    if _PREFIXED.fullmatch(tag):
        return tag
    if suffixed := _SUFFIXED.fullmatch(tag):
        tag = f"{suffixed[2]}-{suffixed[1]}"
    return _SYNONYMS.get(tag[0], tag[0]) + tag[1:]


def to_spans(tags: Sequence[str], unnamed: str = "SPAN") -> list[WordSpan]:
    """Read IO, IOB1, IOB2, BIOES or BILOU tags by conlleval's rules: a stray I opens a span."""
    spans: list[WordSpan] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag == "O":
            is_open = False
            continue
        if (prefix := (tag := standard(tag))[0].upper()) != "O":
            label = (tag[2:].upper() if tag[0].islower() else tag[2:]) or unnamed
            if is_open and prefix in "IEL" and label == spans[-1].label:
                spans[-1] = spans[-1]._replace(end=index + 1)
            else:
                spans.append(WordSpan(index, index + 1, label))
        is_open = prefix in "BI"
    return spans


def stacked_spans(cells: Sequence[str]) -> list[WordSpan]:
    """From tags of which a word may have several, as in ``I-ORG|B-LOC``.

    Where two spans of a type could go on, the one that began first does.
    """
    if "|" not in "".join(cells) or not any(map(_STACKED.search, cells)):
        return to_spans(cells)
    spans: list[WordSpan] = []
    going: list[int] = []
    for index, cell in enumerate(cells):
        before, going = sorted(going), []
        for tag in (standard(tag) for tag in _STACKED.split(cell) if tag.upper() != "O"):
            (span,), prefix = to_spans([tag]), tag[0].upper()
            continued = [at for at in before if prefix in "IEL" and spans[at].label == span.label]
            place = continued[-1 if prefix in "EL" else 0] if continued else len(spans)
            before = [other for other in before if other != place]
            start = spans[place].start if continued else index
            spans[place : place + 1] = [WordSpan(start, index + 1, span.label)]
            if prefix in "BI":
                going.append(place)
    return in_order(spans)


def in_order(spans: Iterable[WordSpan]) -> list[WordSpan]:
    """Each once, from left to right, and the outer before the inner."""
    return sorted(dict.fromkeys(spans), key=lambda span: (span.start, -span.end))


def flattened(spans: Sequence[WordSpan]) -> list[WordSpan]:
    """Of spans that overlap, the first."""
    kept: list[WordSpan] = []
    for span in spans:
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def without_blanks(
    words: list[str], spans: list[WordSpan], notes: Counter[str]
) -> tuple[list[str], list[WordSpan]]:
    if all(map(str.strip, words)) or all(word.strip(" \t\r\n") for word in words):
        return words, spans
    is_word = [bool(word.strip(" \t\r\n")) for word in words]
    places = list(accumulate(is_word, initial=0))
    kept = [WordSpan(places[a], places[b], label) for a, b, label in spans if places[a] < places[b]]
    is_spelt = max(map(len, words)) == 1  # a character a row, and so spaces too
    notes["empty words dropped"] += 0 if is_spelt else is_word.count(False)
    notes["spans dropped for holding no word"] += len(spans) - len(kept)
    text = "".join(word or " " for word in words) if is_spelt else ""
    return Quoted(compress(words, is_word), text), kept


def touched(mark: tuple[int, int, str], offsets: Sequence[Sequence[int]]) -> WordSpan:
    """The words that a range of characters has a part in, which may be none."""
    start = bisect_right(offsets, mark[0], key=itemgetter(1))
    return WordSpan(start, bisect_left(offsets, mark[1], key=itemgetter(0)), mark[2])


def to_tags(spans: Sequence[WordSpan], length: int, scheme: str) -> list[str]:
    tags = ["O"] * length
    for start, end, label in spans:
        prefixes = ["B"] + ["I"] * (end - start - 1)
        if scheme == "bioes":
            prefixes[-1] = "S" if end - start == 1 else "E"
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


def stacked_tags(spans: Sequence[WordSpan], length: int) -> list[str]:
    """BIO tags, with `|` between those of a word that is in several spans."""
    cells: list[list[str]] = [[] for _ in range(length)]
    for start, end, label in in_order(spans):
        for index in range(start, end):
            cells[index].append(f"{'BI'[index > start]}-{label}")
    return ["|".join(tags) or "O" for tags in cells]


def tag_set(labels: Sequence[str], scheme: str) -> list[str]:
    prefixes = "BIES" if scheme == "bioes" else "BI"
    return ["O"] + [f"{prefix}-{label}" for label in labels for prefix in prefixes]


def may_follow(previous: str, tag: str, scheme: str) -> bool:
    """Whether two tags can be neighbours. The edges of a sentence behave as ``O``."""
    is_open = previous[0] in "BI"
    if tag[0] in "IE":
        return is_open and previous[2:] == tag[2:]
    return scheme == "bio" or not is_open
