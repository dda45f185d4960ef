"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from unrolled.data.readers.reviewed import FORMULA


def write_csv(
    path: Path, columns: list[str], rows: Iterable[Mapping[str, object]], encoding: str = "utf-8"
) -> None:
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA) else value
