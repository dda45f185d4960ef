"""A list of classes: one on each line, and after a tab its description if it has one."""

import csv
import re
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import is_json
from unrolled.data.readers.workbook import Row, is_workbook, read_workbook
from unrolled.errors import InputError

_NAMES = ("class", "classes", "label", "labels", "name", "category", "intent")
_DESCRIPTIONS = ("description", "definition", "meaning", "example", "text")
_LAYOUT = "Write a class on each line, and after a tab its description if it has one."
_TITLE = 5  # rows that may stand above a header


def read_class_list(path: Path, encoding: str) -> dict[str, str]:
    """Each class with its description, which may be empty."""
    rows = [(n, [" ".join(cell.split()) for cell in cells]) for n, cells in _rows(path, encoding)]
    classes: dict[str, str] = {}
    for number, (name, *rest) in _below_header([row for row in rows if any(row[1])]):
        if not name or any(rest[1:]):
            problem = "has over two columns" if name else "has a description but no class"
            raise InputError(path, number, f"{problem}. {_LAYOUT}")
        if name in classes:
            raise InputError(path, number, f"names the class '{name}' again. Keep one line for it.")
        classes[name] = "".join(rest)
    if len(classes) < 2:
        raise InputError(path, None, f"names fewer than two classes. {_LAYOUT}")
    return classes


def _rows(path: Path, encoding: str) -> list[Row]:
    if is_workbook(path):
        return read_workbook(path)
    lines = [(n, x) for n, x in read_lines(path, encoding) if not x.startswith(("# ", "```"))]
    filled = [line for _, line in lines if line.strip()]
    if is_json(path, filled):
        raise InputError(path, None, f"is not a plain list. {_LAYOUT}")
    uses = {mark: sum(mark in line for line in filled) for mark in "\t;,"}
    delimiter, is_csv = max(uses, key=uses.__getitem__), ".csv" in map(str.lower, path.suffixes)
    if not is_csv and (uses["\t"] or uses[delimiter] < len(filled)):  # a name can have a comma
        delimiter = "\t"
    reader = csv.reader((f"{line}\n" for _, line in lines), delimiter=delimiter, strict=True)
    try:
        return [(lines[reader.line_num - 1][0], cells) for cells in reader]
    except csv.Error:
        problem = "has a quotation mark that does not end its cell. Remove it."
        raise InputError(path, lines[reader.line_num - 1][0], problem) from None


def _below_header(rows: list[Row]) -> list[Row]:
    """A header says which columns to read. Alone, a word like `name` may well be a class."""
    for index, (_, cells) in enumerate(rows[:_TITLE]):
        words = [cell.lower() for cell in cells]
        columns = [words.index(x) for x in _NAMES if x in words][:1]
        columns += [words.index(x) for x in _DESCRIPTIONS if x in words][:1] if columns else []
        if len(columns) == 2 or (not index and words[0] in ("class", "classes", "labels", "label")):
            return [
                (n, [[*own, *[""] * len(cells)][i] for i in columns])
                for n, own in rows[index + 1 :]
            ]
    return rows


def spelt_out(name: str) -> str:
    """`card_arrival`, `CardArrival` and `CARD-ARRIVAL` are all "card arrival"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[_./-]+", " ", name.removeprefix("__label__"))
    return " ".join(words.lower().split()) or name
