"""The cells of a file that has a word a row, whether an editor or a spreadsheet saved it."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count, pairwise
from pathlib import Path
from typing import NamedTuple

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.workbook import is_workbook, read_workbook
from unrolled.data.tags import TAG

DOCUMENT = "-DOCSTART-"
NO_WORD = re.compile(r"\d+[-.]\d+")  # in an index: the range of a contraction, or an empty node
# What a header may call each column.
WORD = re.compile(r"words?|tokens?|form", re.IGNORECASE)
TAGS = re.compile(r"((ner|bio)[ _]?)?(tags?|labels?)|ner|entity|bio|iob", re.IGNORECASE)
PARTS = re.compile(r"[ux]?pos([ _]?tags?)?", re.IGNORECASE)
_SENTENCE = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|num|number)?", re.IGNORECASE)
_INDEX = re.compile(r"id|idx|index", re.IGNORECASE)
_TYPED = re.compile(r"[BIESLUM][-_]\S")
_TITLE = 5  # rows, of which the header is one
_QUOTED = re.compile(r'"(.*(?:""|[,;]).*)"')  # as a spreadsheet writes a quote or a comma

Wanted = tuple[re.Pattern[str], ...]  # names for the column of tags, the likeliest first


class Row(NamedTuple):
    number: int
    cells: list[str]  # none on a blank line. Equal lines may share theirs.


def read_rows(path: Path, encoding: str, wanted: Wanted = ()) -> list[Row]:
    """A header that names the words and a ``wanted`` column leaves only those two."""
    if is_workbook(path):
        return _from_sheet([cells for _, cells in read_workbook(path)], wanted)
    return rows_of([sys.intern(line) for _, line in read_lines(path, encoding)], wanted)


def rows_of(lines: list[str], wanted: Wanted = ()) -> list[Row]:
    sample = [line.strip() for line in lines[:500] if line.strip(" \t") and line[0] != "#"]
    for delimiter in ",;\t":
        if delimiter == "\t":
            quoted = all(line.startswith('"') and line.endswith('"') for line in sample)
            sheet = quoted or header_row([line.split("\t") for line in lines[:_TITLE]])
        else:
            sheet = sum(delimiter in x and "\t" not in x for x in sample) > 0.8 * len(sample)
        if sheet and any(delimiter in line for line in sample):
            return _from_sheet([_delimited(line, delimiter) for line in lines], wanted)
    return list(map(Row, count(1), map(_mended(Counter(lines)).__getitem__, lines)))


def _mended(lines: Counter[str]) -> dict[str, list[str]]:
    """Each line's cells. It may be short of an empty word, or long by a space in its label."""
    rows, widths, labels = {line: _cells(line) for line in lines}, Counter[int](), Counter[str]()
    filled = [(cells, lines[line]) for line, cells in rows.items() if len(cells) > 1]
    for cells, times in [row for row in filled if row[0][-1] == "O"] or filled:
        widths[len(cells)] += times
    width = widths.most_common(1)[0][0] if widths else 0
    for cells, times in filled:
        labels[" ".join(cells[width - 1 :])[2:]] += times
    for line, cells in rows.items():
        if len(cells) == width - 1 > 0 and (
            line[0] == "\t" or (line[0] == " " and TAG.fullmatch(cells[-1]))
        ):
            cells.insert(0, "")
        elif len(cells) > width > 0 and "\t" not in line and _TYPED.match(cells[width - 1]):
            label = " ".join(cells[width - 1 :])
            is_label = labels[label[2:]] > 1 or not labels[cells[width - 1][2:]]
            if is_label and not (cells[-1] == "O" or any(map(_TYPED.match, cells[width:]))):
                cells[width - 1 :] = [label]
    return rows


def is_comment(cells: list[str]) -> bool:
    """Those that could pass for a row, such as "# sent_id = 3" and "# newdoc"."""
    return cells[0] == "#" and bool(re.match(r"new(doc|par)\b|[\w.]+ ?=", " ".join(cells[1:])))


def untagged(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Each sentence's first line and words, as they arrive. The first shows any index."""
    rows: list[Row] = []
    indexed = None
    for number, line in chain(lines, [(0, "")]):
        if (cells := _cells(line)) and DOCUMENT not in cells[:2]:
            rows.append(Row(number, cells))
            continue
        while rows and _precedes(rows[0].cells, rows[-1].cells, indexed is None):
            del rows[0]
        if rows and indexed is None:
            ids = [row[0] for _, row in rows if row[0][0] != "#" and not NO_WORD.fullmatch(row[0])]
            counted = (list(map(str, range(first, first + len(ids)))) for first in (0, 1))
            indexed = bool(ids) and ids in counted and len(rows[-1].cells) > 1
        if indexed:
            rows = [Row(n, row[1:] or row) for n, row in rows if row[0].isdigit()]
        if rows:
            yield rows[0].number, [row.cells[0] for row in rows]
        rows = []


def _precedes(cells: list[str], last: list[str], first: bool) -> bool:
    """Whether a sentence's top row is a comment or the file's header."""
    comment = cells[0][0] == "#" and (len(cells) != len(last) or is_comment(cells))
    return comment or (first and bool(header_row([cells])))


def _cells(line: str) -> list[str]:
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


def header_row(table: list[list[str]]) -> int:
    """The number of the row that names a column of words and one of tags. 0 if there is none."""
    for number, cells in enumerate(table[:_TITLE], 1):
        if _places(cells, WORD) and (_places(cells, TAGS) or _places(cells, PARTS)):
            return number
    return 0


def _places(header: list[str], name: re.Pattern[str]) -> list[int]:
    return [index for index, cell in enumerate(header) if name.fullmatch(cell.strip())]


def _from_sheet(table: list[list[str]], wanted: Wanted) -> list[Row]:
    above = header_row(table)
    header = table[above - 1] if above else []
    padded = (row + [""] * (len(header) - len(row)) for row in table[above:])
    body = [[cell.strip(" \t") for cell in row] for row in padded]
    tags = next(filter(None, (_places(header, name) for name in wanted)), [])
    named = _places(header, _SENTENCE)
    numbering = named or _places(header, _INDEX)
    starts = _starts([cells[numbering[0]] for cells in body], bool(named)) if numbering else set()
    rows = []
    for index, cells in enumerate(body):
        number = above + index + 1
        if index in starts:
            rows.append(Row(number, []))
        if len(tags) == 1 and not any(cells[len(header) :]):
            cells = [cells[_places(header, WORD)[0]], cells[tags[0]]]
        elif numbering and any(cells):
            cells[numbering[0]] = "0"  # it may be empty below a sentence's first word
        if any(cells) or not (starts and named):
            rows.append(Row(number, [cell for cell in cells if cell]))
    return rows


def _starts(column: list[str], of_sentences: bool) -> set[int]:
    """Where sentences begin, by a column that numbers either them or their words."""
    filled = [(index, cell) for index, cell in enumerate(column) if cell]
    changes = [(index, cell) for (_, last), (index, cell) in pairwise(filled) if cell != last]
    if of_sentences or len(changes) < 0.75 * (len(filled) - 1):
        return {index for index, _ in changes}
    return {index for index, cell in changes if cell == filled[0][1]}
