"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.dataset import SPLITS, Dataset, open_dataset
from unrolled.data.pairs import drop_repeats, learn_subwords
from unrolled.data.readers.mpqa import FOLDS
from unrolled.data.splits import complete_splits, fold_splits
from unrolled.data.task_files import Splits, read_splits
from unrolled.errors import InputError, UserError
from unrolled.job import Job
from unrolled.settings.data import TaskSource
from unrolled.storage import write_json, write_jsonl

_LABELLED = {"tagging": "spans of type", "roles": "spans of type", "labelling": "words labelled"}
_LABELLED |= {"classification": "texts labelled", "entailment": "pairs labelled"}


def prepare_task(job: Job, raw: Path, kind: str, settings: TaskSource) -> None:
    """The first fold goes in the output folder, and any later ones in folders below it."""
    shared = Counter[str]()
    with open_dataset(raw, settings) as opened:
        dataset: Dataset[Any] = opened
        folds = _folds(dataset, kind, shared)
        for index, (fold, splits) in enumerate(folds.items()):
            folder, notes = job.output / f"fold{fold}" if index else job.output, shared.copy()
            folder.mkdir(exist_ok=True)
            if kind == "translation":
                learn_subwords(dataset, splits, notes, folder)
            elif kind in _LABELLED:
                _check_labels(dataset, kind, splits, notes)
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
        return {fold: complete_splits(read_splits(dataset, kind, notes, fold)) for fold in standard}
    splits = read_splits(dataset, kind, notes)
    if kind == "translation":
        drop_repeats(dataset, splits, notes)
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


def _check_labels(dataset: Dataset[Any], kind: str, splits: Splits, notes: Counter[str]) -> None:
    known = {label for example in splits["train"] for label in example.labels}
    if not known:
        remedy = (
            "Check `tag_column`, and see `unrolled inspect`."
            if kind == "tagging"
            else "Check its columns."
        )
        raise InputError(dataset.folder, None, f"the training data has no spans. {remedy}")
    for split in ("dev", "test"):
        for label in (label for example in splits[split] for label in example.labels):
            if label not in known:
                notes[f"{split} {_LABELLED[kind]} {label}, which train lacks"] += 1
