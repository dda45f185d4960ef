"""A fetched source: its files, which split each is in, and what the catalog says about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

from pydantic import ValidationError

from unrolled.data.copies import Copies
from unrolled.data.splits import SplitAssignments
from unrolled.errors import InputError, UserError, suggest
from unrolled.settings.data import Source
from unrolled.storage import read_json, visible_files

ABOUT = "_source.json"
SPLITS = ("train", "dev", "test")
SILVER, CLASSES, OUT_OF_SCOPE = "silver", "classes", "out_of_scope"  # files that are in no split
HELD_OUT = re.compile(r"(?<![a-z])(dev|val|valid|validation|test[ab]?)(?![a-z])", re.IGNORECASE)
S = TypeVar("S", bound=Source)


@dataclass(frozen=True)
class Dataset(Generic[S]):
    folder: Path
    settings: S  # the study's, over the catalog's
    labelled_by_model: str
    named: dict[str, list[Path]] = field(default_factory=dict)  # patterns resolved beforehand
    assignments: SplitAssignments = field(default_factory=SplitAssignments)
    copies: Copies = field(default_factory=Copies)
    is_published: bool = False  # it is the catalog's, so its dev and test sets are standard ones

    def having(self, **settings: object) -> Self:
        return replace(self, settings=self.settings.model_copy(update=settings))

    def matching(self, pattern: str) -> list[Path]:
        if pattern in self.named:
            return self.named[pattern]
        files = [path for path in visible_files(self.folder) if path.name != ABOUT]
        names = {path.relative_to(self.folder).as_posix(): path for path in files}
        if pattern in names:
            return [names[pattern]]
        inside = pattern and not Path(pattern).is_absolute()
        if found := sorted(set(self.folder.glob(pattern) if inside else []) & set(files)):
            return found
        advice = suggest(pattern, list(names)[:50])
        raise InputError(self.folder, None, f"has no file that matches '{pattern}'. {advice}")

    def files(self, split: str, language: str = "{language}") -> list[Path]:
        """The files of a split. One that any other key claims is never in train."""
        patterns = [p.replace("{language}", language) for p in getattr(self.settings, split, ())]
        if split == "train" and getattr(self.settings, "has_unchecked", False):
            patterns = [p for p in patterns if not p.endswith("/**/*") or any(self.folder.glob(p))]
        found = dict.fromkeys(path for pattern in patterns for path in self.matching(pattern))
        claimants = ("dev", "test", SILVER, CLASSES, OUT_OF_SCOPE) if split == "train" else ()
        held = {path for other in claimants for path in self.files(other, language)}
        return [path for path in found if path not in held]


@contextmanager
def open_dataset(folder: Path, settings: S) -> Iterator[Dataset[S]]:
    """Errors raised inside name the user's own files, not the study's copies of them."""
    about = read_json(folder / ABOUT)
    try:
        merged = about.get("layout", {}) | settings.model_dump(exclude_unset=True)
        complete = type(settings).model_validate(merged)
    except ValidationError:
        raise UserError(
            f"'{settings.source}' holds {about['layout'].get('format')} data, which does not suit "
            "this use. Choose another source, or another kind of task."
        ) from None
    try:
        if not complete.model_fields_set & set(SPLITS):
            _refuse_unclaimed_splits(folder)
        labeller = about.get("labelled_by_model", "")
        yield Dataset(folder, complete, labeller, is_published="origin" not in about)
    except UserError as error:
        raise UserError(str(error).replace(str(folder), about.get("origin", str(folder)))) from None


def _refuse_unclaimed_splits(folder: Path) -> None:
    """Pooling a user's own test file into the training data would be worse than stopping."""
    files = [path for path in visible_files(folder) if path.name != ABOUT]
    for path in files if len(files) > 1 else []:
        if HELD_OUT.search(path.relative_to(folder).as_posix()):
            remedy = 'Name it under `dev` or `test`, or set `train: "**/*"` to train on every file.'
            raise InputError(path, None, f"looks like held-out data. {remedy}")
