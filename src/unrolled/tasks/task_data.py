"""A task's prepared examples, and the way from a model back to them and to its scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unrolled.data.dataset import CLASSES, SILVER
from unrolled.data.examples import Worded, example_of
from unrolled.saved.migration import migrated_origin
from unrolled.saved.origin import WEIGHTS, Origin
from unrolled.settings.data import Habit
from unrolled.storage import digest, read_json, read_jsonl
from unrolled.tasks.kind import task_kind

SPARE = "spare.jsonl"
UNSEEN = "unseen.jsonl"  # raw text that a student with no dev has not learned from
SAMPLE = "sample.jsonl"  # other raw text, for the teacher of a classifier
TEACHER = "teacher"  # the folder in which a student of every label has its first teacher


class TaskData:
    """What the prepare stage wrote: ``data.json`` and one JSON line an example for each split."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = read_json(folder / "data.json")

    def examples(self, split: str) -> list[Any]:
        kind = task_kind(self.about["kind"]).example
        return [example_of(kind, row) for row in read_jsonl(self.folder / f"{split}.jsonl")]

    def unchecked(self, part: str) -> list[Any]:
        """Its silver examples, those that name its classes, or its texts that are out of scope."""
        return self.examples(part) if part in self.about.get("unchecked", ()) else []

    def learned(self) -> list[Any]:
        """Every example that a model may learn from, with the checked ones first."""
        return [*self.examples("train"), *self.unchecked(CLASSES), *self.unchecked(SILVER)]

    @property
    def habits(self) -> list[Habit]:
        """By which its examples were split, and raw text has to be."""
        return self.about.get("tokenizing", [])

    def spare(self) -> list[list[str]]:
        """The sentences of train that `per_class` left without labels."""
        path = self.folder / SPARE
        return [words for own in (read_jsonl(path) if path.exists() else ()) for words in own]

    def held_out(self) -> list[list[str]]:
        """The text of dev and test, which no other training text may hold."""
        kind, examples = task_kind(self.about["kind"]), self.examples("dev") + self.examples("test")
        return [words for example in examples for words in kind.texts(example)]

    def held_out_in_any_fold(self) -> list[list[str]]:
        return [words for fold in self.folds() for words in fold.held_out()]

    def folds(self) -> list["TaskData"]:
        """Those of a cross-validation, or else this one alone."""
        own, folds = [] if self.has_every_label else [self], self.about.get("folds", [])
        return [*own, *(TaskData(self.folder / f"fold{fold}") for fold in folds[len(own) :])]

    @property
    def has_every_label(self) -> bool:
        """Then it has no test, and its folds are all in folders below it."""
        return self.is_unscored or (bool(self.about.get("folds")) and self.about["fold"] is None)

    @property
    def is_unscored(self) -> bool:
        """It has too few checked labels for folds, and so has none."""
        return bool(self.about.get("unscored"))


def unseen_in(folder: Path | None, kind: str) -> list[Worded]:
    return raw_examples(folder, UNSEEN, kind)


def raw_examples(folder: Path | None, name: str, kind: str) -> list[Worded]:
    rows = read_jsonl(folder / name) if folder and (folder / name).exists() else []
    return [example_of(task_kind(kind).example, row) for row in rows]


@dataclass(frozen=True)
class Home:
    """A model that was moved away has its own folder in place of what is missing."""

    origin: Origin | None
    run: Path  # where it was trained
    root: Path
    scored: Path | None = None  # the folder with its system's scores
    in_project: bool = False

    def data(self) -> TaskData | None:
        """Its task's prepared examples."""
        if not (self.origin and self.in_project):
            return None
        folder = self.root / "data/prepared" / self.origin.study / "tasks" / self.origin.task
        return TaskData(folder) if (folder / "data.json").is_file() else None


def home_of(folder: Path) -> Home:
    """Its project is the nearest folder above it that still holds the weights that it came from."""
    folder = folder.resolve()
    if not (origin := Origin.load(folder) or migrated_origin(folder)):
        return Home(None, folder, folder)
    for root in folder.parents if origin.study else ():
        run = root / origin.folder
        if run == folder or digest(run / WEIGHTS) == origin.weights:
            return Home(origin, run, root, _with_scores(root / origin.scored), in_project=True)
    return Home(origin, folder, folder, _moved_scores(folder, origin))


def _moved_scores(folder: Path, origin: Origin) -> Path | None:
    """They came along if the whole output of its stage was moved."""
    if not Path(origin.folder).is_relative_to(origin.scored):
        return None
    below = Path(origin.folder).relative_to(origin.scored)
    above = (place for place in (folder, *folder.parents) if place / below == folder)
    return next(map(_with_scores, above), None)


def _with_scores(folder: Path) -> Path | None:
    return folder if (folder / "metrics.json").is_file() else None
