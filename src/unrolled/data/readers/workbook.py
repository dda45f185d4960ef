"""The cells of an xlsx file, as text."""

import re
import warnings
from datetime import datetime, time
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from unrolled.data import limits
from unrolled.data.readers.lines import DOCUMENT
from unrolled.errors import InputError

Row = tuple[int, list[str]]  # the line where it starts, and its cells


def is_workbook(path: Path) -> bool:
    """Or any other zip file, unless it is a document, which the reader of lines names."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return start.startswith(b"PK\x03\x04") and not re.match(DOCUMENT, start, re.DOTALL)


def read_workbook(path: Path) -> list[Row]:
    return only_sheet(path, read_sheets(path))


def only_sheet(path: Path, sheets: dict[str, list[Row]]) -> list[Row]:
    if len(sheets) != 1:
        problem = f"has {len(sheets)} sheets that could hold the data ({', '.join(sheets)})."
        raise InputError(path, None, f"{problem} Save each sheet that you need as a file.")
    return next(iter(sheets.values()))


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """Those that hold anything. Every row of a sheet is as wide as its widest."""
    from openpyxl import load_workbook  # few files need it

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            unpacked = sum(member.file_size for member in ZipFile(file).filelist)
            _within(path, unpacked, limits.WORKBOOK, "bytes")
            book = load_workbook(file, data_only=True)
            _within(path, sum(s.max_row * s.max_column for s in book), limits.SHEET, "cells")
            sheets = {sheet.title: list(sheet.values) for sheet in book}
            written = {sheet.title: list(sheet.iter_rows()) for sheet in load_workbook(file)}
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        problem = f"is a zip file but no xlsx workbook ({error}). Unpack it, or save it as CSV."
        raise InputError(path, None, problem) from error
    found: dict[str, list[Row]] = {name: [] for name in sheets}
    for name, rows in sheets.items():
        for number, (values, cells) in enumerate(zip(rows, written[name], strict=True), 1):
            formulas = (cell.value if cell.data_type == "f" else None for cell in cells)
            found[name].append((number, list(map(_text, values, formulas))))
    return {name: rows for name, rows in found.items() if any(any(cells) for _, cells in rows)}


def _within(path: Path, size: int, most: int, unit: str) -> None:
    if size > most:
        problem = f"unpacks to {size:,} {unit}, and the limit is {most:,}."
        remedy = "Delete any stray far-off cells, or save it as CSV."
        raise InputError(path, None, f"{problem} {remedy}")


def _text(value: object, formula: object) -> str:
    """A spreadsheet takes a text such as ``=)`` for a formula. With no result, it is that text."""
    if formula is not None and (value is None or str(value).startswith("#")):
        value = formula
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
