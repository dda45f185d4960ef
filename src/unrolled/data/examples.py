"""What every labelled example has, and the examples that several kinds of task share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Protocol, Self, TypeGuard, TypeVar

from unrolled.data.tags import WordSpan, in_order, touched
from unrolled.data.tokenizer import Quoted, quote_of

SUGGESTED = "suggested:"  # how the document of an example that `unrolled suggest` chose is named
_GROUP_END = "\t"  # follows the value of `group_column` in the name of an example's document


class Content(Enum):
    """What a file holds, as far as a format that several kinds of task share shows it."""

    SPANS = auto()
    WORD_LABELS = auto()
    LABELLED_TEXTS = auto()
    LABELLED_PAIRS = auto()
    TRANSLATIONS = auto()


class Example(Protocol):
    document: str  # empty where the file marks none

    @property
    def text(self) -> str:
        """What its copies share with it."""

    @property
    def sentences(self) -> list[list[str]]:
        """The stretches of words that an embedding reads, each by itself."""


class Worded(Example, Protocol):
    """An example that is one sentence or text."""

    words: list[str]


class OneLabel(Example, Protocol):
    """An example that belongs to one class."""

    label: str

    @property
    def labels(self) -> list[str]: ...


E = TypeVar("E", bound=Example)


class OneSentence:
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def sentences(self) -> list[list[str]]:
        return [self.words]


@dataclass
class Sentence(OneSentence):
    words: list[str]
    spans: list[WordSpan] = field(default_factory=list)
    document: str = ""
    offsets: list[tuple[int, int]] | None = None  # into the document, where there is raw text
    # Spans that start or end inside a word, or that hold the end of a sentence, at their offsets.
    inexact: Sequence[tuple[int, int, str]] = ()

    def __post_init__(self) -> None:
        self.spans = [span if type(span) is WordSpan else WordSpan(*span) for span in self.spans]

    @property
    def labels(self) -> list[str]:
        return [label for _, _, label in (*self.spans, *self.inexact)]

    def ranges(self) -> list[tuple[int, int, str]]:
        """Every span at its character offsets, which it must have."""
        at = self.offsets or []
        return [*((at[a][0], at[b - 1][1], label) for a, b, label in self.spans), *self.inexact]

    def widened(self) -> list[WordSpan]:
        """The words that each inexact span touches."""
        return [touched(mark, self.offsets or []) for mark in self.inexact]

    def learnable(self) -> Self:
        """An inexact span is nearer to the words that it touches than to none."""
        if not self.inexact:
            return self
        return replace(self, spans=in_order([*self.spans, *self.widened()]), inexact=())

    def wanted(self) -> list[WordSpan]:
        """Every span, for counting exact matches. No prediction equals an inexact one."""
        nowhere = (WordSpan(-n, -n, mark[2]) for n, mark in enumerate(self.inexact, 1))
        return [*self.spans, *nowhere]

    def bracketed(self) -> str:
        words = list(self.words)
        for start, end, label in sorted(
            self.learnable().spans, key=lambda span: span.end - span.start
        ):
            words[start] = f"[{words[start]}"
            words[end - 1] += f"]{label}"
        return " ".join(words)


@dataclass
class Labelled(OneSentence):
    """One label a word."""

    words: list[str]
    labels: list[str] = field(default_factory=list)
    document: str = ""


@dataclass
class Classified(OneSentence):
    """One label for a whole text, and any for phrases inside it."""

    words: list[str]
    label: str = ""
    phrases: list[WordSpan] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.phrases = [WordSpan(*span) for span in self.phrases]

    @property
    def labels(self) -> list[str]:
        return [self.label]


@dataclass
class Categorised(OneSentence):
    """Any number of labels for a whole text."""

    words: list[str]
    labels: list[str] = field(default_factory=list)
    document: str = ""


def row_of(example: Example) -> dict[str, Any]:
    """As it is stored, with the text that each field of words was split from."""
    row = {key: value for key, value in vars(example).items() if value != ()}
    written = {key: text for key, value in row.items() if (text := quote_of(value))}
    return row | {"written": written} if written else row


def example_of(kind: type[E], row: dict[str, Any]) -> E:
    fields = {key: value for key, value in row.items() if key not in ("written", "predicted")}
    quoted = {key: Quoted(row[key], text) for key, text in row.get("written", {}).items()}
    return kind(**fields | quoted)


def labels_of(example: Example) -> Sequence[str]:
    """Of its spans, its words or its text. Some kinds of example have none."""
    return getattr(example, "labels", ())


def has_one_label(example: Example) -> TypeGuard[OneLabel]:
    return hasattr(example, "label")


def class_of(example: Example) -> str:
    return example.label if has_one_label(example) else ""


def in_group(value: str) -> str:
    """How the name of a document starts that has this value of `group_column`."""
    return " ".join(value.split()) + _GROUP_END if value.strip() else ""


def group_of(example: Example) -> str:
    group, end, _ = example.document.removeprefix(SUGGESTED).partition(_GROUP_END)
    return group + end if end else ""


def is_suggested(example: Example) -> bool:
    return example.document.startswith(SUGGESTED)
