"""Labelled examples, and the folder in which a task's prepared ones are kept."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from unrolled.data import tokenizer
from unrolled.data.tags import Span
from unrolled.storage import read_json, read_jsonl


@dataclass
class Sentence:
    words: list[str]
    spans: list[Span] = field(default_factory=list)
    document: str = ""  # empty where the file marks none
    offsets: list[tuple[int, int]] | None = None  # into the document, where there is raw text

    def __post_init__(self) -> None:
        self.spans = [Span(*span) for span in self.spans]

    @property
    def text(self) -> str:
        return " ".join(self.words)


@dataclass
class Labelled:
    """One label a word."""

    words: list[str]
    labels: list[str] = field(default_factory=list)
    document: str = ""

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
    def words(self) -> list[str]:
        return tokenizer.words(self.source)


class Candidate(NamedTuple):
    """An entry of an n-best list."""

    text: str
    score: float


_KINDS = {"tagging": Sentence, "labelling": Labelled, "translation": Pair}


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
