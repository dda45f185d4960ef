"""The cells of a file that has a word a row, whether an editor or a spreadsheet saved it."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.workbook import is_workbook, read_workbook

DOCUMENT = "-DOCSTART-"
_SENTENCE = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|num|number)?", re.IGNORECASE)
_WORD = re.compile(r"words?|tokens?|form", re.IGNORECASE)
_TAG = re.compile(r"(ner[ _]?)?(tags?|labels?)|ner|entity|bio|iob", re.IGNORECASE)
_TITLE = 5  # rows, of which the header is one
_QUOTED = re.compile(r'"(.*(?:""|[,;]).*)"')  # as a spreadsheet writes a quote or a comma


class Row(NamedTuple):
    number: int
    cells: list[str]  # none on a blank line


def read_rows(path: Path, encoding: str, whole: bool = False) -> list[Row]:
    """Unless ``whole``, a header that names the words and the tags leaves only those two."""
    if is_workbook(path):
        return _from_sheet([cells for _, cells in read_workbook(path)], whole)
    return rows_of([line for _, line in read_lines(path, encoding)], whole)


def rows_of(lines: list[str], whole: bool = False) -> list[Row]:
    sample = [line.strip() for line in lines[:500] if line.strip(" \t") and line[0] != "#"]
    for delimiter in ",;\t":
        if delimiter == "\t":
            quoted = all(line.startswith('"') and line.endswith('"') for line in sample)
            sheet = quoted or _header([line.split("\t") for line in lines[:_TITLE]])
        else:
            sheet = sum(delimiter in x and "\t" not in x for x in sample) > 0.8 * len(sample)
        if sheet and any(delimiter in line for line in sample):
            return _from_sheet([_delimited(line, delimiter) for line in lines], whole)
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


def _header(table: list[list[str]]) -> int:
    """The number of the row that names a column of words and one of tags. 0 if there is none."""
    for number, cells in enumerate(table[:_TITLE], 1):
        if _places(cells, _WORD) and _places(cells, _TAG):
            return number
    return 0


def _places(header: list[str], name: re.Pattern[str]) -> list[int]:
    return [index for index, cell in enumerate(header) if name.fullmatch(cell.strip())]


def _from_sheet(table: list[list[str]], whole: bool) -> list[Row]:
    """A column that numbers the sentences, on each row or on their first, stands for blank rows."""
    above = _header(table)
    header = table[above - 1] if above else []
    numbering, words, tags = (_places(header, name) for name in (_SENTENCE, _WORD, _TAG))
    rows, last = [], ""
    for number, written in enumerate(table[above:], above + 1):
        cells = [cell.strip(" \t") for cell in written] + [""] * (len(header) - len(written))
        if numbering and cells[numbering[0]] not in ("", last):
            rows.append(Row(number, []))
            last = cells[numbering[0]]
        if len(tags) == 1 and not (whole or any(cells[len(header) :])):
            cells = [cells[words[0]], cells[tags[0]]]
        elif numbering:
            cells[numbering[0]] = last
            cells *= any(cells[: numbering[0]] + cells[numbering[0] + 1 :])
        if any(cells) or not numbering:
            rows.append(Row(number, [cell for cell in cells if cell]))
    return rows
