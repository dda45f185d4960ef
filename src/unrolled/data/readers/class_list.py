"""A list of classes: one on each line, and after a tab its description if it has one."""

import re
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import is_json
from unrolled.data.readers.table import cells_of, read_grid
from unrolled.data.readers.workbook import Row, is_workbook, read_workbook
from unrolled.errors import InputError

_HEADINGS = ("class", "classes", "label", "labels", "name", "category", "intent")
_LAYOUT = "Write a class on each line, and after a tab its description if it has one."


def read_class_list(path: Path, encoding: str) -> dict[str, str]:
    """Each class with its description, which may be empty."""
    rows = [(n, [" ".join(cell.split()) for cell in cells]) for n, cells in _rows(path, encoding)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    if rows and rows[0][1][0].lower() in _HEADINGS and " " not in "".join(rows[0][1]):
        del rows[0]
    classes: dict[str, str] = {}
    for number, (name, *rest) in rows:
        if not name:
            raise InputError(path, number, f"has a description but no class. {_LAYOUT}")
        if name in classes:
            raise InputError(path, number, f"names the class '{name}' again. Keep one line for it.")
        classes[name] = " ".join(filter(None, rest))
    if len(classes) < 2:
        raise InputError(path, None, f"names fewer than two classes. {_LAYOUT}")
    return classes


def _rows(path: Path, encoding: str) -> list[Row]:
    if is_workbook(path):
        return read_workbook(path)
    lines = list(read_lines(path, encoding))
    if is_json(path, [line for _, line in lines]):
        raise InputError(path, None, f"is not a plain list. {_LAYOUT}")
    if ".csv" in map(str.lower, path.suffixes) and not any("\t" in line for _, line in lines):
        return read_grid(path, encoding) or [(n, cells_of(line, ",")) for n, line in lines]
    return [(number, cells_of(line, "\t")) for number, line in lines]


def spelt_out(name: str) -> str:
    """`card_arrival`, `CardArrival` and `CARD-ARRIVAL` are all "card arrival"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[_./-]+", " ", name.removeprefix("__label__"))
    return " ".join(words.lower().split()) or name
