"""What the rest of the package needs to know about a kind of task, without torch.

Each kind's ``spec.py`` has a subclass, and an instance of it called ``KIND``.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, Protocol, cast, get_args

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head, holds_suggestions
from unrolled.data.examples import Worded, class_of
from unrolled.data.formats import Format, Formats
from unrolled.data.habits import habits_of
from unrolled.data.tags import WordSpan
from unrolled.data.task_files import S, Splits, check_labels, folds_of, read_splits
from unrolled.kinds import TASKS, imported
from unrolled.runtime.predictor import Fields, Record, Request
from unrolled.scoring.results import RunDetails
from unrolled.settings.data import Habit
from unrolled.settings.tasks import Calibrated, Task
from unrolled.tasks.comparison import Line
from unrolled.tasks.metric import E, Metric, P
from unrolled.tasks.starting import LabelCounts, StartingSettings, for_texts, for_words


class Baseline(Protocol[E, P]):
    """What a model has to beat before it can be said to have learned anything."""

    system: ClassVar[str]  # its name in the tables

    def __init__(self, train: list[E]) -> None: ...

    def predict(self, examples: list[E], /) -> list[P]: ...


class Marks(NamedTuple):
    """The labels of an example, each with its place. A whole text's stand at 0."""

    gold: list[WordSpan]
    predicted: list[WordSpan]


class TaskKind(Generic[S, E, P]):
    settings: ClassVar[type[Task]]
    example: type[E]  # a dataclass
    metric: ClassVar[type[Metric]]
    baseline: ClassVar[type[Baseline]]
    network: ClassVar[str]  # the TaskNetwork in the kind's model.py
    tfidf: ClassVar[str] = ""  # "module:name" of the `Tfidf` that its key of that name asks for
    version: ClassVar[int] = 1  # rises when fine-tuning would give another result
    files: ClassVar[tuple[str, ...]] = ("vocabulary.json", "labels.json")  # beside the weights

    aliases: ClassVar[tuple[str, ...]] = ()  # its usual names, for --task
    unit: ClassVar[str] = "Sentences"  # what an example is, in the report
    counted_as: ClassVar[str] = "examples"  # likewise, in `unrolled inspect`
    labelled: ClassVar[str] = ""  # "texts labelled", if its examples have `labels`
    tokenized: ClassVar[bool] = False  # its files give the words, and it marks some of them
    texts_recur: ClassVar[bool] = False  # several examples are meant to share a text
    teachable: ClassVar[bool] = False  # its network scores rows that another can learn from
    has_scope: ClassVar[bool] = False  # its models say whether a text is like those they met
    back_translates: ClassVar[bool] = False  # its raw text is like its output, not its input
    wider: ClassVar[str] = ""  # the kind to use instead, for files that it `is_needed_for`

    fields: ClassVar[tuple[str, ...]] = ("text",)  # what its model reads of a raw record
    answer: ClassVar[Record]  # a sample of what it gives, for MLflow's signature

    @property
    def data(self) -> type[S]:
        """The class of its `data` settings."""
        return cast(type[S], self.settings.model_fields["data"].annotation)

    @cached_property
    def formats(self) -> Formats[Format[S, E]]:
        """A kind that has no lines in the table has a `read` of its own."""
        return Formats(*get_args(self.settings.model_fields["kind"].annotation))

    @property
    def gives_labels(self) -> bool:
        """To a text, its words or its spans, each with a confidence."""
        return issubclass(self.settings, Calibrated)

    @property
    def baseline_systems(self) -> tuple[str, ...]:
        return (self.baseline.system,)

    def may_need_wider(self, examples: list[E], head: Head) -> bool:
        """Whether its reader may have lost labels that the ``wider`` kind's would keep."""
        return True

    def is_needed_for(self, examples: list[E]) -> bool:
        """Of a kind that is another's ``wider`` one."""
        return False

    def format_of(self, path: Path, settings: S) -> str:
        """A file that passes no test goes to the first format after `auto`."""
        if settings.format != "auto" and not holds_suggestions(path, settings.encoding):
            return settings.format
        first: str = get_args(self.data.model_fields["format"].annotation)[1]
        return self.formats.detect(path, settings.encoding) or first

    def read(self, path: Path, dataset: Dataset[S], notes: Counter[str]) -> list[E] | Splits[E]:
        """One file, in ``dataset.settings.format``. Some formats say which split is which."""
        return self.formats[dataset.settings.format].read(path, dataset, notes)

    def read_splits(self, dataset: Dataset[S], notes: Counter[str]) -> Splits[E]:
        """A split that has no files is empty."""

        def read(path: Path) -> list[E] | Splits[E]:
            form = self.format_of(path, dataset.settings)
            return self.read(path, dataset.having(format=form), notes)

        return read_splits(dataset, self.formats, read, notes)

    def folds(self, dataset: Dataset[S], notes: Counter[str]) -> dict[int | None, Splits[E]]:
        """Each with all three splits. One that is no fold of a cross-validation is called None."""
        return folds_of(self.read_splits(dataset, notes), dataset, notes, self.teachable)

    def habits(self, train: list[E], settings: S) -> list[Habit]:
        """Those under its data's `tokenizing`, if it has that key. Left out, the labels decide."""
        given: list[Habit] | None = getattr(settings, "tokenizing", [])
        return habits_of(cast(list[Worded], train), settings.language) if given is None else given

    def split_by(self, examples: list[E], settings: S, habits: list[Habit]) -> list[E]:
        """Examples as they were read, with the words that raw text has by those habits."""
        return examples

    def prepare(
        self, dataset: Dataset[S], splits: Splits[E], notes: Counter[str], folder: Path
    ) -> None:
        """Check a fold before it is stored, and write anything else that its models need."""
        if self.labelled:
            check_labels(dataset, splits, self.labelled, notes)

    def doubts(self, examples: list[E]) -> dict[str, int]:
        """Warnings of its own that the examples may have been misread, each with a count."""
        return {}

    def baselines(
        self, train: list[E], scored: Splits[E], metric: str
    ) -> Iterator[tuple[str, Splits[P]]]:
        """Each system with its predictions."""
        model = self.baseline(train)
        yield model.system, {split: model.predict(examples) for split, examples in scored.items()}

    def analysis(
        self, train: list[E], test: list[E], predicted: list[P], metric: str
    ) -> RunDetails:
        """What the report is told about a run's errors."""
        return {}

    def marks(self, example: E, predicted: P) -> Marks:
        """Of a kind that `gives_labels`. By default, an example has one."""
        return Marks([WordSpan(0, 0, class_of(example))], [WordSpan(0, 0, cast(str, predicted))])

    def request(self, record: Fields, data: S, name: str) -> Request | None:
        """The examples in a raw record, by the model's ``data`` settings, and how to answer.

        None where the decoder says it all: for a text, or for the words of its sentences.
        """
        return None

    def texts(self, example: E) -> list[list[str]]:
        """Every stretch of an example's words that raw text might hold too."""
        sentences = list(example.sentences)
        return [*sentences, self.raw_words(example)] if self.back_translates else sentences

    def raw_words(self, example: E) -> list[str]:
        """The part of an example that its raw text is compared with."""
        return [word for words in example.sentences for word in words]

    def shown(self, example: E) -> str:
        """On one line, for `unrolled inspect`."""
        raise NotImplementedError

    def compared(self, row: Record) -> list[Line]:
        """A stored example beside what was ``predicted`` for it, for the report."""
        raise NotImplementedError

    def starting_settings(self, labels: LabelCounts) -> StartingSettings:
        """What `unrolled init` writes for such labels."""
        return for_words(labels) if self.tokenized else for_texts()


def task_kind(name: str) -> TaskKind:
    kind: TaskKind = imported(f"tasks.{name}.spec:KIND")
    return kind


def teachable_kinds() -> tuple[str, ...]:
    return tuple(name for name in TASKS if task_kind(name).teachable)


def metric_of(kind: str, examples: list[E], metric: str) -> Metric[E]:
    return task_kind(kind).metric(examples, metric)


def kinds_answering(*keys: str) -> tuple[str, ...]:
    """The kinds of task whose answers to raw text have one of these keys."""
    return tuple(name for name in TASKS if set(keys) & set(task_kind(name).answer))
