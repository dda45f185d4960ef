"""The folder in which a task's prepared examples are kept."""

from pathlib import Path
from typing import Any

from unrolled.storage import read_json, read_jsonl
from unrolled.tasks.kind import task_kind

SPARE = "spare.jsonl"


class TaskData:
    """What the prepare stage wrote: ``data.json`` and one JSON line an example for each split."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = read_json(folder / "data.json")

    def examples(self, split: str) -> list[Any]:
        kind = task_kind(self.about["kind"]).example
        return [kind(**row) for row in read_jsonl(self.folder / f"{split}.jsonl")]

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
        return bool(self.about.get("folds")) and self.about["fold"] is None
