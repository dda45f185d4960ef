"""Files that a command or a call names directly, read as a study would read them."""

import glob
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from unrolled.data.dataset import CLASSES, OUT_OF_SCOPE, SILVER, Dataset
from unrolled.data.detect import Head, is_blank
from unrolled.data.examples import Content, labels_of
from unrolled.data.readers.text import text_format
from unrolled.data.task_files import taken_together
from unrolled.errors import InputError, UserError, suggest
from unrolled.kinds import TASKS
from unrolled.settings.data import Habit, TaskSource, TextSource
from unrolled.settings.loading import explain
from unrolled.settings.tasks import Task
from unrolled.storage import visible_files
from unrolled.tasks.kind import task_kind

Options = Mapping[str, object]  # keys of a task's `data`, or of a corpus's `text`
_PAIRED = "parallel"  # the format whose files go in twos


def kind_named(task: str) -> str:
    """A kind of task, by its own name or a usual one."""
    if task in (*TASKS, "text"):
        return task
    aliases = {alias: name for name in TASKS for alias in task_kind(name).aliases}
    if task not in aliases:
        raise UserError(f"'{task}' is not a kind of task. {suggest(task, [*aliases, *TASKS])}")
    return aliases[task]


def kind_of(path: Path, encoding: str) -> str:
    """The kind of task that a file suits, or else ``text``."""
    head = Head(path, encoding)
    recognising = (name for name in TASKS if task_kind(name).formats.recognise(head))
    return next(recognising, None) or _kind_for(head.content())


def kind_together(paths: list[Path], encoding: str) -> str | None:
    """The kind of task that has a format for these files as a whole."""
    for name in TASKS if len(paths) > 1 else ():
        if any(form.takes(paths, encoding) for _, form in task_kind(name).formats.named):
            return name
    return None


def _kind_for(content: Content | None) -> str:
    for name in TASKS if content else ():
        if any(form.content is content for _, form in task_kind(name).formats.named):
            return name
    return "text"


def _settings_of(kind: str) -> type[TextSource | TaskSource]:
    return TextSource if kind == "text" else task_kind(kind).data


def files_at(path: Path) -> list[Path]:
    """A file, the files below a folder, or those that a glob matches."""
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    found = {file for one in matches for file in (visible_files(one) if one.is_dir() else [one])}
    if not found:
        absent = "matches no file" if glob.has_magic(str(path)) else "does not exist"
        problem = "holds no files" if path.exists() else absent
        raise InputError(path, None, f"{problem}. Check the path.")
    return sorted(found)


@dataclass
class LooseFiles:
    """Several paths are pooled, except that two plain texts are the sides of a translation."""

    kind: str
    settings: Any  # those of `_settings_of` its kind
    groups: list[list[Path]]  # for each path that was named
    notes: Counter[str] = field(default_factory=Counter)
    habits: list[Habit] = field(default_factory=list)  # by which `examples` were split

    @classmethod
    def at(cls, paths: Sequence[Path], kind: str | None, options: Options) -> "LooseFiles":
        """Without a kind, the files' own is taken."""
        groups = [files_at(path) for path in paths]
        if kind:
            return cls._of(groups, kind, options)
        files = cls._of(groups, _detected(groups, options), options)
        return files.widened(options) or files

    @classmethod
    def _of(cls, groups: list[list[Path]], kind: str, options: Options) -> "LooseFiles":
        model = _settings_of(kind)
        if taken := {
            "source",
            "train",
            "dev",
            "test",
            "folds",
            SILVER,
            CLASSES,
            OUT_OF_SCOPE,
        } & set(options):
            raise UserError(f"`{taken.pop()}` belongs in a study's parameters. Leave it out.")
        try:
            named = {"source": "files", "train": [str(index) for index in range(len(groups))]}
            settings = model.model_validate({**options, **named})
        except ValidationError as error:
            problems = (f"{where[0]}: {message}" for where, message in explain(error, model))
            raise UserError("\n".join(problems)) from None
        return cls(kind, settings, groups)

    @classmethod
    def for_task(cls, paths: Sequence[Path], task: Task, changes: Options) -> "LooseFiles":
        """Read as a saved model's own training files were, but for ``changes``."""
        own = task.data.model_dump(exclude_unset=True, exclude={"source"})
        if hasattr(task.data, "tokenizing"):  # other labels must not change how it splits text
            own["tokenizing"] = task.data.tokenizing or []
        return cls.at(paths, task.kind, {**own, **changes})

    @property
    def files(self) -> list[Path]:
        return [path for group in self.groups for path in group]

    @property
    def may_be_paired(self) -> bool:
        """Whether its kind can take each example from two files."""
        return self.kind != "text" and _PAIRED in task_kind(self.kind).formats

    @property
    def together(self) -> dict[str, list[Path]]:
        """The format that several of its files are in together, if any, with those."""
        if self.kind == "text":
            return {}
        return taken_together(task_kind(self.kind).formats, self.files, self.settings)

    def format_of(self, path: Path) -> str:
        detect = text_format if self.kind == "text" else task_kind(self.kind).format_of
        return detect(path, self.settings)

    def formats(self) -> list[str]:
        """The commonest first."""
        found, paths = Counter[str](), {path for path in self.files if path.suffix != ".conf"}
        for name, taken in self.together.items():
            found[name], paths = len(taken), paths - set(taken)
        found.update(map(self.format_of, sorted(paths)))
        return ["brat"] if "brat" in found else [name for name, _ in found.most_common()]

    def widened(self, options: Options) -> "LooseFiles | None":
        """As the wider kind, if they have spans that overlap, or several labels a text."""
        if self.kind == "text" or not (name := task_kind(self.kind).wider):
            return None
        try:
            head = Head(self.files[0], self.settings.encoding)
            if not task_kind(self.kind).may_need_wider(own := self.as_read, head):
                return None
        except UserError:  # whoever reads them next says what is wrong
            own = []
        try:
            examples = (wider := self._of(self.groups, name, options)).as_read
        except UserError:
            return None
        several = any(len(labels_of(example)) > 1 for example in examples)
        return wider if several and (task_kind(name).is_needed_for(examples) or not own) else None

    def examples(self) -> list[Any]:
        return self.split()

    def split(self, habits: list[Habit] | None = None) -> list[Any]:
        """Its examples by these habits, or else by those of its settings or of its labels."""
        kind, read = task_kind(self.kind), self.as_read
        self.habits = kind.habits(read, self.settings) if habits is None else habits
        return kind.split_by(read, self.settings, self.habits)

    @cached_property
    def as_read(self) -> list[Any]:
        self.notes.clear()
        if not self.groups:
            return []
        kind, named = task_kind(self.kind), {str(i): group for i, group in enumerate(self.groups)}
        dataset = Dataset(self.files[0].parent, self.settings, "", named)
        if len(self.groups) != 2 and self.may_be_paired and _PAIRED in self.formats():
            kind.formats[_PAIRED].read(self.files[0], dataset, self.notes)  # it refuses one side
        splits = kind.read_splits(dataset, self.notes)
        return [example for examples in splits.values() for example in examples]

    def warnings(self) -> dict[str, int]:
        return {note: count for note, count in self.notes.items() if count}


def _detected(groups: list[list[Path]], options: Options) -> str:
    try:
        "a".encode(encoding := str(options.get("encoding", "utf-8")))
    except LookupError:
        return "text"  # its settings will name the fault
    files = [path for group in groups for path in group]
    telling = (path for path in files if not is_blank(path, encoding))
    first = next((path for path in files if path.suffix == ".ann"), None) or next(telling, files[0])
    found = kind_together(files, encoding) or kind_of(first, encoding)
    if found == "text" and len(groups) == len(files) == 2:
        found = _kind_for(Content.TRANSLATIONS)
    # A format or a setting that only other kinds have outweighs what the file looks like.
    for kind in (found, *TASKS, "text"):
        fields = _settings_of(kind).model_fields
        formats = get_args(fields["format"].annotation)
        if set(options) <= set(fields) and options.get("format", "auto") in formats:
            return kind
    return found
