"""Spans at character offsets: where a record keeps them, and how they become spans of words."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from unrolled.data.examples import Sentence
from unrolled.data.readers.reviewed import Record
from unrolled.data.tags import word_spans
from unrolled.data.tokenizer import Token, tokenized_sentences
from unrolled.settings.data import TokenizedSource

_Entry = tuple[int, int, str] | Record  # what a span should be, which `_marks` checks
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_SHAPE = '[START, END, "LABEL"], or an object with `start`, `end` and `label`'
_GUESSED = re.compile(r"pred|guess|model|draft|suggest|candidate|version|auto", re.IGNORECASE)
_OTHER = ("tokens", "sents", "sentences", "relations")
_PLACE = re.compile(r"start|begin|offset|^span$|^points$", re.IGNORECASE)


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None = None  # the marked text, where the file repeats it


class BadMark(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def marked_sentences(
    text: str, marks: list[Mark], rules: TokenizedSource, notes: Counter[str], usual: str = ""
) -> list[Sentence]:
    """A sentence never ends inside a span. Equal texts are one document.

    ``usual`` is the way of counting that wins a tie.
    """
    sentences = tokenized_sentences(text, rules.language, rules.tokenizing)
    tokens = [token for sentence in sentences for token in sentence]
    readings = _best_readings(text, marks, tokens)
    counting = usual if usual in readings else next(iter(readings))
    notes[f"texts whose offsets count {counting}"] += bool(counting)
    is_unsure = not usual and len({tuple(reading) for reading in readings.values()}) > 1
    notes["texts whose offsets fit several ways of counting emoji or CRLF"] += is_unsure
    ranges = []
    for index, mark in enumerate(readings[counting]):
        if fault := _fault(text, mark):
            raise BadMark(index, fault)
        first = bisect_left(tokens, mark.start + 1, key=lambda token: token.end)
        if first == len(tokens) or tokens[first].start >= mark.end:
            notes["spans dropped for holding no word"] += 1
        else:
            ranges.append((mark.start, mark.end, mark.label))
    ranges.sort(key=lambda one: (one[0], -one[1]))
    notes["empty texts dropped"] += not sentences
    document = hashlib.sha256(text.encode()).hexdigest()[:12]
    found, held, taken, reach = [], list[Token](), 0, 0
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        held += sentence
        until = bisect_left(ranges, held[-1].end, key=lambda one: one[0])
        reach = max([reach, *(end for _, end, _ in ranges[taken:until])])
        if following is None or reach <= following[0].start:
            offsets = [(token.start, token.end) for token in held]
            spans = word_spans(ranges[taken:until], offsets, notes)
            found.append(Sentence([token.word for token in held], spans, document, offsets))
            held, taken = [], until
    return found


def usual_counting(texts: list[tuple[str, list[Mark]]], language: str) -> str:
    """The way of counting that most of a file's telling texts fit alone."""
    votes = Counter[str]()
    for text, marks in texts:
        if max(text, default="") > "\uffff" or "\r\n" in text:
            tokens = [token for part in tokenized_sentences(text, language) for token in part]
            best = _best_readings(text, marks, tokens)
            if len(best) == 1:
                votes.update(list(best))
    return votes.most_common(1)[0][0] if votes else ""


def _best_readings(text: str, marks: list[Mark], tokens: list[Token]) -> dict[str, list[Mark]]:
    """Browsers count an emoji as two, and some tools a CRLF as one."""
    readings = {"": marks}
    if marks and max(text, default="") > "\uffff":
        places = [i for i, c in enumerate(text + " ") for _ in range(1 + (c > "\uffff"))]
        readings["an emoji as two characters"] = _moved(marks, places)
    if marks and "\r\n" in text:
        places = [unit.start() for unit in re.finditer(r"(?s)\r\n|.", text + " ")]
        readings["CRLF as one character"] = _moved(marks, places)
    starts, ends = {token.start for token in tokens}, {token.end for token in tokens}

    def fit(name: str) -> tuple[int, int]:
        sound = sum(not _fault(text, mark) for mark in readings[name])
        return sound, sum((mark.start in starts) + (mark.end in ends) for mark in readings[name])

    best = max(map(fit, readings))
    return {name: moved for name, moved in readings.items() if fit(name) == best}


def _moved(marks: list[Mark], places: list[int]) -> list[Mark]:
    def place(offset: int) -> int:
        return places[offset] if 0 <= offset < len(places) else -1

    return [mark._replace(start=place(mark.start), end=place(mark.end)) for mark in marks]


def _fault(text: str, mark: Mark) -> str:
    where = f"{mark.start}:{mark.end}"
    if not 0 <= mark.start < mark.end <= len(text):
        return f"the span {where} is not within the text's {len(text)} characters. Correct it."
    found = text[mark.start : mark.end]
    quote = mark.quote or found
    unescaped = quote.replace("\\n", " ")  # as Label Studio has it
    if found.split() in (quote.split(), unescaped.split()):
        return ""
    remedy = "Restore the text as it was labelled, or correct the offsets."
    return f"the text has {found!r} at {where}, not {quote!r}. {remedy}"


def span_lists(record: Record) -> dict[str, list[_Entry]]:
    """By key. Label Studio's short export has names that the user chose, and spaCy has groups."""
    groups = record["spans"] if isinstance(record.get("spans"), dict) else {}
    found = {}
    for key, value in (record | {f"spans.{k}": v for k, v in groups.items()}).items():
        if isinstance(value, list) and value and key not in _OTHER and not _GUESSED.search(key):
            first, is_usual = value[0], key.partition(".")[0] in SPAN_KEYS
            keys = set(first) if isinstance(first, dict) else set()
            is_placed = "span" in keys or {"start", "end"} <= keys
            is_span = is_placed and keys & {"label", "labels"}
            if is_span or (is_usual and isinstance(first, list | dict)):
                found[key] = value
    return found


def marks_of(record: Record, notes: Counter[str]) -> list[Mark]:
    shift = record["offset"] if {"line", "offset"} <= set(record) else 0  # from `unrolled tag`
    lists, marks = span_lists(record), list[Mark]()
    for key in (key for key in record if key not in (*_OTHER, "spans", *lists)):
        note = f"records whose key '{key}' holds spans that were not read"
        notes[note] += _holds_spans(record[key])
    for entries in lists.values():
        earlier = {mark[:3] for mark in marks}
        marks += [mark for mark in _marks(entries, shift, notes) if mark[:3] not in earlier]
    return marks


def _holds_spans(value: object, depth: int = 4) -> bool:
    if isinstance(value, list) and [type(part) for part in value] == [int, int, str]:
        return True
    if isinstance(value, dict) and depth < 4 and len(value) > 1 and any(map(_PLACE.search, value)):
        return True
    if isinstance(value, dict):
        return depth > 0 and any(_holds_spans(part, depth - 1) for part in value.values())
    firsts = value[:1] if isinstance(value, list) else []
    return depth > 0 and any(_holds_spans(first, depth - 1) for first in firsts)


def _marks(entries: list[_Entry], shift: int, notes: Counter[str]) -> Iterator[Mark]:
    for index, entry in enumerate(entries):
        try:
            start, end, labels, quote = _parts(entry)
            place = int(start) - shift, int(end) - shift
            if not all(isinstance(label, str | int | None) for label in labels):
                raise ValueError
        except (KeyError, OverflowError, TypeError, ValueError):
            raise BadMark(index, f"span {index + 1} should be {_SHAPE}. Correct it.") from None
        named = [name for label in labels if label is not None and (name := str(label).strip())]
        notes["spans dropped for having no label"] += not named
        yield from (Mark(*place, label, quote) for label in named)


def _parts(entry: _Entry) -> tuple[int | str, int | str, list[object], str | None]:
    if not isinstance(entry, dict):
        start, end, name = entry
        return start, end, [name], None
    ends = (entry.get(key, entry.get(f"{key}_offset")) for key in ("start", "end"))
    start, end = entry.get("span") or list(ends)
    keys = ("label", "labels", "type", "entity_group", "entity", "tag")
    label = next((entry[key] for key in keys if key in entry), None)
    if label is None and "taxonomy" in entry:
        label = ["/".join(path) for path in entry["taxonomy"]]
    quote = entry["text"] if isinstance(entry.get("text"), str) else None
    return start, end, label if isinstance(label, list) else [label], quote
