"""What every labelled example has, and the examples that several kinds of task share."""

from dataclasses import dataclass, field
from typing import Protocol

from unrolled.data.tags import WordSpan

SUGGESTED = "suggested:"  # how the document of an example that `unrolled suggest` chose is named
_GROUP_END = "\t"  # follows the value of `group_column` in the name of an example's document


class Example(Protocol):
    document: str  # empty where the file marks none

    @property
    def text(self) -> str:
        """What its copies share with it."""

    @property
    def sentences(self) -> list[list[str]]:
        """The stretches of words that an embedding reads, each by itself."""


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

    def __post_init__(self) -> None:
        self.spans = [WordSpan(*span) for span in self.spans]

    @property
    def labels(self) -> list[str]:
        return [span.label for span in self.spans]

    def bracketed(self) -> str:
        words = list(self.words)
        for start, end, label in sorted(self.spans, key=lambda span: span.end - span.start):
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
class Categorised(OneSentence):
    """Any number of labels for a whole text."""

    words: list[str]
    labels: list[str] = field(default_factory=list)
    document: str = ""


def in_group(value: str) -> str:
    """How the name of a document starts that has this value of `group_column`."""
    return " ".join(value.split()) + _GROUP_END if value.strip() else ""


def group_of(example: Example) -> str:
    group, end, _ = example.document.removeprefix(SUGGESTED).partition(_GROUP_END)
    return group + end if end else ""


def is_suggested(example: Example) -> bool:
    return example.document.startswith(SUGGESTED)
