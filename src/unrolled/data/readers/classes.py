"""Tables that have one label a row."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unrolled.data.readers.records import TEXT_KEYS
from unrolled.data.readers.table import read_table
from unrolled.settings.data import TableData

NAMES = {
    "text_column": TEXT_KEYS,
    "premise_column": ["premise", "sentence1", "sentence_A"],
    "hypothesis_column": ["hypothesis", "sentence2", "sentence_B"],
    "label_column": [
        *("label", "gold_label", "entailment_judgment", "class", "category", "sentiment"),
        *("labels", "cats", "intent", "polarity", "target"),
    ],
}


def label_column(rows: list[list[str]]) -> int | None:
    """Of two columns with no header: the one with few values."""
    if not rows or any(len(cells) != 2 for cells in rows):
        return None
    counts = [Counter(column) for column in zip(*rows[len(rows) > 4 :], strict=True)]
    few = [i for i, own in enumerate(counts) if 2 * len(own) <= len(counts[1 - i])]
    return few[0] if few else None


def named_cells(
    path: Path, settings: TableData, notes: Counter[str], *keys: str, optional: Sequence[str] = ()
) -> list[list[str]]:
    columns = {key: [name] if (name := getattr(settings, key)) else NAMES[key] for key in keys}
    return [cells for _, cells in read_table(path, settings.encoding, columns, notes, optional)]


def relabelled(
    examples: list[Any], relabel: dict[str, str | None], notes: Counter[str]
) -> list[Any]:
    kept = []
    for example in examples:
        if not (example.label and all(example.sentences)):
            notes["examples dropped for an empty text or label"] += 1
        elif label := relabel.get(example.label, example.label):
            example.label = label
            kept.append(example)
        else:
            notes[f"examples dropped for the label {example.label}"] += 1
    return kept
