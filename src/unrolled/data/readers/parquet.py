"""The rows of a Parquet file. Hugging Face stores labels as numbers, with their names apart."""

import json
from collections.abc import Iterator
from pathlib import Path

from unrolled.errors import InputError


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(5)
    return start[:4] == b"PAR1" and start[4:] < b" "


def read_parquet(path: Path) -> Iterator[tuple[int, object]]:
    """Each row with its number, from 1."""
    from pyarrow import ArrowException, parquet  # few files need it

    try:
        with parquet.ParquetFile(path) as file:
            about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = about.get("info", {}).get("features", {})
            rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
            yield from enumerate((_named(row, features) for row in rows), 1)
    except (ArrowException, OSError, ValueError) as error:
        problem = f"is Parquet, but cannot be read ({error}). Get a fresh copy."
        raise InputError(path, None, problem) from error


def _named(value: object, feature: object) -> object:
    """A number with no name, such as the -1 of a row with no label, stays as it is."""
    if isinstance(feature, list):
        feature = feature[0]
    if not isinstance(feature, dict) or feature.get("_type") == "Value":
        return value
    if feature.get("_type") == "ClassLabel" and type(value) is int:
        return feature["names"][value] if 0 <= value < len(feature["names"]) else value
    if "_type" in feature and "feature" in feature:
        return _named(value, feature["feature"])
    if isinstance(value, list):
        return [_named(one, feature) for one in value]
    if isinstance(value, dict):
        return {key: _named(one, feature.get(key)) for key, one in value.items()}
    return value
