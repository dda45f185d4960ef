"""Spans in JSON: the exports of doccano, Label Studio and Prodigy, and Hugging Face's rows."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.readers.offsets import BadMark, Mark, marked_sentences, usual_counting
from unrolled.data.readers.records import Record, read_records, text_of
from unrolled.data.readers.reviewed import document_of
from unrolled.data.tags import TAG, flattened, stacked_spans
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError
from unrolled.settings.data import MarkedData

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_WORD_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "bio_tags", "tags", "ner", "labels")
_SHAPE = '[START, END, "LABEL"], or an object with `start`, `end` and `label`'


def read_spans(path: Path, settings: MarkedData, notes: Counter[str]) -> list[Sentence]:
    records = list(read_records(path, settings.encoding, notes))
    texts, sentences, number = {}, [], 0
    try:
        for index, (number, record) in enumerate(records):
            if not _tagged_words(record):
                texts[index] = text_of(path, number, record, settings.text_column), _marks(record)
                bare = not (texts[index][1] or {"answer", *_SPAN_KEYS} & set(record))
                notes["records with no key for spans, which are read as having none"] += bare
        usual = usual_counting(list(texts.values()), settings.language)
        for index, (number, record) in enumerate(records):  # noqa: B007 (the error names it)
            if row := _tagged_words(record):
                sentences += _from_tags(*row, settings, notes)
            else:
                found = marked_sentences(*texts[index], settings, notes, usual)
                sentences += [replace(s, document=document_of(record) + s.document) for s in found]
    except BadMark as error:
        raise InputError(path, number, str(error)) from error
    return sentences


def read_word_labels(path: Path, encoding: str, notes: Counter[str]) -> list[Labelled]:
    found = []
    for number, record in read_records(path, encoding, notes):
        row = _tagged_words(record, ("upos", "pos_tags", "pos", *_TAG_KEYS))
        if not row or not len(row[0]) == len(row[1]) > 0:
            raise InputError(path, number, "should have `tokens`, and as many `tags`. Correct it.")
        found.append(Labelled([normalize(str(word)) for word in row[0]], list(map(str, row[1]))))
    return found


def has_spans(record: Record) -> bool:
    return bool(_tagged_words(record) or _entries(record))


def _tagged_words(
    record: Record, names: tuple[str, ...] = _TAG_KEYS
) -> tuple[list[Any], list[Any]] | None:
    words, tags = (
        next((record[key] for key in keys if isinstance(record.get(key), list)), None)
        for keys in (_WORD_KEYS, names)
    )
    if words is None or tags is None or any(isinstance(x, list | dict) for x in (*words, *tags)):
        return None
    return words, tags


def _entries(record: Record) -> list[Any]:
    """Label Studio's short export keeps them under a name that the user chose."""
    for key in (*_SPAN_KEYS, *record):
        if isinstance(value := record.get(key), list) and value:
            first = value[0]
            named = (
                isinstance(first, dict)
                and len({"start", "end", "label", "labels"} & set(first)) > 2
            )
            if named or (key in _SPAN_KEYS and isinstance(first, list | dict)):
                return value
    return []


def _marks(record: Record) -> list[Mark]:
    marks, shift = [], record["offset"] if {"line", "offset"} <= set(record) else 0  # from `tag`
    for index, entry in enumerate(_entries(record)):
        try:
            start, end, labels, quote = _parts(entry)
            if not labels or not all(isinstance(x, str | int) and str(x).strip() for x in labels):
                raise ValueError
            place = int(start) - shift, int(end) - shift
        except (KeyError, OverflowError, TypeError, ValueError):
            raise BadMark(index, f"span {index + 1} should be {_SHAPE}. Correct it.") from None
        marks += [Mark(*place, str(label).strip(), quote) for label in labels]
    return marks


def _parts(entry: Any) -> tuple[Any, Any, list[Any], str | None]:
    if not isinstance(entry, dict):
        start, end, label = entry
        return start, end, [label], None
    start, end = (entry.get(side, entry.get(f"{side}_offset")) for side in ("start", "end"))
    label = entry.get("label", entry.get("labels", entry.get("type")))
    quote = entry["text"] if isinstance(entry.get("text"), str) else None
    return start, end, label if isinstance(label, list) else [label], quote


def _from_tags(
    words: list[Any], tags: list[Any], settings: MarkedData, notes: Counter[str]
) -> list[Sentence]:
    if len(words) != len(tags):
        raise BadMark(0, f"has {len(words)} words but {len(tags)} tags. Give each word one.")
    if tags and all(type(tag) is int for tag in tags):
        tags = _named(tags, settings.tag_names, notes)
    for tag in tags:
        if not (isinstance(tag, str) and TAG.fullmatch(tag)):
            raise BadMark(
                0, f"'{tag}' is not a span tag. Use O, or a prefix and a type as in B-PER."
            )
    notes["empty texts dropped"] += not words
    spans = stacked_spans(tags) if settings.overlapping else flattened(stacked_spans(tags), notes)
    return [Sentence([normalize(str(word)) for word in words], spans)] * bool(words)


def _named(tags: list[int], names: list[str], notes: Counter[str]) -> list[str]:
    """Without names, the usual numbering is assumed for as long as the tags bear it out."""
    if names:
        if wrong := [tag for tag in tags if not 0 <= tag < len(names)]:
            raise BadMark(0, f"has tag {wrong[0]}, but `tag_names` has {len(names)} names. Add it.")
        return [names[tag] for tag in tags]
    if any(b < 0 or (b and b % 2 == 0 and a not in (b - 1, b)) for a, b in pairwise([0, *tags])):
        remedy = "List their names in order, as in `tag_names: [O, B-PER, I-PER]`."
        raise BadMark(0, f"has numbers for tags, and they are not O, B, I, B, I, …. {remedy}")
    notes["sentences whose tag numbers were read as O, B-1, I-1, B-2, … (set `tag_names`)"] += 1
    return [f"{'IB'[tag % 2]}-{(tag + 1) // 2}" if tag else "O" for tag in tags]
