"""JSON objects, one a line or all in a list, with the annotation tools' wrapping taken off."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from unrolled.data.readers.lines import is_named_json, joined, read_lines
from unrolled.data.readers.reviewed import Record, unwrapped
from unrolled.errors import InputError

TEXT_KEYS = ["text", "sentence", "review", "content", "body", "tweet", "message", "comment"]
_START = re.compile(r'\s*(\[\s*)*(\{\s*("|\}\s*[,\]\n])|\[\s*"([^"\\]|\\.)*"\s*,\s*\{)')
_HALF = re.compile("[\ud800-\udfff]")
_BESIDE_DATA = {"data", "schema", "version", "meta", "metadata"}
_UPLOAD = re.compile(
    r"(https?://[^/\s]+)?/(data/(upload|local-files)|storage-data)/\S+|(s3|gs|azure-blob)://\S+|https?://\S+\.txt"
)
_GAP = re.compile(r"[\s,]*")


def is_json(path: Path, lines: list[str]) -> bool:
    """By its name or its start. A bracket alone is no proof, since it can be a first word."""
    return is_named_json(path) or bool(_START.match("\n".join(lines[:20])))


def is_squad(record: Record) -> bool:
    rows = record.get("data")
    return isinstance(rows, list) and any(isinstance(r, dict) and "paragraphs" in r for r in rows)


def read_records(path: Path, encoding: str, notes: Counter[str]) -> Iterator[tuple[int, Record]]:
    """Each with the line where it starts. Those that a person rejected or skipped are counted."""
    for number, value in _values(path, encoding):
        if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):  # spaCy
            value = {"text": value[0], **value[1]}
        if not isinstance(value, dict):
            raise InputError(path, number, "is not a JSON object. Write one object a line.")
        try:
            records = unwrapped(value, notes)
        except (AttributeError, KeyError, TypeError) as error:
            problem = f"is not a task as Label Studio exports it ({error}). Export it again."
            raise InputError(path, number, problem) from error
        yield from ((number, record) for record in records)


def text_of(path: Path, number: int, record: Record, key: str | None) -> str:
    names = [key] if key else [*TEXT_KEYS, "data"]  # as doccano once had it
    plain = {name.strip().casefold(): value for name, value in record.items()}
    for name in names:
        if isinstance(text := plain.get(name.casefold()), str):
            refuse_upload(path, number, text)
            return text
    remedy = f"Set `text_column` to one of its keys: {', '.join(record)}."
    raise InputError(path, number, f"has no text under '{names[0]}'. {remedy}")


def refuse_upload(path: Path, number: int, text: str) -> None:
    if _UPLOAD.fullmatch(text):
        remedy = (
            "Put each file's content in its place, or import the texts themselves and export anew."
        )
        raise InputError(path, number, f"has the path of an upload for its text ({text}). {remedy}")


def _values(path: Path, encoding: str) -> Iterator[tuple[int, object]]:
    """JSONL is read a line at a time."""
    lines = read_lines(path, encoding)
    first, line = next(((n, line) for n, line in lines if line.strip()), (0, ""))
    lines = chain([(first, line)], lines)
    if re.match(r'\s*(\[(?!\s*")|\{\s*$)', line):
        found = _listed(path, first, joined(path, (line for _, line in lines)))
    else:
        found = ((n, line, _parsed(path, n, line)) for n, line in lines if line.strip("\ufeff \t"))
    for number, source, value in chain.from_iterable(_unboxed(path, *one) for one in found):
        if "\\ud" in source.lower() and _HALF.search(json.dumps(value, ensure_ascii=False)):
            raise InputError(path, number, "has half of an emoji, as a lone \\ud… code. Remove it.")
        yield number, value


def _unboxed(
    path: Path, number: int, source: str, value: object
) -> Iterator[tuple[int, str, object]]:
    """``{"data": [...]}`` stands for the records in its list, unless they are SQuAD's articles."""
    box = value if isinstance(value, dict) and value.keys() <= _BESIDE_DATA else {}
    if (rows := box.get("data")) and isinstance(rows, list) and not is_squad(box):
        for key in re.finditer(r'"data"\s*:\s*(?=\[)', source):
            listed, end = json.JSONDecoder(strict=False).raw_decode(source, start := key.end())
            if listed == rows:
                return _listed(path, number + source.count("\n", 0, start), source[start:end])
    return iter([(number, source, value)])


def _parsed(path: Path, number: int, line: str) -> object:
    try:
        return json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(path, number, "is not JSON. Write one object a line.") from error


def _listed(path: Path, first: int, text: str) -> Iterator[tuple[int, str, object]]:
    """The values of a list, or objects that follow each other over several lines each."""
    decoder, text = json.JSONDecoder(strict=False), text.strip()
    listed = text.startswith("[")
    number, counted, end = first, 0, int(listed)
    while text[(start := _after_gap(text, end)) : start + 2] != ("]" if listed else ""):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            problem = f"is not JSON ({error.msg}). Correct it."
            raise InputError(path, first + error.lineno - 1, problem) from error
        number, counted = number + text.count("\n", counted, start), start
        yield number, text[start:end], value


def _after_gap(text: str, place: int) -> int:
    return gap.end() if (gap := _GAP.match(text, place)) else place
