"""Tables that have one label a row."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from unrolled.data.dataset import Dataset
from unrolled.data.examples import OneLabel, is_suggested
from unrolled.data.readers.label_names import plain, renamed
from unrolled.data.readers.parquet import is_parquet
from unrolled.data.readers.records import TEXT_KEYS, refuse_upload
from unrolled.data.readers.reviewed import MARK, document_of, noted
from unrolled.data.readers.table import read_cells
from unrolled.data.tokenizer import unit_of, words
from unrolled.settings.data import TableData

C = TypeVar("C", bound=OneLabel)
S = TypeVar("S", bound=TableData)
_UNLABELLED = "examples dropped for the label -1, which means none (or name it in `relabel`)"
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


def read_classes(
    path: Path, dataset: Dataset[S], notes: Counter[str], example: Callable[..., C], *keys: str
) -> list[C]:
    """``keys`` are the settings that name the columns of its texts."""
    settings, examples, keys = dataset.settings, [], (*keys, "label_column")
    columns = {key: [name] if (name := getattr(settings, key)) else NAMES[key] for key in keys}
    rows, unit = read_cells(path, settings.encoding, columns, notes), unit_of(settings.language)
    counts = Counter(plain(cells[-1]) for _, cells, _ in rows)
    is_named = is_parquet(path) and not any(label.isdecimal() for label in counts)
    unlabelled = "-1" not in map(plain, settings.relabel) and _is_no_label(counts, is_named)
    for number, (*texts, label), record in rows:
        refuse_upload(path, number, texts[0])
        if plain(label) == "-1" and unlabelled and not noted(record, MARK):
            notes[_UNLABELLED] += 1
            continue
        document = document_of(record, settings.group_column)
        examples.append(one := example(*(words(t, unit) for t in texts), label, document=document))
        if label:
            dataset.copies.note(path, record, one.text, [label], [one])
    return examples


def _is_no_label(counts: Counter[str], is_named: bool) -> bool:
    """Hugging Face numbers classes from 0. But -1 is also a common name for `negative`."""
    others = set(counts) - {"-1"}
    is_rare = counts["-1"] < 0.1 * counts.total()
    return (
        not others
        or is_named
        or (all(map(str.isdecimal, others)) and "0" in others and (is_rare or "2" in others))
    )


def relabelled(examples: list[C], relabel: dict[str, str | None], notes: Counter[str]) -> list[C]:
    kept = []
    for example in examples:
        if not (example.label and all(example.sentences)):
            notes["examples dropped for an empty text or label"] += 1
        elif label := renamed(example.label, relabel, is_suggested(example)):
            example.label = label
            kept.append(example)
        else:
            notes[f"examples dropped for the label {example.label}"] += 1
    return kept
