"""Unlabelled text, as a stream of tokenized sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from unrolled.data import limits, tokenizer
from unrolled.data.corpus import WITHHELD
from unrolled.data.detect import text_format
from unrolled.data.readers import reuters
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import TEXT_KEYS, read_records, text_of
from unrolled.data.readers.table import read_table
from unrolled.settings.data import Habit, TextSource

_LONG_PARAGRAPH = 200  # lines; past it a paragraph is cut, so that memory stays bounded
_DETACHED_NOT = re.compile(r"(?<=\w)n 't\b")  # "don 't", where the tasks have "do n't"
_WIKITEXT_JOIN = re.compile(r" @([-,.])@ ")
_WIKITEXT_STOP = re.compile(r'(?<= [.!?]) (?=[^a-z"),;])|(?<= [.!?] ") (?=[A-Z<])')


Passage = tuple[int | None, str]  # the line where it starts, and text that no sentence runs out of


class Quoted(list[str]):
    """Words that know how they were written."""

    def __init__(self, words: Iterable[str], text: str) -> None:
        super().__init__(words)
        self.text = text


class Splitter(NamedTuple):
    """How a file's passages become sentences. It can be sent to another process."""

    path: Path
    format: str
    language: str
    habits: list[Habit]

    def sentences(self, passages: Iterable[Passage]) -> Iterator[list[str]]:
        for line, text in passages:
            if self.format == "characters":
                yield list(text)  # an empty line is part of a symbol stream
                continue
            for words in filter(None, self._split(text)):
                if len(text) > limits.WORD:
                    limits.check_sentence(self.path, line, words, limits.SENTENCE)
                yield words

    def _split(self, text: str) -> Iterable[list[str]]:
        match self.format:
            case "tokenized":
                return [tokenizer.spaced_words(text)]
            case "lm1b":
                return [tokenizer.spaced_words(_DETACHED_NOT.sub(" n't", text))]
            case "wikitext":
                return _wikitext(text)
        unit = tokenizer.unit_of(self.language, self.habits)
        spans = tokenizer.sentences(text, self.language, self.habits)
        return (Quoted(tokenizer.words(own, unit), own) for own in (text[a:b] for a, b in spans))


def read_text(path: Path, settings: TextSource) -> Iterator[list[str]]:
    splitter, passages = read_passages(path, settings)
    return splitter.sentences(passages)


def read_passages(path: Path, settings: TextSource) -> tuple[Splitter, Iterable[Passage]]:
    form, encoding = text_format(path, settings), settings.encoding
    passages: Iterable[Passage]
    match form:
        case "text":
            passages = _paragraphs(read_lines(path, encoding))
        case "jsonl":
            records = read_records(path, encoding, Counter())
            passages = ((n, text_of(path, n, one, settings.text_column)) for n, one in records)
        case "table":
            names = [settings.text_column] if settings.text_column else TEXT_KEYS
            passages = (
                (n, text) for n, (text,) in read_table(path, encoding, {"text_column": names})
            )
        case "reuters":
            passages = ((None, text) for text in reuters.read_paragraphs(path, encoding))
        case _:
            passages = read_lines(path, encoding)
    language = "en" if form == "reuters" else settings.language
    return Splitter(path, form, language, settings.tokenizing), passages


def _wikitext(line: str) -> Iterator[list[str]]:
    """A line is a heading, which is left out, or a paragraph of spaced words."""
    line = " ".join(line.replace("\ufeff", "").split())
    if not (line.startswith("= ") and line.endswith(" =")):
        joined = _DETACHED_NOT.sub(" n't", _WIKITEXT_JOIN.sub(r"\1", line))
        for sentence in _WIKITEXT_STOP.split(joined):
            yield [WITHHELD if "<unk>" in w else w for w in tokenizer.spaced_words(sentence)]


def _paragraphs(lines: Iterator[tuple[int, str]]) -> Iterator[Passage]:
    first, held = 1, list[str]()
    for number, line in lines:
        held.append(line)
        can_cut = line.rstrip().endswith((".", "!", "?")) or len(held) >= 2 * _LONG_PARAGRAPH
        if not line.strip() or (len(held) >= _LONG_PARAGRAPH and can_cut):
            yield first, "\n".join(held)
            first, held = number + 1, []
    yield first, "\n".join(held)
