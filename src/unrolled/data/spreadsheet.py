"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from unrolled.data.readers.reviewed import FORMULA


def write_csv(
    path: Path, columns: list[str], rows: Iterable[dict[str, Any]], encoding: str = "utf-8"
) -> None:
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA) else value
