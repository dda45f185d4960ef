"""Named columns of a CSV, TSV, JSON or xlsx file, however a spreadsheet saved it. Writing CSV."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import first_lines, is_json, read_records
from unrolled.data.readers.reviewed import (
    COLUMN,
    FORMULA,
    MARK,
    SHEET,
    UNREVIEWED,
    Record,
    noted,
    reviewed,
    with_denials,
)
from unrolled.data.readers.workbook import Row, is_workbook, only_sheet, read_sheets, read_workbook
from unrolled.errors import InputError

Columns = dict[str, list[str]]  # for each setting, the names to try in turn
DELIMITERS = "\t,;"
TITLE = 20  # rows that may stand above the header
_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?")
_OWN = {"text_column": "text", "label_column": "label"}  # as `suggest` names them
_PLAIN = {"text", "label", "id", "comments"}
csv.field_size_limit(1 << 30)


class NoHeader(InputError):
    """Some readers can do without."""


def read_cells(
    path: Path, encoding: str, columns: Columns, notes: Counter[str]
) -> list[tuple[int, list[str], Record]]:
    """Each row's cells in the order of ``columns``, and its record. Only some may lack a label."""
    rows, records = [], with_denials(read_named(path, encoding, columns, notes), notes)
    blank = dict.fromkeys(columns.get("label_column", [])[-1:])
    is_labelled = any(places(list(record), columns) for _, record in records)
    for number, record in records:
        if isinstance(record.get("translation"), dict):  # as Hugging Face nests a pair
            record = {k: v for k, v in record.items() if k != "translation"} | record["translation"]
        if not (found := places(list(record), columns)) and is_labelled:
            found = places(list(record := record | blank), columns)
        if not found:
            raise InputError(path, number, f"should have the keys {_wanted(columns)}")
        cells = list(record.values())
        values = [_single(cells[place]) for place in found]
        if any(isinstance(value, list | dict) for value in values):
            remedy = "Give one value, or for several labels a text use `kind: multilabel`."
            raise InputError(path, number, f"has a list or object for a text or label. {remedy}")
        texts = ["" if value is None else str(value).strip() for value in values]
        rows.append((number, texts, record))
    return rows


def read_named(
    path: Path,
    encoding: str,
    columns: Columns,
    notes: Counter[str],
    names: Sequence[str] = (),
    may_have_none: bool = False,
) -> list[tuple[int, Record]]:
    """JSON's records, or the rows below a header that has ``columns``, by their columns' names.

    Case and spaces around a name are ignored. ``names`` stand for a header that the file lacks.
    What nobody reviewed is left out. ``may_have_none`` says that no labels is an answer too.
    """
    records = reviewed(list(_records(path, encoding, columns, notes, names)), notes, may_have_none)
    wanted, kept = columns.get("label_column", []), []
    for number, record in records:
        column = noted(record, COLUMN)
        if column and len(wanted) == 1 and not places([str(column)], {"": wanted}):
            notes[f"suggestions dropped for naming another `label_column` under {COLUMN}"] += 1
        else:
            kept.append((number, record | _under_wanted_names(record, columns, notes)))
    return kept


def _is_own(keys: list[str], columns: Columns) -> bool:
    """Suggestions, or only a text and a label: either suits a project with any names of columns."""
    found = {key.strip().casefold() for key in keys} - {""}
    has_no_choice = MARK in found or found >= SHEET or {"text", "label"} <= found <= _PLAIN
    return has_no_choice and "text" in found and set(columns) <= set(_OWN)


def _under_wanted_names(record: Record, columns: Columns, notes: Counter[str]) -> Record:
    keys, is_suggested = list(record), noted(record, MARK)
    if not _is_own([*keys, MARK] if is_suggested else [k for k in keys if k != MARK], columns):
        return {}
    found = {
        names[0]: record[keys[own[0]]]
        for key, names in columns.items()
        if not places(keys, {key: names}) and (own := places(keys, {key: [_OWN[key]]}))
    }
    if found and not is_suggested:
        notes["records read by `text` and `label`, for having no other columns"] += 1
    return found


def _records(
    path: Path, encoding: str, columns: Columns, notes: Counter[str], names: Sequence[str]
) -> Iterator[tuple[int, Record]]:
    if not is_workbook(path) and is_json(path, first_lines(path, encoding, TITLE)):
        yield from read_records(path, encoding, notes)
        return
    lines = None if is_workbook(path) else _lines(path, encoding)
    if lines and is_fasttext(lines):
        for number, line in ((n, line) for n, line in enumerate(lines, 1) if line.strip()):
            labels = _FASTTEXT.findall(line)
            mark = {MARK: "doccano"} if UNREVIEWED in labels else {}
            yield number, {"text": _FASTTEXT.sub("", line), "label": labels or None} | mark
        return
    if names:
        with suppress(NoHeader):  # suggestions have a header, even where the project's files don't
            _headed(path, lines, {"": [MARK]}, Counter())
            names = ()
    if names:
        header, rows = list(names), read_grid(path, encoding)
        if (width := len(rows[0][1]) if rows else 1) != len(names):
            raise InputError(path, None, f"has {width} columns. Name as many in `columns`.")
    else:
        header, rows = _headed(path, lines, columns, notes)
    header = [name.strip() for name in header]
    first = {name: header.index(name) for name in header if name}
    for number, cells in rows:
        yield number, {name: cells[place].strip() for name, place in first.items()}


def first_rows(lines: list[str], columns: Columns) -> list[Record]:
    """From the start of a file, for telling what it holds. Faulty rows are passed over."""
    for (number, line), mark in product(enumerate(lines[:TITLE], 1), DELIMITERS):
        if len(header := cells_of(line, mark)) > 1 and places(header, columns):
            below = (text.replace("\r", " ") + "\n" for text in lines[number:])
            rows = csv.reader(below, delimiter=mark)
            names = [name.strip() for name in header]
            whole = (row for row in rows if len(row) == len(names) and any(row))
            return [dict(zip(names, map(str.strip, row), strict=True)) for row in whole]
    return []


def is_fasttext(lines: list[str]) -> bool:
    filled = [line for line in lines[:200] if line.strip()]
    return 2 * sum(bool(_FASTTEXT.search(line)) for line in filled) > len(filled)


def _headed(
    path: Path, lines: list[str] | None, columns: Columns, notes: Counter[str]
) -> tuple[list[str], list[Row]]:
    if lines is None:
        sheets, headed = read_sheets(path), {}
        for name, rows in sheets.items():
            for number, header in reversed(rows[:TITLE]):
                if places(header, columns) or _is_own(header, columns):
                    _note_choices(header, columns, notes)
                    headed[name] = [(number, header), *_filled(rows[number:])]
        if headed:
            notes["sheets left out for lacking the columns"] += len(sheets) - len(headed)
            (_, header), *rows = only_sheet(path, headed)
            return header, rows
    for number, line in enumerate((lines or [])[:TITLE], 1):
        for delimiter in DELIMITERS:
            header = cells_of(line, delimiter)
            if lines and (places(header, columns) or _is_own(header, columns)):
                _note_choices(header, columns, notes)
                return header, _rows(path, lines[number:], number, delimiter, _width(header))
    first = next((line for line in lines or () if line.strip()), "")
    start = f" Its first row is {first[:80]!r}." if len(first) <= 80 and first else ""
    raise NoHeader(path, None, f"has no header row with {_wanted(columns)}{start}")


def read_grid(path: Path, encoding: str) -> list[Row]:
    """The filled rows of a table that need have no header. One column is no table."""
    if is_workbook(path):
        rows = _filled(read_workbook(path))
        width = max((_width(cells) for _, cells in rows), default=0)
    else:
        lines = _lines(path, encoding)
        delimiter, width = layout(lines[:200])
        rows = _rows(path, lines, 0, delimiter, width) if width > 1 else []
    return [(n, [cell.strip() for cell in cells[:width]]) for n, cells in rows] if width > 1 else []


def layout(lines: list[str]) -> tuple[str, int]:
    """The delimiter that gives most lines one number of cells, and that number."""
    found = {("\t", 1): 0.0}
    lines = [line for line in lines if line.strip(DELIMITERS + " ")]
    for delimiter in DELIMITERS if lines else "":
        rows = (cells_of(line, delimiter) for line in lines)
        widths = Counter(_width(row) * (sum(map(bool, row)) > 1) for row in rows)
        width, count = widths.most_common(1)[0]
        if width > 1 and count > len(lines) / 2:
            found[delimiter, width] = count + len(lines) * (delimiter == "\t")
    return max(found, key=found.__getitem__)


def cells_of(line: str, delimiter: str) -> list[str]:
    line = line.replace("\r", " ")
    return next(csv.reader([line], delimiter=delimiter), [])


def places(names: list[str], columns: Columns) -> list[int]:
    """Empty unless every column is there."""
    plain = [name.strip().casefold() for name in names]
    choices = ([name.casefold() for name in wanted] for wanted in columns.values())
    held = [[name for name in wanted if name in plain] for wanted in choices]
    return [plain.index(present[0]) for present in held] if all(held) else []


def _note_choices(header: list[str], columns: Columns, notes: Counter[str]) -> None:
    for key, names in columns.items():
        if len(found := [name for name in names if places(header, {key: [name]})]) > 1:
            notes[f"files read by '{found[0]}' and not '{found[1]}' (`{key}` chooses)"] += 1


def _lines(path: Path, encoding: str) -> list[str]:
    lines = [line for _, line in read_lines(path, encoding)]
    if not any(line.strip() for line in lines):
        raise InputError(path, None, "is empty. Check the file.")
    return ["", *lines[1:]] if lines[0].strip('"')[:-1] == "sep=" else lines  # a hint for Excel


def _wanted(columns: Columns) -> str:
    names = ", and ".join(" or ".join(wanted[:3]) for wanted in columns.values())
    keys = dict.fromkeys(f"`{key.partition('[')[0]}`" for key in columns)
    return f"{names}. Rename them, or set {' and '.join(keys)}."


def _single(value: object) -> object:
    """Annotation tools write a label as a list of one, and spaCy as a score for each class."""
    scores = value if isinstance(value, dict) else {}
    if scores and all(isinstance(score, int | float) for score in scores.values()):
        denied = [f"not {label}" for label in scores] if len(scores) == 1 else []
        value = [label for label, score in scores.items() if score >= 0.5] or denied
    value = next(iter(value), None) if isinstance(value, list) and len(value) < 2 else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _rows(path: Path, lines: list[str], above: int, delimiter: str, width: int) -> list[Row]:
    """Many TSV files quote nothing, so that a quote in them is text and joins no lines."""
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


def _width(cells: list[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _filled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if "".join(row[1]).strip()]


def _fits(cells: list[str], width: int) -> bool:
    return len(cells) >= width and not "".join(cells[width:]).strip()


# As the headings of columns: codes on both sides, or a name on either.
LANGUAGE_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2})?|eng|deu|fra|spa|source|target", re.IGNORECASE)
LANGUAGE = re.compile(
    r"(english|german|french|spanish|italian|portuguese|dutch|russian|arabic|hindi|chinese|japanese)"
    r"([ _](text|words?|sentences?)\S*)?",
    re.IGNORECASE,
)


def is_language(heading: str) -> bool:
    return heading.lower() != "id" and bool(
        LANGUAGE_CODE.fullmatch(heading) or LANGUAGE.fullmatch(heading)
    )


PAIR_NAMES = {
    "languages[0]": ["source", "src"],
    "languages[1]": ["target", "tgt", "trg", "translation"],
}


def write_csv(
    path: Path, columns: list[str], rows: Iterable[Mapping[str, object]], encoding: str = "utf-8"
) -> None:
    """Text stays text when a spreadsheet opens it."""
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA) else value
