"""From a task's files to its splits and folds, whatever the kind of task."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress
from operator import not_
from pathlib import Path
from typing import Any

from typing_extensions import TypeVar

from unrolled.data import limits
from unrolled.data.dataset import CLASSES, SILVER, SPLITS, Dataset
from unrolled.data.examples import E, Example, Labelled, Sentence, group_of, is_suggested, labels_of
from unrolled.data.formats import Format, Formats
from unrolled.data.groups import divisible, groups, unseen
from unrolled.data.readers.label_names import merge_spellings
from unrolled.data.splits import complete_splits, fold_splits
from unrolled.errors import InputError
from unrolled.settings.data import TaskSource

S = TypeVar("S", bound=TaskSource, default=Any)  # a kind's `data` settings
T = TypeVar("T", default=Any)
Splits = dict[str, list[T]]  # examples, or predictions for them, by the name of their split
FEW = 2000  # examples, below which a tenth of them is too small a dev set to choose by
SCORABLE = 20  # checked examples, below which a model of unchecked ones goes unscored
_LONG, _NAMED = 400, 5
_UNSCORED = {
    "dev": "dev examples left unscored, since train or test has their text or group",
    "test": "test examples left unscored, since train has their text or group",
}


def read_splits(
    dataset: Dataset[S],
    formats: Formats[Format[S, E]],
    read: Callable[[Path], list[E] | Splits[E]],
    notes: Counter[str],
) -> Splits[E]:
    splits: Splits[E] = {split: [] for split in SPLITS}
    for split in SPLITS:
        selected = paths = dataset.files(split)
        found: list[list[E] | Splits[E]] = []
        for name, taken in taken_together(formats, paths, dataset.settings).items():
            found.append(formats[name].read_together(taken, dataset, notes))
            _check_lengths(taken[0], found[-1])
            selected = sorted(set(selected) - set(taken))
        for _, form in formats.named:
            selected = form.select(selected, notes)
        for path in selected:
            found.append(read(path))
            _check_lengths(path, found[-1])
        for one in found:
            for stated, examples in one.items() if isinstance(one, dict) else [(split, one)]:
                splits[stated if split == "train" else split] += examples
        splits[split] = dataset.copies.settled(splits[split], notes)
        if paths and not splits[split]:
            drops = {note: count for note, count in (+notes).items() if "dropped" in note}
            lost = "".join(f" There are {count:,} {note}." for note, count in drops.items())
            problem = f"gives no examples for {split}.{lost} Check the files, and any `relabel`."
            raise InputError(paths[0], None, problem)
    every = [example for examples in splits.values() for example in examples]
    merge_spellings(every, notes)
    _note_doubts(every, notes)
    return splits


def taken_together(
    formats: Formats[Format[S, E]], paths: list[Path], settings: TaskSource
) -> dict[str, list[Path]]:
    """The first format that takes some of the files, with those."""
    for name, form in formats.named if len(paths) > 1 else ():
        if settings.format in ("auto", name) and (taken := form.takes(paths, settings.encoding)):
            return {name: taken}
    return {}


def _check_lengths(path: Path, found: list[E] | Splits[E]) -> None:
    for example in chain(*found.values()) if isinstance(found, dict) else found:
        for words in example.sentences:
            limits.check_sentence(path, None, words, limits.LABELLED_SENTENCE)


def folds_of(
    splits: Splits[E], dataset: Dataset[S], notes: Counter[str], has_final: bool = False
) -> dict[int | None, Splits[E]]:
    """With ``has_final``, a user's folds come after one called None, which trains on them all."""
    assignments, stratify = dataset.assignments, getattr(dataset.settings, "stratify", False)
    column, has_unchecked = dataset.settings.group_column, dataset.settings.has_unchecked
    if column and splits["train"] and not any(map(group_of, splits["train"])):
        remedy = "Correct `group_column`, which needs a row or a record for each text."
        raise InputError(dataset.folder, None, f"has no values under '{column}'. {remedy}")
    for split in ("dev", "test"):
        if biased := sum(map(is_suggested, splits[split])):
            problem = f"has {biased:,} suggested examples in {split}, which would bias its scores."
            path = next(iter(dataset.files(split)), dataset.folder)
            raise InputError(path, None, f"{problem} Move them to train.")
    chosen = [is_suggested(one) or assignments.was_suggested(one) for one in splits["train"]]
    suggested = list(compress(splits["train"], chosen))
    splits = splits | {"train": list(compress(splits["train"], map(not_, chosen)))}
    if has_unchecked and (whole := _undivided(splits, suggested, dataset)):
        return {None: whole}
    if suggested and not splits["train"] and not (splits["dev"] and splits["test"]):
        remedy = "Also label some examples picked by chance, for dev and test."
        raise InputError(dataset.folder, None, f"has only suggested examples. {remedy}")
    standard = [split for split in ("dev", "test") if dataset.is_published and splits[split]]
    if "dev" not in standard:  # if nothing is left of it, another is drawn
        given = splits["dev"]
        splits["dev"] = unseen(given, [*splits["train"], *suggested, *splits["test"]])
        notes[_UNSCORED["dev"]] += len(given) - len(splits["dev"])
    folds: dict[int | None, Splits[E]]
    if count := dataset.settings.folds:
        notes["test sentences that the folds leave unused"] = len(splits["test"])
        standard = [split for split in standard if split != "test"]
        has_final &= not dataset.is_published
        if has_final and len(splits["train"]) < FEW and not assignments.has("dev"):
            assignments.note({"train": splits["train"]})
        else:
            splits = complete_splits(splits, ("dev",), assignments, stratify)
        folds = {None: splits | {"test": []}} if has_final else {}
        folds |= dict(enumerate(fold_splits(splits, count, stratify)))
    elif splits["train"] or not (suggested and splits["dev"]):
        folds = {None: complete_splits(splits, assignments=assignments, stratify=stratify)}
    else:
        folds = {None: splits}
    for index, fold in enumerate(folds.values()):
        fold["train"] = fold["train"] + suggested
        for split in (split for split in ("dev", "test") if fold[split] and split not in standard):
            kept = unseen(fold[split], fold["train"] + (fold["test"] if split == "dev" else []))
            if not kept:
                remedy = f"Take them out of the training files, or give other examples for {split}."
                problem = f"train has the text or group of every {split} example."
                raise InputError(dataset.folder, None, f"{problem} {remedy}")
            if split == "test" or not index:  # the folds share their dev
                notes[_UNSCORED[split]] += len(fold[split]) - len(kept)
            fold[split] = kept
    return folds


def _undivided(splits: Splits[E], suggested: list[E], dataset: Dataset[S]) -> Splits[E] | None:
    """Where checked examples are too few to hold any out, a model learns from them all."""
    train, folds = splits["train"], dataset.settings.folds
    if len(train) >= SCORABLE and len(divisible(train, groups(train))) >= (folds or 3):
        return None
    if not (folds or splits["test"]):
        remedy = f"Set `folds`, which score it once there are {SCORABLE}, or name a `test` set."
        raise InputError(dataset.folder, None, f"has too few checked labels to score by. {remedy}")
    train, test = train + suggested, [] if folds else splits["test"]
    return {"train": train, "dev": unseen(splits["dev"], train + test), "test": unseen(test, train)}


def check_labels(
    dataset: Dataset[S], splits: Splits[E], labelled: str, notes: Counter[str]
) -> None:
    learned = (splits.get(part, []) for part in ("train", SILVER, CLASSES))
    known = {label for example in chain(*learned) for label in labels_of(example)}
    if not known:
        problem = "has no labels. Check its columns."
        if hasattr(dataset.settings, "tag_column"):
            problem = "has no spans. Check `tag_column`, and see `unrolled inspect`."
        raise InputError(dataset.folder, None, f"the training data {problem}")
    for split in ("dev", "test"):
        labels = (label for example in splits[split] for label in labels_of(example))
        lacking = Counter(label for label in labels if label not in known)
        notes.update(summed(lacking, f"{split} {labelled} {{}}, which train lacks"))


def summed(counts: Counter[str], note: str) -> dict[str, int]:
    """A warning for each label, or one for them all if they are many."""
    if len(counts) > _NAMED:
        return {note.format(listed(counts)): counts.total()}
    return {note.format(label): count for label, count in counts.items()}


def _note_doubts(examples: Sequence[Example], notes: Counter[str]) -> None:
    """What is read as written, but may be a slip."""
    alike = defaultdict(list)
    for label in sorted({label for one in examples for label in labels_of(one)}):
        alike[unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label].append(label)
    groups = Counter({", ".join(own): len(own) for own in alike.values() if len(own) > 1})
    notes.update(summed(groups, "labels that look alike but are kept apart ({})"))
    long = (len(one.words) > _LONG for one in examples if isinstance(one, Sentence | Labelled))
    notes[f"sentences of over {_LONG} words, which may lack the breaks between them"] = sum(long)


def one_class_error(path: Path, labels: Iterable[str]) -> InputError:
    remedy = "Add examples of another class, or name the right column of labels."
    return InputError(path, None, f"has only the class {listed(labels)}. {remedy}")


def listed(labels: Iterable[str], most: int = 3) -> str:
    quoted = [repr(label[:40]) for label in labels]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
