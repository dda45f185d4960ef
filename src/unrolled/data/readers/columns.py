"""The cells of a file that has a word a row, whether an editor or a spreadsheet saved it."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.workbook import is_workbook, read_workbook

DOCUMENT = "-DOCSTART-"
_SENTENCE = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|num|number)?", re.IGNORECASE)
_QUOTED = re.compile(r'"(.*(?:""|[,;]).*)"')  # as a spreadsheet writes a quote or a comma


class Row(NamedTuple):
    number: int
    cells: list[str]  # none on a blank line


def read_rows(path: Path, encoding: str) -> list[Row]:
    if is_workbook(path):
        return _from_sheet([cells for _, cells in read_workbook(path)])
    return rows_of([line for _, line in read_lines(path, encoding)])


def rows_of(lines: list[str]) -> list[Row]:
    sample = [line.strip() for line in lines[:500] if line.strip(" \t") and line[0] != "#"]
    for delimiter in ",;":
        if sum(delimiter in line and "\t" not in line for line in sample) > 0.9 * len(sample):
            return _from_sheet([_delimited(line, delimiter) for line in lines])
    if sample and "\t" in sample[0] and any(map(_SENTENCE.fullmatch, sample[0].split("\t"))):
        return _from_sheet([list(map(_unquoted, line.split("\t"))) for line in lines])
    return [Row(number, cells_in(line)) for number, line in enumerate(lines, 1)]


def cells_in(line: str) -> list[str]:
    """Only tabs and plain spaces separate: a no-break space can be a word, or part of one."""
    line = line.strip(" \t")
    if not line.strip():
        return []
    if "\t" not in line:
        return re.split(" +", line)
    return list(map(_unquoted, re.split(r" *\t[ \t]*", line)))


def _unquoted(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell


def _delimited(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True), [])
    except csv.Error:
        return line.split(delimiter)


def _from_sheet(table: list[list[str]]) -> list[Row]:
    """A column that numbers the sentences, on each row or on their first, becomes blank rows."""
    header = next((cells for cells in table if "".join(cells).strip()), [])
    column = next((i for i, name in enumerate(header) if _SENTENCE.fullmatch(name.strip())), None)
    rows, last = [], ""
    for number, written in enumerate(table, 1):
        cells = [cell.strip(" \t") for cell in written]
        if (
            column is not None
            and column < len(cells)
            and (own := cells.pop(column)) not in ("", last)
        ):
            rows.append(Row(number, []))
            last = own
        rows.append(Row(number, [cell for cell in cells if cell]))
    return rows
