"""Labelled examples, and the folder in which a task's prepared ones are kept."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from unrolled.data import tokenizer
from unrolled.data.tags import Span
from unrolled.storage import read_json, read_jsonl


class Example(Protocol):
    document: str  # empty where the file marks none

    @property
    def text(self) -> str:
        """Examples with the same text stay on one side of a split."""

    @property
    def sentences(self) -> list[list[str]]:
        """The stretches of words that an embedding reads, each by itself."""


class _OneSentence:
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def sentences(self) -> list[list[str]]:
        return [self.words]


@dataclass
class Sentence(_OneSentence):
    words: list[str]
    spans: list[Span] = field(default_factory=list)
    document: str = ""
    offsets: list[tuple[int, int]] | None = None  # into the document, where there is raw text

    def __post_init__(self) -> None:
        self.spans = [Span(*span) for span in self.spans]

    @property
    def labels(self) -> list[str]:
        return [span.label for span in self.spans]


@dataclass
class Proposition(Sentence):
    """A sentence with one of its predicates, and that predicate's arguments as spans."""

    predicate: int = 0


@dataclass
class Labelled(_OneSentence):
    """One label a word."""

    words: list[str]
    labels: list[str] = field(default_factory=list)
    document: str = ""


@dataclass
class Classified(_OneSentence):
    """One label for a whole text, and any for phrases inside it."""

    words: list[str]
    label: str = ""
    phrases: list[Span] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.phrases = [Span(*span) for span in self.phrases]

    @property
    def labels(self) -> list[str]:
        return [self.label]


@dataclass
class Inference:
    premise: list[str]
    hypothesis: list[str]
    label: str = ""
    document: str = ""

    @property
    def text(self) -> str:
        return "\n".join(map(" ".join, self.sentences))

    @property
    def sentences(self) -> list[list[str]]:
        return [self.premise, self.hypothesis]

    @property
    def labels(self) -> list[str]:
        return [self.label]


class Answer(NamedTuple):
    text: str
    start: int  # in characters of the context


@dataclass
class Question:
    context: str
    question: str
    answers: list[Answer] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.answers = [Answer(*answer) for answer in self.answers]

    @property
    def text(self) -> str:
        return self.context

    @property
    def tokens(self) -> list[tokenizer.Token]:
        return _tokens(self.context)

    @property
    def sentences(self) -> list[list[str]]:
        return [[token.word for token in _tokens(text)] for text in (self.context, self.question)]


Cluster = list[tuple[int, int]]  # mentions: the first word and the one after the last


@dataclass
class Document:
    """Mentions are counted in words from the start of the document."""

    sentences: list[list[str]]
    clusters: list[Cluster] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.clusters = [[(start, end) for start, end in cluster] for cluster in self.clusters]

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence]

    @property
    def text(self) -> str:
        return " ".join(self.words)


@dataclass
class Pair:
    source: str
    target: str = ""
    document: str = ""

    @property
    def text(self) -> str:
        return self.source

    @property
    def sentences(self) -> list[list[str]]:
        return [tokenizer.words(self.source)]


class Candidate(NamedTuple):
    """An entry of an n-best list."""

    text: str
    score: float


_tokens = lru_cache(1 << 14)(tokenizer.tokenize)  # a context has many questions and epochs
_KINDS = {
    "tagging": Sentence,
    "labelling": Labelled,
    "translation": Pair,
    "classification": Classified,
    "entailment": Inference,
    "answering": Question,
    "roles": Proposition,
    "coreference": Document,
}


class TaskData:
    """What the prepare stage wrote: ``data.json`` and one JSON line an example for each split."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = read_json(folder / "data.json")

    def examples(self, split: str) -> list[Any]:
        kind = _KINDS[self.about["kind"]]
        return [kind(**row) for row in read_jsonl(self.folder / f"{split}.jsonl")]

    def folds(self) -> list["TaskData"]:
        """This one, and any later folds of a cross-validation."""
        later = self.about.get("folds", [])[1:]
        return [self, *(TaskData(self.folder / f"fold{fold}") for fold in later)]
