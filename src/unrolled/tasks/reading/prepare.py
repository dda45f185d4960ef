"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from unrolled.data.dataset import SPLITS, open_dataset
from unrolled.data.same_text import key_of
from unrolled.data.splits import SplitAssignments, few_labels
from unrolled.data.task_files import Splits
from unrolled.data.tokenize_corpus import HELD_OUT_TEXTS
from unrolled.declaration import Job
from unrolled.settings.data import TaskSource
from unrolled.storage import write_json, write_jsonl
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.last_check import last_check
from unrolled.tasks.task_data import SPARE, TaskData


def prepare_task(
    job: Job, raw: Path, kind: str, settings: TaskSource, assignments_file: Path | None = None
) -> None:
    """The output folder has all the labels or the first fold, and other folds are below it."""
    shared, assignments = Counter[str](), SplitAssignments()
    with open_dataset(raw, settings) as dataset:
        if assignments_file and not dataset.is_published:  # the catalog's data never grows
            assignments = _earlier_assignments(assignments_file, job.last)
            dataset = replace(dataset, assignments=assignments)
        folds = task_kind(kind).folds(dataset, shared)
        numbered = [fold for fold in folds if fold is not None]
        for index, (fold, splits) in enumerate(folds.items()):
            folder, notes = job.output / f"fold{fold}" if index else job.output, shared.copy()
            folder.mkdir(exist_ok=True)
            count, most = getattr(dataset.settings, "per_class", None), settings.max_examples
            if count or most:
                splits, rest = few_labels(splits, count, most, getattr(settings, "stratify", False))
                write_jsonl(folder / SPARE, (example.sentences for example in rest))
                kept = f"{most:,}" if most else f"{count} a class"
                notes[f"training examples left unlabelled, to keep {kept}"] = len(rest)
            task_kind(kind).prepare(dataset, splits, notes, folder)
            _write_splits(splits, notes, folder)
            warnings = {note: count for note, count in notes.items() if count}
            # These quote the text, so they stay out of the folder, whose warnings reach git.
            doubts = last_check(raw, kind, splits["train"], dataset.settings)
            for note, count in (warnings | doubts).items() if not index else ():
                print(f"warning: {settings.source}: {note}: {count}", file=sys.stderr)
            about = {
                "kind": kind,
                "dataset": settings.source,
                "fold": fold,
                "folds": numbered if len(folds) > 1 and not index else [],
                "labelled_by_model": dataset.labelled_by_model,
                "examples": {split: len(splits[split]) for split in SPLITS},
                "warnings": warnings,
            }
            if index and None in folds:
                about["of_folds"] = len(numbered)
            write_json(folder / "data.json", about)
    if assignments_file:
        assignments.save(assignments_file)


def list_held_out(job: Job, data_folder: Path) -> None:
    """It stays the same when train grows or a label is corrected, and so do the corpora."""
    texts = sorted({" ".join(words) for words in TaskData(data_folder).held_out_in_any_fold()})
    write_json(job.output / HELD_OUT_TEXTS, {"texts": texts})


def _earlier_assignments(path: Path, last: Path | None) -> SplitAssignments:
    """Without the file, they are read from the data that was last prepared."""
    if path.exists():
        return SplitAssignments.load(path)
    assignments = SplitAssignments()
    if last and (last / "data.json").exists():
        data = TaskData(last)
        splits = {split: data.examples(split) for split in SPLITS}
        if data.about.get("folds"):
            splits["train"] += splits.pop("test")
        assignments.note(splits)
    return assignments


def _write_splits(splits: Splits, notes: Counter[str], folder: Path) -> None:
    seen = {key_of([example.text]) for example in splits["train"]}
    for split in SPLITS:
        write_jsonl(folder / f"{split}.jsonl", map(vars, splits[split]))
        if split != "train":  # only a published set still has any
            repeats = sum(key_of([example.text]) in seen for example in splits[split])
            notes[f"{split} sentences that are also in train"] = repeats
