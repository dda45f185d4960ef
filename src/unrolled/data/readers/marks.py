"""Where a record keeps its spans at character offsets, and in what shape."""

import re
from collections import Counter
from collections.abc import Iterator

from unrolled.data.readers.offsets import BadMark, Mark
from unrolled.data.readers.wrapping import Record

_Entry = tuple[int, int, str] | Record  # what a span should be, which `_marks` checks
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_SHAPE = '[START, END, "LABEL"], or an object with `start`, `end` and `label`'
_GUESSED = re.compile(r"pred|guess|model|draft|suggest|candidate|version|auto", re.IGNORECASE)
_OTHER = ("tokens", "sents", "sentences", "relations")
_PLACE = re.compile(r"start|begin|offset|^span$|^points$", re.IGNORECASE)


def span_lists(record: Record) -> dict[str, list[_Entry]]:
    """By key. Label Studio's short export has names that the user chose, and spaCy has groups."""
    groups = record["spans"] if isinstance(record.get("spans"), dict) else {}
    found = {}
    for key, value in (record | {f"spans.{k}": v for k, v in groups.items()}).items():
        if isinstance(value, list) and value and key not in _OTHER and not _GUESSED.search(key):
            first, is_usual = value[0], key.partition(".")[0] in SPAN_KEYS
            keys = set(first) if isinstance(first, dict) else set()
            named = bool(
                keys & {"label", "labels"} and ("span" in keys or {"start", "end"} <= keys)
            )
            if named or (is_usual and isinstance(first, list | dict)):
                found[key] = value
    return found


def marks_of(record: Record, notes: Counter[str]) -> list[Mark]:
    shift = record["offset"] if {"line", "offset"} <= set(record) else 0  # from `unrolled tag`
    lists, marks = span_lists(record), list[Mark]()
    for key in (key for key in record if key not in (*_OTHER, "spans", *lists)):
        notes[f"records whose key '{key}' holds spans that were not read"] += _holds_spans(
            record[key]
        )
    for entries in lists.values():
        earlier = {mark[:3] for mark in marks}
        marks += [mark for mark in _marks(entries, shift, notes) if mark[:3] not in earlier]
    return marks


def _holds_spans(value: object, depth: int = 4) -> bool:
    if isinstance(value, list) and [type(part) for part in value] == [int, int, str]:
        return True
    if isinstance(value, dict) and depth < 4 and len(value) > 1 and any(map(_PLACE.search, value)):
        return True
    parts = (
        list(value.values())
        if isinstance(value, dict)
        else value[:1]
        if isinstance(value, list)
        else []
    )
    return depth > 0 and any(_holds_spans(part, depth - 1) for part in parts)


def _marks(entries: list[_Entry], shift: int, notes: Counter[str]) -> Iterator[Mark]:
    for index, entry in enumerate(entries):
        try:
            start, end, labels, quote = _parts(entry)
            place = int(start) - shift, int(end) - shift
            if not all(isinstance(label, str | int | None) for label in labels):
                raise ValueError
        except (KeyError, OverflowError, TypeError, ValueError):
            raise BadMark(index, f"span {index + 1} should be {_SHAPE}. Correct it.") from None
        named = [own for label in labels if label is not None and (own := str(label).strip())]
        notes["spans dropped for having no label"] += not named
        yield from (Mark(*place, label, quote) for label in named)


def _parts(entry: _Entry) -> tuple[int | str, int | str, list[object], str | None]:
    if not isinstance(entry, dict):
        start, end, name = entry
        return start, end, [name], None
    start, end = entry.get("span") or (
        entry.get(k, entry.get(f"{k}_offset")) for k in ("start", "end")
    )
    keys = ("label", "labels", "type", "entity_group", "entity", "tag")
    label = next((entry[key] for key in keys if key in entry), None)
    if label is None and "taxonomy" in entry:
        label = ["/".join(path) for path in entry["taxonomy"]]
    quote = entry["text"] if isinstance(entry.get("text"), str) else None
    return start, end, label if isinstance(label, list) else [label], quote
