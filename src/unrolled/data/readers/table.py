"""Named columns of a CSV, TSV or JSONL file, however a spreadsheet saved it."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError

Row = tuple[int, list[str]]  # the line where it starts, and its cells
Columns = dict[str, list[str]]  # for each setting, the names to try in turn
_TITLE = 20  # rows that may stand above the header
csv.field_size_limit(1 << 30)


def read_table(path: Path, encoding: str, columns: Columns) -> list[Row]:
    """Each row's cells in the order of ``columns``. Case and spaces around a name are ignored."""
    lines = [line for _, line in read_lines(path, encoding)]
    if not (first := next((line.strip() for line in lines if line.strip()), "")):
        raise InputError(path, None, "is empty. Check the file.")
    if first.startswith("{"):
        return list(_records(path, lines, columns))
    for number, line in enumerate(lines[:_TITLE], 1):
        for delimiter in "\t,;":
            header = next(csv.reader([line.replace("\r", " ")], delimiter=delimiter), [])
            if places := _places(header, columns):
                rows = _rows(path, lines[number:], number, delimiter, header)
                return [(n, [cells[place].strip() for place in places]) for n, cells in rows]
    raise InputError(path, None, f"has no header row with {_wanted(columns)}")


def _places(names: list[str], columns: Columns) -> list[int]:
    """Empty unless every column is there."""
    plain = [name.strip().casefold() for name in names]
    found = [
        [plain.index(n.casefold()) for n in own if n.casefold() in plain]
        for own in columns.values()
    ]
    return [places[0] for places in found] if all(found) else []


def _wanted(columns: Columns) -> str:
    names = ", and ".join(" or ".join(own) for own in columns.values())
    return f"{names}. Rename them, or set {' and '.join(f'`{key}`' for key in columns)}."


def _records(path: Path, lines: list[str], columns: Columns) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = json.loads(line)
            except ValueError as error:
                raise InputError(path, number, "is not JSON. Write one object a line.") from error
            if not isinstance(record, dict) or not (places := _places(list(record), columns)):
                raise InputError(path, number, f"should have the keys {_wanted(columns)}")
            values = [list(record.values())[place] for place in places]
            if any(isinstance(value, list | dict) for value in values):
                raise InputError(
                    path, number, "has a list or object for a text or label. Give one value."
                )
            yield number, ["" if value is None else str(value).strip() for value in values]


def _rows(path: Path, lines: list[str], above: int, delimiter: str, header: list[str]) -> list[Row]:
    """Many TSV files quote nothing, so that a quote in them is text and joins no lines."""
    width = max(index for index, name in enumerate(header, 1) if name.strip())
    split = _filled([(n, line.split(delimiter)) for n, line in enumerate(lines, above + 1)])
    unquoted = delimiter == "\t" and all(_fits(cells, width) for _, cells in split)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=True)
    rows, start = [], above + 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = above + reader.line_num + 1
    except csv.Error as error:
        if unquoted:
            return split
        problem = f'cannot be read ({error}). Put such a cell in quotes, and write a quote as "".'
        raise InputError(path, start, problem) from error
    if unquoted and len(_filled(rows)) != len(split):
        return split
    for number, cells in _filled(rows):
        if not _fits(cells, width):
            remedy = f"Put quotes around a cell that holds {delimiter!r}, or add the missing ones."
            raise InputError(path, number, f"has {len(cells)} cells, not {width}. {remedy}")
    return _filled(rows)


def _filled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if "".join(row[1]).strip()]


def _fits(cells: list[str], width: int) -> bool:
    return len(cells) >= width and not "".join(cells[width:]).strip()
