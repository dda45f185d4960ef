"""Tables and JSON with any number of labels a text."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Categorised
from unrolled.data.formats import Format
from unrolled.data.readers.classes import NAMES
from unrolled.data.readers.label_names import plain, renamed
from unrolled.data.readers.records import text_of
from unrolled.data.readers.reviewed import DENIED, PARTIAL, Record, document_of, is_answered
from unrolled.data.readers.spans import decoded, marked_as, with_lists
from unrolled.data.readers.table import places, read_named
from unrolled.data.tokenizer import unit_of, words
from unrolled.errors import InputError
from unrolled.tasks.multilabel.spec import CategorisedData

_YES, _NO = {"1", "1.0", "true", "yes", "x"}, {"0", "false", "no"}
_JOINING_HASH = r"(?<=[^\s|;,])#(?=[^\s#|;,])|\s#\s"  # as doccano joins labels; not that of C#
_BEFORE_HASHTAG = r"[\s|;,]*#"
_LABELS = [*NAMES["label_column"], "tags", "categories", "topics", "emotions"]
_NO_LABELS = {"id", "index", "annotator", "annotation_id", "unnamed: 0"}


def _has_a_column_a_label(head: Head) -> bool:
    records = head.records
    keys = list(records[0]) if records else []
    text, label = (places(keys, {key: NAMES[key]}) for key in ("text_column", "label_column"))
    marked = _marked_columns(records)
    used = [key for key in marked if any(str(r.get(key)).lower() in _YES for r in records)]
    return bool(text) and not label and len(used) > 1 and not marked_as(with_lists(records))


def _read(path: Path, dataset: Dataset[CategorisedData], notes: Counter[str]) -> list[Categorised]:
    settings = dataset.settings
    names = [settings.text_column] if settings.text_column else NAMES["text_column"]
    wanted = {"text_column": names}
    if settings.label_column:
        wanted["label_column"] = [settings.label_column]
    rows = read_named(path, settings.encoding, wanted, notes, settings.columns, may_have_none=True)
    records = _gathered(rows)
    texts = [text_of(path, number, one, settings.text_column) for number, one in records]
    cells, examples = _cells(path, records, settings, notes), []
    joined = [c for c in cells if c and isinstance(c, str) and not c.startswith(("[", "{"))]
    separator = re.escape(settings.separator) if settings.separator else _separator(joined)
    for (number, record), text, cell in zip(records, texts, cells, strict=True):
        if cell is None and not is_answered(record):
            notes["texts dropped for not being labelled (for no labels, write [] or 0)"] += 1
            continue
        try:
            given = labels_in(cell, separator)
        except (ValueError, TypeError):
            problem = f'has {str(cell)[:80]!r} for its labels. Write a list, as in ["a", "b"].'
            raise InputError(path, number, problem) from None
        document = document_of(record, settings.group_column)
        labels = {renamed(label, settings.relabel, bool(document)) for label in given}
        if found := words(text, unit_of(settings.language)):
            examples.append(Categorised(found, sorted(filter(None, labels)), document))
            dataset.copies.note(path, record, text, examples[-1].labels, examples[-1:])
        notes["examples dropped for an empty text"] += not found
    return examples


def _gathered(records: list[tuple[int, Record]]) -> list[tuple[int, Record]]:
    """Prodigy's answers of yes or no give a text the labels that were accepted."""
    found: dict[object, tuple[int, Record]] = {}
    for index, (number, one) in enumerate(records):
        if one.get(PARTIAL) and "spans" not in one:
            key = (str(one.get("text")), one.get("_session_id"))
            _, first = found.setdefault(key, (number, one | {"label": []}))
            first["label"] += [] if DENIED in one else [one["label"]]
        else:
            found[index] = number, one
    return list(found.values())


def labels_in(cell: object, separator: str | None) -> list[str]:
    """From a list, from a score for each label, or from text by the pattern ``separator``."""
    if isinstance(cell := decoded(cell), str) and cell.startswith(("[", "{")):
        raise ValueError
    if isinstance(cell, dict):  # Label Studio's choices, or spaCy's scores
        cell = cell["choices"] if "choices" in cell else [k for k, v in cell.items() if v >= 0.5]
    elif isinstance(cell, str) and separator:
        cell = re.split(separator, cell)
    labels = cell if isinstance(cell, list) else [cell]
    if any(isinstance(label, list | dict) for label in labels):
        raise ValueError
    named = (str(label).strip() for label in labels if label is not None and label == label)
    return list(filter(None, named))


def _separator(cells: list[str]) -> str | None:
    """A pattern. Labels can have a `#` in them, so that one has to give the fewest labels."""

    def count(pattern: str) -> int:
        return len({label for cell in cells for label in labels_in(cell, pattern)})

    inner = [cell[1:-1] for cell in cells]
    found = [re.escape(mark) for mark in "|;," if any(mark in cell for cell in inner)][:1]
    if all(cell.startswith("#") for cell in cells):
        return _BEFORE_HASHTAG if any("#" in cell for cell in inner) else next(iter(found), None)
    if any(re.search(_JOINING_HASH, cell) for cell in cells):
        found.insert(0, _JOINING_HASH)
    return min(found, key=count, default=None)


def _marked_columns(records: list[Record]) -> list[str]:
    """Those that say yes or no to a label, though a few of their cells may say something else."""
    found = []
    for key in _other_keys(records):
        filled = [mark for record in records if (mark := _mark(record, key))]
        strays = [mark for mark in filled if mark not in _YES | _NO]
        numbers = {mark for mark in strays if mark.replace(".", "", 1).isdecimal()}
        is_count = len(numbers) > 1 or (len(numbers) == 1 and len(strays) > 1 + len(filled) / 20)
        if filled and len(strays) <= len(filled) / 2 and not is_count:
            found.append(key)
    return found


def _other_keys(records: list[Record]) -> list[str]:
    keys = dict.fromkeys(key for record in records for key in record)
    return [key for key in keys if key.lower() not in _NO_LABELS and key[:1] != "_"]


def _mark(record: Record, key: str) -> str:
    value = record.get(key)
    return "" if value is None or value != value else plain(str(value).strip().lower())


def _cells(
    path: Path, numbered: list[tuple[int, Record]], settings: CategorisedData, notes: Counter[str]
) -> Sequence[object]:
    """None for a text that is not labelled, which is not a text with no labels."""
    records, column = [record for _, record in numbered], settings.label_column
    keys = list(dict.fromkeys(key for record in records for key in record))
    if found := places(keys, {"": [column] if column else _LABELS}):
        return [record.get(keys[found[0]]) for record in records]
    if not column and len(marked := _marked_columns(records)) > 1:
        texts = [settings.text_column] if settings.text_column else NAMES["text_column"]
        for key in _other_keys(records):
            if key not in marked and not places([key], {"": texts}):
                notes[f"columns left out for not holding 0 and 1 ({key})"] += 1
        return _ticked(path, numbered, marked)
    if not records or (not column and all("spans" in record for record in records)):
        return [[] for _ in records]  # Label Studio's, with nothing chosen
    names = ", ".join(keys)
    remedy = f"Set `label_column` to one of {names}, or give each label a column of 0 and 1."
    raise InputError(path, None, f"has no labels under '{column or 'labels'}'. {remedy}")


def _ticked(
    path: Path, records: list[tuple[int, Record]], marked: list[str]
) -> list[list[str] | None]:
    """Where a no is written out, a row that is all blank has not been labelled yet."""
    rows = [[_mark(record, key) for key in marked] for _, record in records]
    for (number, record), marks in zip(records, rows, strict=True):
        for key, mark in zip(marked, marks, strict=True):
            if mark and mark not in _YES | _NO:
                remedy = "Write 0 or 1, or remove the column if it is not a label."
                problem = f"has {str(record[key])[:40]!r} under '{key}'. {remedy}"
                raise InputError(path, number, problem)
    blank_is_no = all(_NO.isdisjoint(marks) for marks in rows)
    return [
        [key for key, mark in zip(marked, marks, strict=True) if mark in _YES]
        if any(marks) or blank_is_no
        else None
        for marks in rows
    ]


TABLE = Format(_read, signature=_has_a_column_a_label)
FASTTEXT = Format(_read, test=lambda head: head.fasttext)
