"""Raw text in the units that a task's model reads."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from unrolled.data.corpus import WITHHELD
from unrolled.data.detect import Head
from unrolled.data.examples import is_suggested
from unrolled.data.passages import LONGEST, filled
from unrolled.data.readers.text import Passage, Quoted, read_passages
from unrolled.settings.data import TextSource
from unrolled.teaching.raw_text import Document


def in_documents(train: list[Any]) -> bool:
    return any(example.document and not is_suggested(example) for example in train)


def passages_of(path: Path, rules: TextSource, joined: bool) -> Iterator[Document]:
    """Each paragraph, record or line. With ``joined``, lines between blank ones go together."""
    splitter, passages = read_passages(path, rules)
    by_line = splitter.format in ("lines", "tokenized")
    runs: Iterable[Iterable[Passage]] = ([passage] for passage in passages)
    if joined and by_line and "" in map(str.strip, Head(path, rules.encoding).lines):
        runs = (run for _, run in groupby(passages, lambda line: not line[1].strip()))
    for run in runs:
        found = (words for words in splitter.sentences(run) if WITHHELD not in words)
        yield from filled(found, len, LONGEST)


def as_documents(passage: Document, by_sentence: bool, has_documents: bool) -> list[Document]:
    """The passage, or each of its sentences, or all its words as one text."""
    if has_documents or not passage:
        return [passage] * bool(passage)
    if by_sentence:
        return [[words] for words in passage]
    return [[Quoted(chain(*passage), " ".join(map(written, passage)))]]


def written(words: list[str]) -> str:
    """On one line."""
    return " ".join(words.text.split() if isinstance(words, Quoted) else words)
