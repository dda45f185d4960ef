"""Tables and JSON with any number of labels a text."""

from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.dataset import Dataset
from unrolled.data.examples import Categorised
from unrolled.data.readers.cells import decoded
from unrolled.data.readers.classes import NAMES
from unrolled.data.readers.records import Record, text_of
from unrolled.data.readers.reviewed import document_of
from unrolled.data.readers.table import places, read_named
from unrolled.data.readers.wrapping import DENIED, PARTIAL
from unrolled.data.tokenizer import unit_of, words
from unrolled.errors import InputError

SEPARATORS = "#|;,"  # the first that a file has is its own
YES, NO = {"1", "1.0", "true"}, {"0", "0.0", "false", ""}
_LABELS = [*NAMES["label_column"], "tags", "categories", "topics", "emotions"]
_NO_LABELS = {"id", "index", "annotator", "annotation_id", "unnamed: 0"}


def read_categorised(path: Path, dataset: Dataset[Any], notes: Counter[str]) -> list[Categorised]:
    settings = dataset.settings
    wanted = {
        "text_column": [settings.text_column] if settings.text_column else NAMES["text_column"]
    }
    records = list(read_named(path, settings.encoding, wanted, notes, settings.columns))
    records = _gathered(records)
    texts = [text_of(path, number, one, settings.text_column) for number, one in records]
    cells = _cells(path, [record for _, record in records], settings.label_column)
    plain = [cell for cell in cells if isinstance(cell, str) and not cell.startswith(("[", "{"))]
    used = (own for own in SEPARATORS if any(own in cell[1:-1] for cell in plain))
    separator, examples = settings.separator or next(used, None), []
    for (number, record), text, cell in zip(records, texts, cells, strict=True):
        try:
            labels = [settings.relabel.get(label, label) for label in labels_in(cell, separator)]
        except (ValueError, TypeError):
            problem = f'has {str(cell)[:80]!r} for its labels. Write a list, as in ["a", "b"].'
            raise InputError(path, number, problem) from None
        if found := words(text, unit_of(settings.language)):
            examples.append(
                Categorised(found, sorted(set(filter(None, labels))), document_of(record))
            )
            dataset.copies.note(path, record, text, examples[-1].labels, examples[-1:])
        notes["examples dropped for an empty text"] += not found
    return examples


def _gathered(records: list[tuple[int, Record]]) -> list[tuple[int, Record]]:
    """Prodigy's answers of yes or no give a text the labels that were accepted."""
    found: dict[Any, tuple[int, Record]] = {}
    for index, (number, one) in enumerate(records):
        if one.get(PARTIAL) and "spans" not in one:
            key = (str(one.get("text")), one.get("_session_id"))
            _, first = found.setdefault(key, (number, one | {"label": []}))
            first["label"] += [one["label"]] * (DENIED not in one)
        else:
            found[index] = number, one
    return list(found.values())


def labels_in(cell: Any, separator: str | None) -> list[str]:
    """From a list, from a score for each label, or from text."""
    if isinstance(cell := decoded(cell), str) and cell.startswith(("[", "{")):
        raise ValueError
    if isinstance(cell, dict):  # Label Studio's choices, or spaCy's scores
        cell = cell["choices"] if "choices" in cell else [k for k, v in cell.items() if v >= 0.5]
    elif isinstance(cell, str) and separator:
        cell = cell.split(separator)
    labels = cell if isinstance(cell, list) else [cell]
    if any(isinstance(label, list | dict) for label in labels):
        raise ValueError
    named = (str(label).strip() for label in labels if label is not None and label == label)
    return list(filter(None, named))


def marked_columns(records: list[Record]) -> list[str]:
    """Those that say yes or no to a label."""
    return [
        key
        for key in (records[0] if records else ())
        if key.lower() not in _NO_LABELS
        and key[:1] != "_"
        and {""} != (values := {str(one.get(key, "")).strip().lower() for one in records})
        and values <= YES | NO
    ]


def _cells(path: Path, records: list[Record], column: str | None) -> list[Any]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if found := places(keys, {"": [column] if column else _LABELS}):
        return [record.get(keys[found[0]]) for record in records]
    if not column and len(marked := marked_columns(records)) > 1:
        return [[k for k in marked if str(one.get(k)).lower() in YES] for one in records]
    if not records or (not column and all("spans" in record for record in records)):
        return [[] for _ in records]  # Label Studio's, with nothing chosen
    remedy = (
        f"Set `label_column` to one of {', '.join(keys)}, or give each label a column of 0 and 1."
    )
    raise InputError(path, None, f"has no labels under '{column or 'labels'}'. {remedy}")
