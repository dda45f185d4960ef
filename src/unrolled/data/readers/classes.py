"""Texts, and pairs of texts, that have one label each."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

from unrolled.data.examples import Classified, Inference
from unrolled.data.readers.records import TEXT_KEYS
from unrolled.data.readers.table import NoHeader, read_grid, read_table
from unrolled.data.readers.trees import read_trees
from unrolled.data.tokenizer import unit_of, words
from unrolled.settings.data import ClassifiedData, InferenceData, TableData

Example = TypeVar("Example", Classified, Inference)
NAMES = {
    "text_column": TEXT_KEYS,
    "premise_column": ["premise", "sentence1", "sentence_A"],
    "hypothesis_column": ["hypothesis", "sentence2", "sentence_B"],
    "label_column": [
        *("label", "gold_label", "entailment_judgment", "class", "category", "sentiment"),
        *("labels", "cats", "intent", "polarity", "target"),
    ],
}


def read_classified(path: Path, settings: ClassifiedData, notes: Counter[str]) -> list[Classified]:
    if settings.format == "trees":
        texts = read_trees(path, settings.encoding)
        for text in texts:
            labels = (settings.relabel.get(span.label, span.label) for span in text.phrases)
            renamed = zip(text.phrases, labels, strict=True)
            text.phrases = [span._replace(label=label) for span, label in renamed if label]
    else:
        try:
            rows = _cells(path, settings, notes, "text_column", "label_column")
        except NoHeader:
            named = settings.text_column or settings.label_column
            grid = [] if named else [cells for _, cells in read_grid(path, settings.encoding)]
            if (column := label_column(grid)) is None:
                raise
            rows = [[cells[1 - column], cells[column]] for cells in grid]
            if " " not in rows[0][0] and all(label != rows[0][1] for _, label in rows[1:]):
                notes[f"first rows taken for a header: {', '.join(rows.pop(0))}"] += 1
        unit = unit_of(settings.language)
        texts = [Classified(words(text, unit), label) for text, label in rows]
    return _usable(texts, settings.relabel, notes)


def read_inferences(path: Path, settings: InferenceData, notes: Counter[str]) -> list[Inference]:
    rows = _cells(path, settings, notes, "premise_column", "hypothesis_column", "label_column")
    unit = unit_of(settings.language)
    pairs = [Inference(words(a, unit), words(b, unit), label) for a, b, label in rows]
    return _usable(pairs, {"-": None} | settings.relabel, notes)  # SNLI's mark for no agreement


def label_column(rows: list[list[str]]) -> int | None:
    """Of two columns with no header: the one with few values."""
    if not rows or any(len(cells) != 2 for cells in rows):
        return None
    counts = [Counter(column) for column in zip(*rows[len(rows) > 4 :], strict=True)]
    few = [i for i, own in enumerate(counts) if 2 * len(own) <= len(counts[1 - i])]
    return few[0] if few else None


def _cells(path: Path, settings: TableData, notes: Counter[str], *keys: str) -> list[list[str]]:
    columns = {key: [name] if (name := getattr(settings, key)) else NAMES[key] for key in keys}
    return [cells for _, cells in read_table(path, settings.encoding, columns, notes)]


def _usable(
    examples: list[Example], relabel: dict[str, str | None], notes: Counter[str]
) -> list[Example]:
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
