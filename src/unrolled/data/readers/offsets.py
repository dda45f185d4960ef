"""Spans at offsets: where a record keeps them, and what its offsets count."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from unrolled.data.examples import Sentence
from unrolled.data.marked_text import MarkedText, is_blank
from unrolled.data.readers.reviewed import Record
from unrolled.data.tokenizer import UNSPACED, split_sentences
from unrolled.settings.data import ColumnData

_Entry = Sequence[object] | Record  # what a span should be, which `_marks` checks
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations", "annotation", "ner")
_SHAPE = '[START, END, "LABEL"], or an object with `start`, `end` and `label`'
_GUESSED = re.compile(r"pred|guess|model|draft|suggest|candidate|version|auto", re.IGNORECASE)
_OTHER = ("tokens", "sents", "sentences", "relations")
PLACE = re.compile(r"start|begin|offset|^span$|^points$", re.IGNORECASE)
# The names of a span's parts, in lower case and with letters alone. Characters come before words.
_UNITS = ("", "offset", "char", "character", "pos", "position", "idx", "index", "token", "word")
_STARTS, _ENDS = (
    [name for unit in _UNITS for edge in edges for name in (edge + unit, unit + edge)]
    for edges in (("start", "begin"), ("end", "stop"))
)
_PAIRS = ("span", "offsets", "offset", "range", "position", "indices")
TYPES = ["label", "labels", "type", "entitygroup", "entitytype", "entitylabel", "category"]
TYPES += ["class", "entity", "entityname", "tag", "slot", "name"]
HINTS = ("value", "name", "word", "mention", "quote", "surface", "entity")
# What to add to a start and to an end, for each way in which files count characters.
_SHIFTS = {
    "include their ends": (0, 1),
    "count from 1 and include their ends": (-1, 0),
    "count from 1": (-1, -1),
}
IN_WORD = regex.compile(rf"[\w--{UNSPACED}--\p{{Hangul}}]{{2}}", regex.VERSION1)
_TRIED = 500  # texts


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None = None  # the marked text, where the file repeats it
    hint: str | None = None  # what may be that text, or another name for it


Marked = tuple[str, list[Mark]]


class BadMark(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def marked_sentences(
    text: str, marks: list[Mark], rules: ColumnData, notes: Counter[str], usual: str = ""
) -> list[Sentence]:
    """A sentence never ends inside a span. Equal texts are one document.

    ``usual`` is the way of counting that wins a tie.
    """
    readings = _best_readings(text, marks, rules.language)
    counting = usual if usual in readings else next(iter(readings))
    if counting:
        notes[f"texts whose offsets count {counting}"] += 1
    if not usual and len({tuple(reading) for reading in readings.values()}) > 1:
        notes["texts whose offsets fit several ways of counting emoji or CRLF"] += 1
    ranges = []
    for index, mark in enumerate(readings[counting]):
        if fault := _fault(text, mark):
            raise BadMark(index, fault)
        if is_blank(text[mark.start : mark.end]):
            notes["spans dropped for holding no word"] += 1
        else:
            ranges.append((mark.start, mark.end, mark.label))
    marked = MarkedText(text, ranges, hashlib.sha256(text.encode()).hexdigest()[:12])
    if not (sentences := marked.sentences(rules.language, rules.tokenizing or ())):
        notes["empty texts dropped"] += 1
    return sentences


def in_characters(texts: list[Marked], notes: Counter[str]) -> list[Marked]:
    """A file's marks, from 0 and without their ends. It counts in one way, which its texts tell."""
    marked = [one for one in texts if one[1]]
    sample = [one for one in marked if not _is_counted_variously(one[0])] or marked
    sample = sample[:: 1 + len(sample) // _TRIED]

    def share(move: Callable[[str, Mark], Mark], test: Callable[[str, Mark], bool]) -> float:
        tests = [test(text, move(text, mark)) for text, marks in sample for mark in marks]
        return sum(tests) / len(tests) if tests else 1

    ways: dict[str, Callable[[str, Mark], Mark]] = {"": lambda text, mark: mark}
    ways |= {name: _shifting(*shift) for name, shift in _SHIFTS.items()}
    is_inclusive = includes_ends([mark for _, marks in marked for mark in marks])
    if not is_inclusive:
        ways["count words"] = lambda text, mark: _from_words(text, mark, False)
    ways["count words and include their ends"] = lambda text, mark: _from_words(text, mark, True)
    way = next((name for name in ways if share(ways[name], _is_quoted) > 0.5), None)
    if way is None:
        fit = share(ways[""], _fits)
        is_doubtful = fit < 0.5 or (is_inclusive and fit < 0.99)
        better = (name for name in ways if is_doubtful and share(ways[name], _fits) > max(0.9, fit))
        way = next(better, "")
    if not way:
        return texts
    notes[f"texts whose offsets {way}"] += len(marked)
    return [(text, [ways[way](text, mark) for mark in marks]) for text, marks in texts]


def includes_ends(marks: list[Mark]) -> bool:
    """Whether enough of them would be empty otherwise. One among many is likelier a slip."""
    empty = sum(mark.start == mark.end for mark in marks)
    return empty >= max(2, len(marks) / 100) or 0 < len(marks) <= 5 * empty


def _shifting(start: int, end: int) -> Callable[[str, Mark], Mark]:
    return lambda text, mark: mark._replace(start=mark.start + start, end=mark.end + end)


def _from_words(text: str, mark: Mark, is_inclusive: bool) -> Mark:
    """Its tool may count punctuation as words, so a quote is sought from the words just before."""
    every, last = list(re.finditer(r"\S+", text)), mark.end + is_inclusive
    drift = 2 * len(re.findall(r"[^\w\s]", text)) if mark.quote else 0
    if mark.quote and 0 <= mark.start < last <= len(every) + drift:
        near = every[max(0, mark.start - drift) : last] or every[-1:]
        at = text.rfind(mark.quote, near[0].start(), near[-1].end()) if near else -1
        if at >= 0:
            return mark._replace(start=at, end=at + len(mark.quote))
    if not 0 <= mark.start < last <= len(every):
        return mark._replace(start=-1, end=-1)
    return mark._replace(start=every[mark.start].start(), end=every[last - 1].end())


def _is_quoted(text: str, mark: Mark) -> bool:
    return mark.start >= 0 and text[mark.start : mark.end] == (mark.quote or mark.hint or None)


def _fits(text: str, mark: Mark) -> bool:
    """Korean's particles and scripts without spaces say nothing of where a span may end."""
    if _fault(text, mark) or text[mark.start].isspace():
        return False
    return not any(at and IN_WORD.match(text, at - 1) for at in mark[:2])


def usual_counting(texts: list[Marked], language: str) -> str:
    """The way of counting that most of a file's telling texts fit alone."""
    votes = Counter[str]()
    for text, marks in texts:
        if _is_counted_variously(text) and len(best := _best_readings(text, marks, language)) == 1:
            votes.update(list(best))
    return votes.most_common(1)[0][0] if votes else ""


def _is_counted_variously(text: str) -> bool:
    return "\r\n" in text or (not text.isascii() and max(text) > "\uffff")


def _best_readings(text: str, marks: list[Mark], language: str) -> dict[str, list[Mark]]:
    """Browsers count an emoji as two, and some tools a CRLF as one."""
    readings = {"": marks}
    if not (marks and _is_counted_variously(text)):
        return readings
    if max(text) > "\uffff":
        places = [i for i, c in enumerate(text + " ") for _ in range(1 + (c > "\uffff"))]
        readings["an emoji as two characters"] = _moved(marks, places)
    if "\r\n" in text:
        places = [unit.start() for unit in re.finditer(r"(?s)\r\n|.", text + " ")]
        readings["CRLF as one character"] = _moved(marks, places)
    split = split_sentences(text, language)
    starts, ends = ({at for tokens in split for at in tokens[side]} for side in (1, 2))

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
    if mark.start == mark.end == -1:  # as the file counts, it lies nowhere
        return f"a span of type {mark.label} is not within the text. Correct it."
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
    found, has_usual = {}, any(isinstance(record.get(key), list | dict) for key in SPAN_KEYS)
    for key, value in (record | {f"spans.{k}": v for k, v in groups.items()}).items():
        is_usual = key.partition(".")[0] in SPAN_KEYS
        if is_usual and key != "spans" and isinstance(value, dict):
            value = list(_by_type(value))
        if isinstance(value, list) and value and key not in _OTHER and not _GUESSED.search(key):
            if not isinstance(first := value[0], list | dict):
                continue
            types = TYPES[:2] if has_usual else TYPES
            if is_usual or (isinstance(first, dict) and is_span(first) and _under(first, types)):
                found[key] = value
    return found


def _by_type(places: Record) -> Iterator[Record]:
    """From ``{TYPE: [[START, END]]}``, or from ``{TYPE: {TEXT: [[START, END]]}}``."""
    for label, held in places.items():
        for quote, pairs in held.items() if isinstance(held, dict) else [(None, held)]:
            for pair in pairs if isinstance(pairs, list) else ():
                if isinstance(pair, list):
                    yield {"span": pair, "label": label, "text": quote}


def is_span(entry: Record) -> bool:
    names = _names(tuple(entry))
    has_ends = any(name in names for name in (*_ENDS, "length"))
    has_pair = any(isinstance(entry[names[n]], list) for n in (*_PAIRS, "points") if n in names)
    return has_pair or (has_ends and any(name in names for name in (*_STARTS, "offset")))


@lru_cache(256)
def _names(keys: tuple[str, ...]) -> dict[str, str]:
    """`start_offset`, `StartOffset` and `startOffset` are one name."""
    return {re.sub("[^a-z]", "", key.lower()): key for key in keys}


@lru_cache(256)
def key_among(keys: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    names = _names(keys)
    return next((names[name] for name in wanted if name in names), None)


def _under(entry: Record, names: Sequence[str]) -> Any:
    return None if (key := key_among(tuple(entry), tuple(names))) is None else entry[key]


def marks_of(record: Record, notes: Counter[str]) -> list[Mark]:
    shift = record["offset"] if {"line", "offset"} <= set(record) else 0  # from `unrolled tag`
    lists, marks = span_lists(record), list[Mark]()
    for key in (key for key in record if key not in (*_OTHER, "spans", *lists)):
        if _holds_spans(record[key]):
            notes[f"records whose key '{key}' holds spans that were not read"] += 1
    for entries in lists.values():
        earlier = {mark[:3] for mark in marks}
        marks += [mark for mark in _marks(entries, shift, notes) if mark[:3] not in earlier]
    return marks


def _holds_spans(value: object, depth: int = 4) -> bool:
    if isinstance(value, list) and [type(part) for part in value] == [int, int, str]:
        return True
    if isinstance(value, dict) and depth < 4 and len(value) > 1 and any(map(PLACE.search, value)):
        return True
    if isinstance(value, dict):
        return depth > 0 and any(_holds_spans(part, depth - 1) for part in value.values())
    firsts = value[:1] if isinstance(value, list) else []
    return depth > 0 and any(_holds_spans(first, depth - 1) for first in firsts)


def _marks(entries: list[_Entry], shift: int, notes: Counter[str]) -> Iterator[Mark]:
    for index, entry in enumerate(entries):
        try:
            start, end, labels, *texts = _parts(entry)
            place = int(start) - shift, int(end) - shift
            if not all(isinstance(label, str | int | None) for label in labels):
                raise ValueError
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            raise BadMark(index, f"span {index + 1} should be {_SHAPE}. Correct it.") from None
        named = [name for label in labels if label is not None and (name := str(label).strip())]
        notes["spans dropped for having no label"] += not named
        quote, hint = (text if isinstance(text, str) else None for text in texts)
        yield from (Mark(*place, label, quote, hint) for label in named)


def _parts(entry: _Entry) -> tuple[Any, Any, list[object], object, object]:
    """The start, the end, the labels, and any quote and hint."""
    if not isinstance(entry, dict):
        if isinstance(entry[0], str) and type(entry[2]) is int:  # the label comes first
            entry = [*entry[1:3], entry[0], *entry[3:]]
        start, end, name, *rest = entry
        if rest and (len(rest) > 1 or not isinstance(rest[0], str)):
            raise ValueError
        return start, end, [name], None, next(iter(rest), None)
    if "points" in entry:
        (point,) = entry["points"]
        entry = entry | point
    if isinstance(pair := _under(entry, _PAIRS), list):
        start, end = pair
    else:
        start, end = _under(entry, (*_STARTS, "offset")), _under(entry, _ENDS)
        end = int(start) + int(_under(entry, ["length"])) if end is None else end
    if (label := _under(entry, TYPES)) is None and "taxonomy" in entry:
        label = ["/".join(path) for path in entry["taxonomy"]]
    labels = label if isinstance(label, list) else [label]
    return start, end, labels, _under(entry, ["text"]), _under(entry, HINTS)
