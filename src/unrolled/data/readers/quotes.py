"""Spans that are given as quoted strings with no offsets, as language models give them."""

import re
from collections import Counter, defaultdict

from unrolled.data.readers.offsets import (
    HINTS,
    IN_WORD,
    PLACE,
    SPAN_KEYS,
    TYPES,
    Mark,
    is_span,
    key_among,
)
from unrolled.data.readers.reviewed import Record

Quote = tuple[str, str]  # a stretch of text, and its type
MISSED = "quoted spans dropped for not being in their text"
_MAPPED = ("spans", "entities", "ents", "ner")  # other keys may map questions to classes


def quotes_in(record: Record) -> dict[str, list[Quote]]:
    """By each key that holds nothing else."""
    found = {key: _quotes(key, record[key]) for key in SPAN_KEYS if key in record}
    return {key: quotes for key, quotes in found.items() if quotes}


def _quotes(key: str, value: object) -> list[Quote]:
    if isinstance(value, dict) and key in _MAPPED:
        listed = ((a, b if isinstance(b, list) else [b]) for a, b in value.items())
        value = [[a, b] for a, own in listed for b in own if b is not None]
    if not isinstance(value, list):
        return []
    found = []
    for entry in value:
        if isinstance(entry, dict) and not (is_span(entry) or any(map(PLACE.search, entry))):
            label = key_among(tuple(entry), tuple(TYPES))
            quote = key_among(tuple(name for name in entry if name != label), ("text", *HINTS))
            entry = [entry.get(quote), entry.get(label)]
        match entry:
            case [str(quote), str(label)]:
                found.append((quote.strip(), label.strip()))
            case _:
                return []
    return found


def are_turned(texts: list[tuple[str, list[Quote]]]) -> bool:
    """Whether a file's pairs have the type first."""
    pairs = [(text.casefold(), quote) for text, quotes in texts for quote in quotes]
    first, second = (sum(one[side].casefold() in text for text, one in pairs) for side in (0, 1))
    return second > first


def located(text: str, quotes: list[Quote], notes: Counter[str]) -> list[Mark]:
    """Each quote marks every place that has it, other than inside a longer one.

    A quote that is listed as often as it occurs gives its types in turn.
    """
    types, marks = defaultdict[str, list[str]](list), list[Mark]()
    for quote, label in quotes:
        types[quote] += [label] if label else []
        notes["spans dropped for having no label"] += not label
    for quote in sorted(filter(types.get, types), key=len, reverse=True):
        places, labels = _places(text, quote), types[quote]
        notes[MISSED] += not places
        free = [(a, b) for a, b in places if not any(m.start < b and a < m.end for m in marks)]
        places = free or places[:1]
        labels = labels if len(labels) == len(places) else labels[:1] * len(places)
        marks += [Mark(a, b, x, text[a:b]) for (a, b), x in zip(places, labels, strict=True)]
    return sorted(marks)


def _places(text: str, quote: str) -> list[tuple[int, int]]:
    """As whole words. Another case counts only where the text lacks the quote's own."""
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", quote)))
    for flags in (re.NOFLAG, re.IGNORECASE) if pattern else ():
        spans = (match.span() for match in re.finditer(pattern, text, flags))
        if whole := [s for s in spans if not any(at and IN_WORD.match(text, at - 1) for at in s)]:
            return whole
    return []
