"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import sys
from collections import Counter
from pathlib import Path

from unrolled.data.dataset import SPLITS, open_dataset
from unrolled.data.splits import few_of_each
from unrolled.data.task_data import SPARE
from unrolled.data.task_files import Splits
from unrolled.job import Job
from unrolled.kinds import task_kind
from unrolled.settings.data import TaskSource
from unrolled.storage import write_json, write_jsonl


def prepare_task(job: Job, raw: Path, kind: str, settings: TaskSource) -> None:
    """The first fold goes in the output folder, and any later ones in folders below it."""
    shared = Counter[str]()
    with open_dataset(raw, settings) as dataset:
        folds = task_kind(kind).folds(dataset, shared)
        for index, (fold, splits) in enumerate(folds.items()):
            folder, notes = job.output / f"fold{fold}" if index else job.output, shared.copy()
            folder.mkdir(exist_ok=True)
            if count := getattr(dataset.settings, "per_class", None):
                splits, rest = few_of_each(splits, count)
                write_jsonl(folder / SPARE, (example.sentences for example in rest))
                notes[f"training examples left unlabelled, to keep {count} a class"] = len(rest)
            task_kind(kind).prepare(dataset, splits, notes, folder)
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


def _write_splits(splits: Splits, notes: Counter[str], folder: Path) -> None:
    seen = {example.text for example in splits["train"]}
    for split in SPLITS:
        write_jsonl(folder / f"{split}.jsonl", map(vars, splits[split]))
        if split != "train":
            repeats = sum(example.text in seen for example in splits[split])
            notes[f"{split} sentences that are also in train"] = repeats
