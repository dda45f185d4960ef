"""The cells of an xlsx file, as text."""

import warnings
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from unrolled.errors import InputError

Row = tuple[int, list[str]]  # the line where it starts, and its cells


def is_workbook(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def read_workbook(path: Path) -> list[Row]:
    """The one sheet that holds anything. Every row is as wide as the widest."""
    from openpyxl import load_workbook  # few files need it

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {
                sheet.title: list(sheet.values) for sheet in load_workbook(file, data_only=True)
            }
            written = {sheet.title: list(sheet.iter_rows()) for sheet in load_workbook(file)}
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        problem = f"is a zip file but no xlsx workbook ({error}). Unpack it, or save it as CSV."
        raise InputError(path, None, problem) from error
    filled = [name for name, rows in sheets.items() if any(c is not None for r in rows for c in r)]
    if len(filled) != 1:
        problem = f"has {len(filled)} sheets with cells ({', '.join(filled)})."
        raise InputError(path, None, f"{problem} Save each sheet that you need as a file.")
    rows = zip(sheets[filled[0]], written[filled[0]], strict=True)
    return [
        (number, [_text(value, cell) for value, cell in zip(*row, strict=True)])
        for number, row in enumerate(rows, 1)
    ]


def _text(value: Any, cell: Any) -> str:
    """A spreadsheet takes a text such as ``=)`` for a formula. With no result, it is that text."""
    if cell.data_type == "f" and (value is None or str(value).startswith("#")):
        value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
