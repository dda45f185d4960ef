"""A user's text and labels: read in full before a project is written, then copied into it."""

import math
import os
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise
from pathlib import Path

from unrolled.data.dataset import CLASSES, HELD_OUT, OUT_OF_SCOPE, SILVER, SPLITS, Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import class_of, has_one_label, is_suggested, labels_of
from unrolled.data.groups import divisible, groups
from unrolled.data.readers.text import read_passages, read_text
from unrolled.data.same_text import HeldOut
from unrolled.data.task_files import FEW, Splits, folds_of
from unrolled.errors import InputError, UserError
from unrolled.project.scaffold import INPUTS
from unrolled.settings.data import Habit, TaskSource
from unrolled.tasks.kind import TaskKind, task_kind, teachable_kinds
from unrolled.tasks.metric import is_imbalanced
from unrolled.tasks.reading.loose_files import LooseFiles, Options, files_at, kind_named
from unrolled.tasks.reading.prepare import last_check
from unrolled.tasks.reading.unchecked import read_unchecked
from unrolled.tasks.starting import LabelCounts, StartingSettings
from unrolled.tasks.translation.parallel import Pair

_UNCHECKED, _CLASSIFICATION = (CLASSES, SILVER, OUT_OF_SCOPE), "classification"
_SHARED = ("encoding", "language")  # between the text and the labels
_MANY_TYPES, _MANY_CLASSES = 40, 500  # a CRF costs the square of its tags
_LEAST, _PLENTY = 100, 100_000  # words
_LABELLED = "words of text left out, since nearly all are in the labels that are scored"
_MACRO = "macro_f1"
_FOLDS, _FEWEST_FOLDS = 4, 3
_IMBALANCED = "imbalanced classes, so macro F1 chooses the model; examples of {!r} among {:,}"
_LEFT = "words of text that are not in the target language, and too few to pretrain on"
_PAIRS, _PASSAGES = 5000, 200  # that are read to tell a language
_CHARACTERS = 2000  # of each
_CLEARLY = 0.3  # nats a trigram. Text in either language is several times as far from zero.


@dataclass
class OwnData:
    options: Options  # keys of the task's `data`, as the user gave them
    task: str = ""  # its name, which is its kind's unless the user gave another
    text: LooseFiles | None = None
    target_text: LooseFiles | None = None  # the files that are in a translation's target language
    target_words: int = 0
    labels: dict[str, LooseFiles] = field(default_factory=dict)  # by split
    unchecked: dict[str, list[Path]] = field(default_factory=dict)  # by the key that names them
    silver: int = 0  # examples
    silver_tokens: int = 0
    classes: int = 0  # that are listed
    words: int = 0  # of the text
    distinct: set[str] = field(default_factory=set)  # likewise, up to a number that is plenty
    examples: int = 0  # for training
    folds: int | None = None
    tokens: int = 0  # in those
    held_tokens: int = 0  # in dev and test
    has_documents: bool = False
    is_imbalanced: bool = False  # so that accuracy would hide a class that is never given
    widest: int = 0  # span, in words, but for one in 500
    wider: str = ""  # a kind that suits the labels better than the one that was asked for
    habits: list[Habit] = field(default_factory=list)  # in which the labels split text
    notes: Counter[str] = field(default_factory=Counter)

    @classmethod
    def read(cls, paths: dict[str, list[Path]], task: str | None, options: Options) -> "OwnData":
        """``paths`` are by split, under ``text``, and by the keys of what is unchecked."""
        data = cls(options)
        for key in filter(paths.get, _UNCHECKED):
            data.unchecked[key] = [file for path in paths[key] for file in files_at(path)]
        has_task = paths["train"] or SILVER in data.unchecked or CLASSES in data.unchecked
        if not has_task and (task or paths["dev"] or paths["test"] or data.unchecked):
            raise UserError("A task needs labels. Name them with --train, --silver or --classes.")
        splits = data._read_labels(paths, task, options) if has_task else {}
        if not (text := paths["text"]):
            return data
        shared = {k: v for k, v in options.items() if k in _SHARED or not data.labels}
        shared |= {"tokenizing": data.habits} if data.habits else {}
        if data.labels and data.kind.back_translates:
            given = LooseFiles.at(text, "text", shared)
            if targets := target_files(given, splits["train"]):
                data._read_targets(targets, {k: v for k, v in shared.items() if k != "language"})
                text = sorted(set(given.files) - set(targets))
        if text:
            data._read_text(text, shared, data._held_out(splits))
        return data

    @property
    def kind(self) -> TaskKind:
        return task_kind(self.labels["train"].kind)

    @property
    def is_teachable(self) -> bool:
        return bool(self.labels) and self.kind.teachable

    def starting_settings(self) -> StartingSettings:
        counts = LabelCounts(
            self.task, self.tokens or self.silver_tokens, self.has_documents, self.widest
        )
        start = self.kind.starting_settings(counts)
        keys = {"tokenizing": self.habits, "folds": self.folds}
        start.data = {key: value for key, value in keys.items() if value} | start.data
        if self.is_imbalanced:
            start.metric, start.metric_reason = _MACRO, "the classes are imbalanced"
        return start

    def _read_targets(self, paths: list[Path], options: Options) -> None:
        self.target_text = text = _raw_text(paths, options)
        self.target_words = sum(len(w) for path in paths for w in read_text(path, text.settings))

    def _held_out(self, splits: Splits) -> HeldOut:
        if not self.labels:
            return HeldOut([])
        held = [*splits["dev"], *splits["test"], *(splits["train"] if self.folds else [])]
        return HeldOut(words for example in held for words in self.kind.texts(example))

    def _read_text(self, paths: list[Path], options: Options, held: HeldOut) -> None:
        self.text, new = _raw_text(paths, options), 0
        for path in self.text.files:
            before = self.words
            for words in read_text(path, self.text.settings):
                self.words += len(words)
                new += len(words) if new < _LEAST and words not in held else 0
                self.distinct.update(words if len(self.distinct) < _PLENTY else ())
            self.notes["files that hold no text"] += self.words == before
        if self.words < _LEAST and self.target_text:  # such as a README beside the target text
            self.notes[_LEFT] = self.words
            self.text = None
        elif self.words < _LEAST:
            raise InputError(paths[0], None, f"has {self.words} words. Give more text.")
        elif new < _LEAST:
            self.notes[_LABELLED] = self.words
            self.text, self.words = None, 0

    def _read_labels(
        self, paths: dict[str, list[Path]], task: str | None, options: Options
    ) -> Splits:
        named = kind_named(task) if task else _CLASSIFICATION if CLASSES in self.unchecked else None
        first = paths["train"] or paths.get(SILVER) or paths[CLASSES]
        train = LooseFiles.at(first, named, options)
        if (kind := train.kind) == "text":
            remedy = "Name its task with --task, or give it as --text."
            raise InputError(first[0], None, f"does not look labelled. {remedy}")
        self.task, labelled = task or kind, train if paths["train"] or paths.get(SILVER) else None
        train = train if paths["train"] else replace(train, groups=[])
        self.labels = {s: LooseFiles.at(paths[s], kind, options) for s in SPLITS if paths[s]}
        held = {path for s, files in self.labels.items() if s != "train" for path in files.files}
        held.update(chain(*self.unchecked.values()))
        if not held.isdisjoint(train.files):
            train = replace(
                train, groups=[[p for p in own if p not in held] for own in train.groups]
            )
        self.labels["train"] = train
        if not all(train.groups):
            raise UserError("--train names only files that another option names. Give it others.")
        base = os.path.commonpath([path.absolute() for path in train.files or first])
        for path in (path for group in train.groups if len(group) > 1 for path in group):
            below = path.absolute().relative_to(base)
            if HELD_OUT.search(path.name) or any(map(HELD_OUT.fullmatch, below.parts)):
                remedy = "Give it as --dev or --test, or name each training file by itself."
                raise InputError(path, None, f"looks like held-out data. {remedy}")
        dataset = self._dataset(first[0], train.settings)
        checked = [one for files in self.labels.values() for one in files.as_read]
        unchecked = read_unchecked(self.kind, dataset, checked, self.notes)
        silver = unchecked.get(SILVER, [])
        self.habits = self.kind.habits(train.as_read or silver, train.settings)
        splits = {s: self.labels[s].split(self.habits) if s in self.labels else [] for s in SPLITS}
        for split, files in self.labels.items():
            path, is_train = (files.files or first)[0], split == "train"
            files.notes.update(
                last_check(path, kind, splits[split], dataset.settings, self.habits, is_train)
            )
            self.notes.update({f"{split}: {note}": n for note, n in files.warnings().items()})
        learned = [*splits["train"], *silver, *unchecked.get(CLASSES, [])]
        if self.kind.labelled and not any(example.labels for example in learned):
            lacking = "spans" if self.kind.tokenized else "labels"
            raise InputError(first[0], None, f"has no {lacking}. See `unrolled inspect`.")
        splits = self._split(splits, dataset)
        self._count(splits, unchecked)
        if task and labelled and labelled.widened(options):
            self.wider = self.kind.wider
        return splits

    def _dataset(self, path: Path, settings: TaskSource) -> Dataset[TaskSource]:
        """With the files that are unchecked, as the study will have it."""
        for key in self.unchecked:
            if key not in type(settings).model_fields or not self.kind.teachable:
                kinds = (k for k in teachable_kinds() if key in task_kind(k).data.model_fields)
                option = key.replace("_", "-")
                raise UserError(f"--{option} is for {', '.join(kinds)}. Leave it out.")
        keys = {key: [key] for key in self.unchecked}
        return Dataset(path, settings, "", self.unchecked).having(**keys)

    def _count(self, splits: Splits, unchecked: Splits) -> None:
        train, silver = splits["train"], unchecked.get(SILVER, [])
        self.examples, self.silver = len(train), len(silver)
        self.classes = len(set(map(class_of, unchecked.get(CLASSES, []))))
        self.tokens = sum(len(words) for example in train for words in example.sentences)
        self.silver_tokens = sum(len(example.words) for example in silver)
        train = [*train, *silver, *unchecked.get(CLASSES, [])]
        held_out = splits["dev"] + splits["test"]
        self.held_tokens = sum(len(words) for example in held_out for words in example.sentences)
        self.has_documents = any(example.document for example in train)
        count = len({label for example in train for label in labels_of(example)})
        if count > (_MANY_TYPES if hasattr(train[0], "spans") else _MANY_CLASSES):
            self.notes["labels, which will make training slow (merge or drop the rarest)"] = count
        if has_one_label(train[0]) and _MACRO in self.kind.metric.metrics:
            classes = Counter(class_of(example) for split in splits.values() for example in split)
            if is_imbalanced(classes.elements()):
                self.is_imbalanced = True
                commonest, most = classes.most_common(1)[0]
                self.notes[_IMBALANCED.format(commonest, classes.total())] = most
        widths = sorted(b - a for example in train for a, b, _ in getattr(example, "spans", ()))
        self.widest = widths[len(widths) * 499 // 500] if widths else 0

    def _split(self, splits: Splits, dataset: Dataset[TaskSource]) -> Splits:
        """Few labels with no test set are cross-validated, so that all are learned and scored."""
        train = splits["train"]
        if self.kind.teachable and not splits["test"] and len(train) < FEW:
            unpicked = [example for example in train if not is_suggested(example)]
            units = len(divisible(unpicked, groups(unpicked)))
            self.folds = min(_FOLDS, units) if units >= _FEWEST_FOLDS else None
            self.folds = _FOLDS if dataset.settings.has_unchecked else self.folds
        folds = folds_of(splits, dataset.having(folds=self.folds), self.notes, has_final=True)
        return folds[None]

    def copy_into(self, root: Path) -> dict[str, list[str]]:
        """Returns each split's patterns inside the folder of labels."""
        if self.text:
            _copy(self.text.files, root / INPUTS / "text")
        if self.target_text:
            _copy(self.target_text.files, root / INPUTS / "target_text")
        patterns, folder = {}, root / INPUTS / "labels"
        for split, labelled in self.labels.items():
            (folder / split).mkdir(parents=True, exist_ok=True)  # for labels that come later
            if "parallel" in labelled.formats():
                sides = dict(zip(("source", "target"), labelled.groups, strict=True))
            else:
                sides = {"": labelled.files}
            for side, files in sides.items():
                beside = (f.with_suffix(s) for f in files for s in (".txt", ".ann"))
                more = filter(Path.is_file, beside) if labelled.formats() == ["brat"] else ()
                _copy([*files, *more], folder / split / side)
            patterns[split] = [f"{Path(split, side).as_posix()}/**/*" for side in sides]
        for key, files in self.unchecked.items():
            beside = (f.with_suffix(".txt") for f in files if f.suffix == ".ann")
            _copy([*files, *filter(Path.is_file, beside)], folder / key)
            patterns[key] = [f"{key}/**/*"]
        return patterns


def _raw_text(paths: list[Path], options: Options) -> LooseFiles:
    text = LooseFiles.at(paths, "text", options)
    if "format" not in options and _only_looks_wrapped(text):
        return LooseFiles.at(paths, "text", {**options, "format": "lines"})
    return text


def _only_looks_wrapped(text: LooseFiles) -> bool:
    formats, encoding = set(text.formats()), text.settings.encoding
    is_plain = "text" in formats and formats <= {"text", "lines"}
    return is_plain and all(has_a_text_a_line(path, encoding) for path in text.files)


def _copy(files: list[Path], target: Path) -> None:
    """They keep their places below the deepest folder that holds them all."""
    if not files:
        return
    files = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (links keep their names)
    base = os.path.commonpath([file.parent for file in files])
    for file in files:
        copy = target.joinpath(*(part.lstrip(".") for part in file.relative_to(base).parts))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def has_a_text_a_line(path: Path, encoding: str) -> bool:
    """Posts that are cut at some length look wrapped, but a wrapper fills its lines."""
    lines = [line.rstrip() for line in Head(path, encoding).lines]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if len(pairs) < max(20, 0.8 * len(lines)):
        return False
    margin = sorted(map(len, lines))[len(lines) * 19 // 20]
    return sum(len(a) + 1 + len(b.split()[0]) < 0.95 * margin for a, b in pairs) > 0.35 * len(pairs)


def target_files(text: LooseFiles, pairs: list[Pair]) -> list[Path]:
    """Those whose character trigrams are clearly likelier among the targets than the sources."""
    pairs = pairs[:: 1 + len(pairs) // _PAIRS]
    sources, targets = _trigrams(p.source for p in pairs), _trigrams(p.target for p in pairs)
    scale = (1 + sources.total()) / (1 + targets.total())
    leaning = {
        trigram: math.log((1 + scale * targets[trigram]) / (1 + sources[trigram]))
        for trigram in sources | targets
    }

    def is_target(path: Path) -> bool:
        start = islice(read_passages(path, text.settings)[1], _PASSAGES)
        counts = _trigrams(passage for _, passage in start)
        known = [(leaning[trigram], n) for trigram, n in counts.items() if trigram in leaning]
        return sum(lean * n for lean, n in known) > _CLEARLY * sum(n for _, n in known)

    return list(filter(is_target, text.files))


def _trigrams(texts: Iterable[str]) -> Counter[str]:
    spaced = (f" {text[:_CHARACTERS].casefold()} " for text in texts)
    return Counter(text[at : at + 3] for text in spaced for at in range(len(text) - 2))
