"""Records, as JSON or Parquet holds them, with the annotation tools' wrapping taken off."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from unrolled.data.readers.lines import is_named_json, joined, read_lines
from unrolled.data.readers.markup import is_yaml, read_rasa
from unrolled.data.readers.offsets import is_span
from unrolled.data.readers.parquet import is_parquet, read_parquet
from unrolled.data.readers.reviewed import Record, unwrapped
from unrolled.errors import InputError

TEXT_KEYS = ["text", "sentence", "review", "content", "body", "tweet", "message", "comment"]
WORD_KEYS = ("tokens", "words", "token", "word", "tokenized_text")
_START = re.compile(r'\s*(\[\s*)*(\{\s*("|\}\s*[,\]\n])|\[\s*"([^"\\]|\\.)*"\s*,\s*\{)')
_HALF = re.compile("[\ud800-\udfff]")
_DEEPEST = 3  # objects around a list of records
_UPLOAD = re.compile(
    r"(https?://[^/\s]+)?/(data/(upload|local-files)|storage-data)/\S+|(s3|gs|azure-blob)://\S+|https?://\S+\.txt"
)
_OF_A_RECORD = ("messages", "conversations", "answers", "completions", "predictions")
_GAP = re.compile(r"[\s,]*")


def is_json(path: Path, lines: list[str]) -> bool:
    """Or other records, by its name or its start. A bracket alone can be a first word."""
    return (
        is_named_json(path)
        or is_parquet(path)
        or is_yaml(path)
        or bool(_START.match("\n".join(lines[:20])))
    )


def first_lines(path: Path, encoding: str, count: int) -> list[str]:
    """None of Parquet, whose rows are records too."""
    return (
        [] if is_parquet(path) else [line for _, line in islice(read_lines(path, encoding), count)]
    )


def is_squad(record: Record) -> bool:
    rows = record.get("data")
    return isinstance(rows, list) and any(isinstance(r, dict) and "paragraphs" in r for r in rows)


def read_records(path: Path, encoding: str, notes: Counter[str]) -> Iterator[tuple[int, Record]]:
    """Each with the line where it starts. Those that a person rejected or skipped are counted."""
    read = read_rasa if is_yaml(path) else _values
    for number, given in read_parquet(path) if is_parquet(path) else read(path, encoding):
        if given is None:
            notes["records dropped for being null"] += 1
            continue
        if (value := _as_record(given)) is None:
            raise InputError(path, number, "is not a JSON object. Write one object a line.")
        try:
            records = unwrapped(value, notes)
        except (AttributeError, KeyError, TypeError) as error:
            problem = f"is not a task as Label Studio exports it ({error}). Export it again."
            raise InputError(path, number, problem) from error
        yield from ((number, record) for record in records)


def _as_record(value: object) -> Record | None:
    """A text may also stand beside its labels in a list of two, as in spaCy's examples."""
    match value:
        case dict():
            return value
        case [str(text), dict(labels)]:
            return {"text": text, **labels}
        case [str(text), str() | int() as label]:
            return {"text": text, "label": label}
    return None


def has_text(record: Record, key: str | None = None) -> bool:
    names = {key.casefold()} if key else {*TEXT_KEYS, "data"}
    return any(isinstance(v, str) and k.strip().casefold() in names for k, v in record.items())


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
    if not line:
        raise InputError(path, None, "is empty. Check the file.")
    lines = chain([(first, line)], lines)
    if re.match(r'\s*(\[(?!\s*")|\{\s*$)', line):
        found = _listed(path, first, joined(path, (line for _, line in lines)))
    else:
        found = ((n, line, _parsed(path, n, line)) for n, line in lines if line.strip("\ufeff \t"))
    head = list(islice(found, 2))
    is_paged = any(isinstance(one, dict) and isinstance(one.get("data"), list) for *_, one in head)
    found = chain(head, found)
    if len(head) == 1 or is_paged:
        found = chain.from_iterable(_unboxed(path, *one) for one in found)
    for number, source, value in found:
        if "\\ud" in source.lower() and _HALF.search(json.dumps(value, ensure_ascii=False)):
            raise InputError(path, number, "has half of an emoji, as a lone \\ud… code. Remove it.")
        yield number, value


def _unboxed(
    path: Path, number: int, source: str, value: object
) -> Iterator[tuple[int, str, object]]:
    """A file that is one object may be a box around its records. SQuAD has a reader of its own."""
    is_box = isinstance(value, dict) and not (is_squad(value) or _is_record(value))
    lists = list(_lists_in(value, _DEEPEST)) if is_box else []
    worded = [(key, rows) for key, rows in lists if _has_words(_as_record(rows[0]) or {})]
    if len(worded) > 1:
        problem = f"has several lists of records ({', '.join(key for key, _ in worded[:8])})."
        raise InputError(path, number, f"{problem} Save each one that you need as a file.")
    if not lists:
        return iter([(number, source, value)])
    key, rows = worded[0] if worded else max(lists, key=lambda pair: len(pair[1]))
    for found in re.finditer(rf'"{re.escape(key)}"\s*:\s*(?=\[)', source):
        listed, end = json.JSONDecoder(strict=False).raw_decode(source, start := found.end())
        if len(listed) >= len(rows) and rows[0] in listed[:100]:
            return _listed(path, number + source.count("\n", 0, start), source[start:end])
    return ((number, json.dumps(row), row) for row in rows)


def _is_record(value: Record) -> bool:
    """Label Studio's has its text under `data`, by any name."""
    is_task = isinstance(value.get("data"), dict) and "annotations" in value
    return is_task or _has_words(value)


def _has_words(record: Record) -> bool:
    return has_text(record) or any(isinstance(record.get(k), list) for k in WORD_KEYS)


def _lists_in(box: object, depth: int, name: str = "") -> Iterator[tuple[str, list[object]]]:
    """Each list of records with its key. They may also be an object's values, under their ids."""
    if isinstance(box, list):
        rows = [row for row in box if row is not None]
        first = _as_record(rows[0]) if rows else None
        if first and name not in _OF_A_RECORD and (name == "data" or not is_span(first)):
            yield name, rows
    elif isinstance(box, dict) and box and depth:
        if len(box) > 1 and all(isinstance(one, dict) and _has_words(one) for one in box.values()):
            yield name, list(box.values())
        else:
            for key, value in box.items():
                yield from _lists_in(value, depth - 1, key)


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
