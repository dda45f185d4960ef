"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

from unrolled.data.dataset import SILVER, SPLITS, open_dataset
from unrolled.data.examples import E, Example, Sentence, Worded, labels_of, row_of
from unrolled.data.habits import unlike_raw_text
from unrolled.data.same_text import key_of
from unrolled.data.splits import SplitAssignments, few_labels
from unrolled.data.task_files import Splits, listed, one_class_error
from unrolled.data.tokenize_corpus import HELD_OUT_TEXTS
from unrolled.declaration import Job
from unrolled.settings.data import TaskSource
from unrolled.storage import write_json, write_jsonl
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.unchecked import read_unchecked
from unrolled.tasks.task_data import SPARE, TaskData

_UNLIKE = "words that raw text cannot be split into (tag text that is tokenized in the same way)"
_FEW = 50  # training examples
_STRUCTURED = re.compile(r"^[\[{].*[\]}]$|__label__|^[BIO](-\S+)?([ ,]+[BIO](-\S+)?)+$", re.DOTALL)
_AFFIX = re.compile(r"^[BIESLUM][-_](?=.)|(?<=.)[-_][BIESLUM]$")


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
        first = next(iter(folds.values()))
        checked = [one for splits in folds.values() for one in chain(*splits.values())]
        unchecked = read_unchecked(task_kind(kind), dataset, checked, shared)
        # Only now, so that an example stays in its split even if the habits change.
        habits = task_kind(kind).habits(
            first["train"] or unchecked.get(SILVER, []), dataset.settings
        )
        if SILVER in unchecked:
            unchecked[SILVER] = task_kind(kind).split_by(
                unchecked[SILVER], dataset.settings, habits
            )
        for index, (fold, read) in enumerate(folds.items()):
            splits = {s: task_kind(kind).split_by(read[s], dataset.settings, habits) for s in read}
            folder, notes = job.output / f"fold{fold}" if index else job.output, shared.copy()
            folder.mkdir(exist_ok=True)
            count, most = getattr(dataset.settings, "per_class", None), settings.max_examples
            if count or most:
                splits, rest = few_labels(splits, count, most, getattr(settings, "stratify", False))
                write_jsonl(folder / SPARE, (example.sentences for example in rest))
                kept = f"{most:,}" if most else f"{count} a class"
                notes[f"training examples left unlabelled, to keep {kept}"] = len(rest)
            # These quote the text, so they stay out of the folder, whose warnings reach git.
            doubts = Counter[str]()
            if not index:
                doubts = last_check(raw, kind, splits["train"], dataset.settings, habits)
            splits |= unchecked
            task_kind(kind).prepare(dataset, splits, notes, folder)
            _write_splits(splits, notes, folder)
            warnings = {note: count for note, count in notes.items() if count}
            for note, count in (warnings | doubts).items() if not index else ():
                print(f"warning: {settings.source}: {note}: {count}", file=sys.stderr)
            about: dict[str, object] = {
                "kind": kind,
                "dataset": settings.source,
                "fold": fold,
                "folds": numbered if len(folds) > 1 and not index else [],
                "labelled_by_model": dataset.labelled_by_model,
                "examples": {split: len(splits[split]) for split in SPLITS},
                "warnings": warnings,
            }
            if unchecked:
                about["unchecked"] = {part: len(own) for part, own in unchecked.items()}
            if len(folds) == 1 and settings.folds and not splits["test"]:
                about["unscored"] = True
            if habits:
                about["tokenizing"] = habits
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
    for split in splits:
        write_jsonl(folder / f"{split}.jsonl", map(row_of, splits[split]))
        if split in ("dev", "test"):  # only a published set still has any
            repeats = sum(key_of([example.text]) in seen for example in splits[split])
            notes[f"{split} sentences that are also in train"] = repeats


def last_check(
    path: Path,
    name: str,
    examples: list[E],
    settings: TaskSource,
    habits: Sequence[str],
    training: bool = True,
) -> Counter[str]:
    """The warnings of a last look, so that a format that nobody foresaw fails loudly.

    What is to be trained on must have more than one class.
    """
    kind, notes = task_kind(name), Counter[str]()
    labels = Counter(label for one in examples for label in labels_of(one))
    has_spans = bool(examples) and isinstance(examples[0], Sentence)
    is_one_class = len(labels) == 1 < labels.total() and all(map(labels_of, examples))
    training &= not settings.has_unchecked
    if training and kind.labelled and is_one_class and not has_spans:
        raise one_class_error(path, labels)
    if len(labels) > max(5, labels.total() / 2) and not settings.has_unchecked:
        notes[f"classes, nearly as many as their examples (such as {listed(labels)})"] = len(labels)
    odd = [x for x in labels if _STRUCTURED.search(x) or (has_spans and re.search(r"\|[BI]-", x))]
    odd += [x for x in labels if not kind.tokenized and re.match(r"[BI]-\w", x) and "O" in labels]
    notes[f"labels that look like tags, lists or JSON ({listed(odd)})"] = len(odd)
    stems = defaultdict(list)
    for label in labels if has_spans else ():
        stems[_AFFIX.sub("", label)].append(label)
    alike = [label for group in stems.values() if len(group) > 1 for label in group]
    notes[f"types of span that differ only by a tag's prefix ({listed(alike)})"] = len(alike)
    notes.update(kind.doubts(examples))
    if not kind.texts_recur:
        _repeats(examples, notes)
    if kind.tokenized:
        notes[_UNLIKE] = unlike_raw_text(cast(list[Worded], examples), settings.language, habits)
    if training and len(examples) < _FEW:
        note = f"{kind.counted_as}, which are too few to say anything (label {_FEW} at least)"
        notes[note] = len(examples)
    return +notes


def _repeats(examples: Sequence[Example], notes: Counter[str]) -> None:
    versions, texts = defaultdict(set), dict[str, str]()
    for one in examples:
        text = texts.setdefault(key_of([one.text]), one.text)
        versions[text].add(str(labels_of(one)))
    notes["examples that repeat an earlier text"] = len(examples) - len(versions)
    mixed = [text for text, labels in versions.items() if len(labels) > 1]
    note = f"texts that occur with different labels, and are all kept ({listed(mixed, 1)})"
    notes[note] = len(mixed)
