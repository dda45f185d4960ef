"""What the rest of the package needs to know about a kind of task, without torch.

Each kind's ``spec.py`` has a subclass, and an instance of it called ``KIND``.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol, get_args

from unrolled.data import tokenizer
from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head, holds_suggestions
from unrolled.data.tags import WordSpan
from unrolled.data.task_files import Splits, check_labels, folds_of, read_splits
from unrolled.kinds import TASKS, imported
from unrolled.runtime.answers import Record, Request, marking
from unrolled.scoring.results import RunDetails
from unrolled.settings.tasks import Calibrated, Task
from unrolled.tasks.comparison import Line
from unrolled.tasks.metric import Metric


class Baseline(Protocol):
    """What a model has to beat before it can be said to have learned anything."""

    system: ClassVar[str]  # its name in the tables

    def __init__(self, train: list[Any]) -> None: ...

    def predict(self, examples: list[Any], /) -> list[Any]: ...


class TaskKind:
    settings: ClassVar[type[Task]]
    example: ClassVar[type[Any]]  # a dataclass that fits `Example`
    metric: ClassVar[type[Metric]]
    baseline: ClassVar[type[Baseline]]
    network: ClassVar[str]  # the TaskNetwork in the kind's model.py
    version: ClassVar[int] = 1  # rises when fine-tuning would give another result
    files: ClassVar[tuple[str, ...]] = ("vocabulary.json", "labels.json")  # beside the weights

    aliases: ClassVar[tuple[str, ...]] = ()  # its usual names, for --task
    unit: ClassVar[str] = "Sentences"  # what an example is, in the report
    counted_as: ClassVar[str] = "examples"  # likewise, in `unrolled inspect`
    labelled: ClassVar[str] = ""  # "texts labelled", if its examples have `labels`
    tokenized: ClassVar[bool] = False  # its files give the words, and it marks some of them
    texts_recur: ClassVar[bool] = False  # several examples are meant to share a text
    teachable: ClassVar[bool] = False  # its network is `Teachable`
    back_translates: ClassVar[bool] = (
        False  # its raw text is like what it writes, not what it reads
    )
    wider: ClassVar[str] = ""  # the kind to use instead, for files that it `is_needed_for`

    fields: ClassVar[tuple[str, ...]] = ("text",)  # what its model reads of a raw record
    answer: ClassVar[Record]  # a sample of what it gives, for MLflow's signature

    @property
    def data(self) -> Any:
        """The class of its `data` settings."""
        return self.settings.model_fields["data"].annotation

    @property
    def gives_labels(self) -> bool:
        """To a text, its words or its spans, each with a confidence."""
        return issubclass(self.settings, Calibrated)

    @property
    def baseline_systems(self) -> tuple[str, ...]:
        return (self.baseline.system,)

    def recognises(self, head: Head) -> bool:
        """Whether a file is in a format of this kind's alone. Shared ones are told in `detect`."""
        return False

    def is_needed_for(self, examples: list[Any]) -> bool:
        """Of a kind that is another's ``wider`` one."""
        return False

    def format_of(self, path: Path, settings: Any) -> str:
        """A file that fits nothing goes to the usual reader."""
        is_open = settings.format == "auto" or holds_suggestions(path, settings.encoding)
        return self.detect(path, settings) if is_open else str(settings.format)

    def detect(self, path: Path, settings: Any) -> str:
        """By default, the first format after `auto`."""
        return str(get_args(self.data.model_fields["format"].annotation)[1])

    def read(self, path: Path, dataset: Dataset[Any], notes: Counter[str]) -> list[Any] | Splits:
        """One file, in ``dataset.settings.format``. Some formats say which split is which."""
        raise NotImplementedError

    def readable(self, paths: list[Path], notes: Counter[str]) -> list[Path]:
        """Those of a split's files that are read by themselves."""
        return paths

    def read_splits(self, dataset: Dataset[Any], notes: Counter[str]) -> Splits:
        """A split that has no files is empty."""

        def read(path: Path) -> list[Any] | Splits:
            form = self.format_of(path, dataset.settings)
            return self.read(path, dataset.having(format=form), notes)

        return read_splits(dataset, lambda paths: self.readable(paths, notes), read, notes)

    def folds(self, dataset: Dataset[Any], notes: Counter[str]) -> dict[int | None, Splits]:
        """Each with all three splits. One that is no fold of a cross-validation is called None."""
        return folds_of(self.read_splits(dataset, notes), dataset, notes, self.teachable)

    def prepare(
        self, dataset: Dataset[Any], splits: Splits, notes: Counter[str], folder: Path
    ) -> None:
        """Check a fold before it is stored, and write anything else that its models need."""
        if self.labelled:
            check_labels(dataset, splits, self.labelled, notes)

    def baselines(
        self, train: list[Any], scored: Splits, metric: str
    ) -> Iterator[tuple[str, Splits]]:
        """Each system with its predictions."""
        model = self.baseline(train)
        yield model.system, {split: model.predict(own) for split, own in scored.items()}

    def analysis(
        self, train: list[Any], test: list[Any], found: list[Any], metric: str
    ) -> RunDetails:
        """What the report is told about a run's errors."""
        return {}

    def marks(self, example: Any, predicted: Any) -> tuple[list[WordSpan], list[WordSpan]]:
        """Of a kind that `gives_labels`: the gold and the predicted ones, each with its place."""
        return [WordSpan(0, 0, example.label)], [WordSpan(0, 0, predicted)]

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        """The examples in a raw record, by the model's ``data`` settings. ``name`` sets its text
        apart as a document.
        """
        raise NotImplementedError

    def texts(self, example: Any) -> list[list[str]]:
        """Every stretch of an example's words that raw text might hold too."""
        if self.back_translates:
            return [*example.sentences, self.raw_words(example)]
        return list(example.sentences)

    def raw_words(self, example: Any) -> list[str]:
        """The part of an example that its raw text is compared with."""
        return list(example.words)

    def shown(self, example: Any) -> str:
        """On one line, for `unrolled inspect`."""
        raise NotImplementedError

    def compared(self, row: Record) -> list[Line]:
        """A stored example beside what was ``predicted`` for it, for the report."""
        raise NotImplementedError

    def starting_settings(self, tokens: int) -> dict[str, Record]:
        """Keys of `data`, `model` and `training` that `unrolled init` writes for so many words."""
        return {"model": {"word_dropout": 0.2}}


class MarkingKind(TaskKind):
    """A kind that marks words of single sentences, as `unrolled tag` prints them."""

    tokenized = teachable = True

    def spans_of(self, predicted: list[Any]) -> list[WordSpan]:
        return predicted

    def marks(self, example: Any, predicted: Any) -> tuple[list[WordSpan], list[WordSpan]]:
        gold = self.spans_of(getattr(example, "spans", example.labels))
        return gold, [WordSpan(*span) for span in self.spans_of(predicted)]

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        text = record["text"]
        sentences = tokenizer.split_sentences(text, data.language, data.tokenizing)
        return marking(text, sentences, name, next(iter(self.answer)), self.example)


def task_kind(name: str) -> TaskKind:
    kind: TaskKind = imported(f"tasks.{name}.spec:KIND")
    return kind


def teachable_kinds() -> tuple[str, ...]:
    return tuple(name for name in TASKS if task_kind(name).teachable)


def metric_of(kind: str, examples: list[Any], metric: str) -> Metric:
    return task_kind(kind).metric(examples, metric)


def kinds_answering(*keys: str) -> tuple[str, ...]:
    """The kinds of task whose answers to raw text have one of these keys."""
    return tuple(name for name in TASKS if set(keys) & set(task_kind(name).answer))
