"""Tables with a sentence a row, whose cells hold lists."""

import ast
import json
import re
import warnings
from collections.abc import Sequence

from unrolled.data.readers.records import TEXT_KEYS
from unrolled.data.readers.reviewed import Record

WORD_KEYS = ("tokens", "words", "token", "word")
TAG_KEYS = ("ner_tags", "bio_tags", "tags", "ner", "labels", "word_labels", "tag", "label")
PART_KEYS = ("upos", "pos_tags", "pos")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMPY = re.compile(rf"\[\s*(?:(?:{_QUOTED}|-?\d+)(?:\s+|(?=\])))*\]")  # it prints no commas


def decoded(cell: object) -> object:
    """A list or an object, as JSON, Python or numpy writes it. Anything else stays as it is."""
    if not (isinstance(cell, str) and cell.startswith(("[", "{"))):
        return cell
    if _NUMPY.fullmatch(cell):
        cell = "[" + ",".join(re.findall(rf"{_QUOTED}|-?\d+", cell)) + "]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(cell)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
        return value if isinstance(value, list | dict) else cell
    return cell


def with_lists(records: list[Record], column: str | None = None) -> list[Record]:
    """Cells are decoded. Words and tags with spaces between them become lists too, if most
    records have as many of each.
    """
    texts = [column.lower()] if column else TEXT_KEYS
    records = [
        {k.lower(): v if k.lower() in texts else decoded(v) for k, v in one.items()}
        for one in records
    ]
    first = records[0] if records else {}
    words = next((key for key in (*WORD_KEYS, *texts) if isinstance(first.get(key), str)), "")
    if not words or any(is_listed(records, key) for key in WORD_KEYS):
        return records
    split = [
        listed
        if isinstance(listed := decoded(one.get(words)), list)
        else str(one.get(words, "")).split()
        for one in records
    ]
    for key in (key for key in (*TAG_KEYS, *PART_KEYS) if key in first):
        tags = [_tags(one.get(key), len(own)) for one, own in zip(records, split, strict=True)]
        even = sum(len(a) == len(b) > 2 for a, b in zip(split, tags, strict=True))
        if even > len(records) / 2:
            name = key if key in PART_KEYS else "tags"
            return [{"tokens": a, name: b} for a, b in zip(split, tags, strict=True)]
    return records


def is_listed(records: list[Record], key: str) -> bool:
    return 2 * sum(isinstance(one.get(key), list) for one in records) > len(records)


def _tags(cell: object, count: int) -> Sequence[object]:
    if isinstance(cell, list):
        return [] if any(isinstance(one, list | dict) for one in cell) else cell
    tags = str(cell).split()
    tags = (
        tags
        if len(tags) == count > 0 and not tags[0].endswith(",")
        else re.split(r"\s*,\s*|\s+", str(cell))
    )
    return [int(tag) for tag in tags] if all(map(str.isdecimal, tags)) else tags
