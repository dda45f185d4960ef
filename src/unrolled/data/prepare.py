"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.dataset import SPLITS, Dataset, open_dataset
from unrolled.data.examples import Labelled, Sentence
from unrolled.data.pairs import learn_subwords, read_pairs
from unrolled.data.readers.conll import read_conll, read_conll_labels
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.mpqa import FOLDS, read_mpqa
from unrolled.data.readers.opinions import read_opinions
from unrolled.data.readers.standoff import read_standoff
from unrolled.data.splits import complete_splits, fold_splits
from unrolled.errors import InputError, UserError
from unrolled.job import Job
from unrolled.settings.data import LabelledData, ParallelData, TaggedData
from unrolled.storage import write_json, write_jsonl

Splits = dict[str, list[Any]]
_KINDS = {TaggedData: "tagging", LabelledData: "labelling", ParallelData: "translation"}


def prepare_task(job: Job, raw: Path, settings: TaggedData | LabelledData | ParallelData) -> None:
    """The first fold goes in the output folder, and any later ones in folders below it."""
    kind, shared = _KINDS[type(settings)], Counter[str]()
    with open_dataset(raw, settings) as opened:
        dataset: Dataset[Any] = opened
        folds = _folds(dataset, kind, shared)
        for index, (fold, splits) in enumerate(folds.items()):
            folder, notes = job.output / f"fold{fold}" if index else job.output, shared.copy()
            folder.mkdir(exist_ok=True)
            if kind == "translation":
                learn_subwords(dataset, splits, notes, folder)
            else:
                _check_labels(dataset, splits, notes)
            _write_splits(splits, notes, folder)
            warnings = {note: count for note, count in notes.items() if count}
            for note, count in warnings.items() if not index else ():
                print(f"warning: {settings.source}: {note}: {count}", file=sys.stderr)
            about = {
                "kind": kind,
                "dataset": settings.source,
                "fold": fold,
                "folds": list(folds) if len(folds) > 1 and not index else [],
                "labelled_by_model": dataset.labelled_by_model,
                "examples": {split: len(splits[split]) for split in SPLITS},
                "warnings": warnings,
            }
            write_json(folder / "data.json", about)


def _folds(dataset: Dataset[Any], kind: str, notes: Counter[str]) -> dict[int | None, Splits]:
    settings = dataset.settings
    if settings.format == "mpqa":
        standard = range(settings.fold, settings.fold + (settings.folds or 1))
        if standard.stop > FOLDS:
            raise UserError(
                f"MPQA has {FOLDS} folds. Lower `folds`, or `fold`, which is the first."
            )
        return {fold: complete_splits(_tagged(dataset, notes, fold)) for fold in standard}
    splits: Splits
    if kind == "tagging":
        splits = _tagged(dataset, notes)
    elif kind == "labelling":
        read = read_conllu if settings.format == "conllu" else read_conll_labels
        splits = {s: [x for path in dataset.files(s) for x in read(path, settings)] for s in SPLITS}
    else:
        splits = read_pairs(dataset, notes)
    if not settings.folds:
        return {None: complete_splits(splits)}
    notes["test sentences that the folds leave unused"] = len(splits["test"])
    return dict(enumerate(fold_splits(splits, settings.folds)))


def _write_splits(splits: Splits, notes: Counter[str], folder: Path) -> None:
    seen = {example.text for example in splits["train"]}
    for split in SPLITS:
        write_jsonl(folder / f"{split}.jsonl", map(vars, splits[split]))
        if split != "train":
            repeats = sum(example.text in seen for example in splits[split])
            notes[f"{split} sentences that are also in train"] = repeats


def _tagged(dataset: Dataset[TaggedData], notes: Counter[str], fold: int = 0) -> Splits:
    settings = dataset.settings
    splits: Splits = {split: [] for split in SPLITS}
    for split in SPLITS:
        for path in dataset.files(split):
            if settings.format == "conll":
                found = {split: read_conll(path, settings)}
            elif settings.format == "opinions":
                found = {split: read_opinions(path, settings.encoding, notes)}
            elif settings.format == "mpqa":
                found = read_mpqa(path, settings.layer, fold)
            else:
                found = read_standoff(path, notes)
            for own_split, sentences in found.items():
                splits[own_split if split == "train" else split] += sentences
    return splits


def _check_labels(dataset: Dataset[Any], splits: Splits, notes: Counter[str]) -> None:
    def labels(example: Sentence | Labelled) -> list[str]:
        return example.labels if isinstance(example, Labelled) else [s.label for s in example.spans]

    known = {label for example in splits["train"] for label in labels(example)}
    if not known:
        raise InputError(
            dataset.folder, None, "the training data has no spans. Check `tag_column`."
        )
    what = "words labelled" if isinstance(splits["train"][0], Labelled) else "spans of type"
    for split in ("dev", "test"):
        for label in (label for example in splits[split] for label in labels(example)):
            if label not in known:
                notes[f"{split} {what} {label}, which train lacks"] += 1
