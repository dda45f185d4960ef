"""Texts, and pairs of texts, that have one label each."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

from unrolled.data.examples import Classified, Inference
from unrolled.data.readers.table import read_table
from unrolled.data.readers.trees import read_trees
from unrolled.data.tokenizer import words
from unrolled.settings.data import ClassifiedData, InferenceData, TableData

Example = TypeVar("Example", Classified, Inference)
_NAMES = {
    "text_column": ["text", "sentence", "review"],
    "premise_column": ["premise", "sentence1", "sentence_A"],
    "hypothesis_column": ["hypothesis", "sentence2", "sentence_B"],
    "label_column": [
        "label",
        "gold_label",
        "entailment_judgment",
        "class",
        "category",
        "sentiment",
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
        rows = _cells(path, settings, "text_column", "label_column")
        texts = [Classified(words(text), label) for text, label in rows]
    return _usable(texts, settings.relabel, notes)


def read_inferences(path: Path, settings: InferenceData, notes: Counter[str]) -> list[Inference]:
    rows = _cells(path, settings, "premise_column", "hypothesis_column", "label_column")
    pairs = [Inference(words(first), words(second), label) for first, second, label in rows]
    return _usable(pairs, {"-": None} | settings.relabel, notes)  # SNLI's mark for no agreement


def _cells(path: Path, settings: TableData, *keys: str) -> list[list[str]]:
    columns = {key: [name] if (name := getattr(settings, key)) else _NAMES[key] for key in keys}
    return [cells for _, cells in read_table(path, settings.encoding, columns)]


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
