"""Settings for reading and preparing data."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from unrolled.kinds import FORMATS
from unrolled.settings.base import Encoding, Label, Name, Patterns, Settings

Habit = Literal[
    "whole_posts",
    "whole_names",
    "handles",
    "whole_clitics",
    "split_hyphens",
    "split_symbols",
    "split_again",
    "characters",
    "spaces",
]


def format_names(kind: str) -> object:
    """The type of a kind's `format`: a Literal of its names in the table."""
    return Literal[("auto", *(name for owner, name, _ in FORMATS if owner == kind))]


class Source(Settings):
    """Where data is and how to read it. What is left out comes from the catalog."""

    source: Name
    """A name under `datasets` or `files`."""
    train: Patterns = ["**/*"]
    """File names or globs inside the source. A dev or test file is never training data."""
    dev: Patterns = []
    """File names or globs of the dev set. With none, a part of the training data is held out."""
    test: Patterns = []
    """File names or globs of the test set. With none, a part of the training data is held out."""
    encoding: Encoding = "utf-8"
    """The encoding of the text files. A byte-order mark overrides it, and JSON is always UTF-8."""
    language: str = "en"
    """The language code that picks the rules for splitting raw text into sentences and words."""


class TextSource(Source):
    tokenizing: list[Habit] = []
    """The habits by which this text is split differently. See docs/data.md#tokenizing."""
    format: format_names("text") = "auto"  # type: ignore[valid-type]
    """How the raw text is laid out. `auto` detects it. See docs/data.md#your-own-files."""
    text_column: str | None = None
    """The column or JSON key that holds the text. Left out, the usual names are tried."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: object) -> object:
        return {"source": value} if isinstance(value, str) else value


class CorpusSettings(Settings):
    incidental = ("workers",)

    text: Annotated[
        list[TextSource],
        BeforeValidator(lambda v: v if isinstance(v, list) else [v]),
        Field(min_length=1),
    ]
    """Where the raw text is: one source, or a list. A name alone stands for `{source: NAME}`."""
    workers: PositiveInt = 1
    """Processes that tokenize shards of the text side by side. The result is the same."""


class TaskSource(Source):
    if TYPE_CHECKING:
        format: str = "auto"  # each kind declares it, with its own names

    folds: Annotated[int, Field(ge=2)] | None = None
    """Cross-validate over this many parts of the labels, or of `mpqa`'s folds."""
    max_examples: PositiveInt | None = None
    """Train on only this many examples, the same for every seed. Dev shrinks in proportion."""
    group_column: str | None = None
    """A column or JSON key, such as a patient's id. Rows that share a value go to one split."""
    silver: Patterns = []
    """File names or globs of labels that no person checked. See docs/no-labels.md."""

    @property
    def has_unchecked(self) -> bool:
        """Whether a model has something to learn from, even with no checked label."""
        return bool(self.silver or getattr(self, "classes", None))


class ColumnData(TaskSource):
    overlapping: ClassVar[bool] = False  # whether its model learns spans that overlap

    tokenizing: list[Habit] | None = None
    """How text is split. Left out, the labels decide. See docs/data.md#tokenizing."""
    word_column: PositiveInt | None = None
    """In `conll` files, the column of the words, counted from 1. Left out, it is detected."""
    tag_column: PositiveInt | None = None
    """In `conll` and `webanno` files, the column of the tags, from 1. Left out, it is detected."""


class MarkedData(ColumnData):
    text_column: str | None = None
    """The column or JSON key that holds the text. Left out, the usual names are tried."""
    tag_names: list[str] = []
    """If the tags in a `spans` file are numbers: the tag that each stands for, from 0."""
    relabel: dict[Label, Label | None] = {}
    """New names for types of span. A type that is renamed to `null` has its spans removed."""


class TableData(TaskSource):
    label_column: str | None = None
    """The column or JSON key that holds the label. Left out, the usual names are tried."""
    relabel: dict[Label, Label | None] = {}
    """New names for labels. A label that is renamed to `null` has its examples dropped."""
    per_class: PositiveInt | None = None
    """Train on this many of each class. The rest become raw text. Dev shrinks in proportion."""
    stratify: bool = True
    """Hold out each class in proportion, and keep pairs that share a premise in one split."""
