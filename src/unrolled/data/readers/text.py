"""Unlabelled text, as a stream of tokenized sentences, and the formats that it comes in."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unrolled.data import limits, tokenizer
from unrolled.data.corpus import WITHHELD
from unrolled.data.detect import Head
from unrolled.data.examples import Content
from unrolled.data.formats import Detectable, Formats
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import TEXT_KEYS, read_records, text_of
from unrolled.data.readers.table import cells_of, layout, places, read_cells
from unrolled.errors import InputError
from unrolled.settings.data import Habit, TextSource

_LONG_PARAGRAPH = 200  # lines; past it a paragraph is cut, so that memory stays bounded
_DETACHED_NOT = re.compile(r"(?<=\w)n 't\b")  # "don 't", where the tasks have "do n't"
_WIKITEXT_JOIN = re.compile(r" @([-,.])@ ")
_WIKITEXT_STOP = re.compile(r'(?<= [.!?]) (?=[^a-z"),;])|(?<= [.!?] ") (?=[A-Z<])')
_SIGN_OFF = re.compile(r"\s*\bReuter\s*$", re.IGNORECASE)
_CONTROL = re.compile(r"&#(?:\d|[12]\d|3[01]|127);|[\x00-\x08\x0b-\x1f\x7f]")


Passage = tuple[int | None, str]  # the line where it starts, and text that no sentence runs out of


class Splitter(NamedTuple):
    """How a file's passages become sentences. It can be sent to another process."""

    path: Path
    format: str
    language: str
    habits: list[Habit]

    def sentences(self, passages: Iterable[Passage]) -> Iterator[list[str]]:
        split = TEXT_FORMATS[self.format].split
        for line, text in passages:
            if self.format == "characters":
                yield list(text)  # an empty line is part of a symbol stream
                continue
            for words in filter(None, split(text, self)):
                if len(text) > limits.WORD:
                    limits.check_sentence(self.path, line, words, limits.SENTENCE)
                yield words


def read_text(path: Path, settings: TextSource) -> Iterator[list[str]]:
    splitter, passages = read_passages(path, settings)
    return splitter.sentences(passages)


def read_passages(path: Path, settings: TextSource) -> tuple[Splitter, Iterable[Passage]]:
    form = TEXT_FORMATS[name := text_format(path, settings)]
    splitter = Splitter(path, name, form.language or settings.language, settings.tokenizing)
    return splitter, form.read(path, settings)


def text_format(path: Path, settings: TextSource) -> str:
    if settings.format != "auto":
        return str(settings.format)
    return TEXT_FORMATS.detect(path, settings.encoding) or "text"


def _by_rules(text: str, splitter: Splitter) -> Iterator[list[str]]:
    unit = tokenizer.unit_of(splitter.language, splitter.habits)
    for start, end in tokenizer.sentences(text, splitter.language, splitter.habits):
        yield tokenizer.words(text[start:end], unit)


def _given(text: str, splitter: Splitter) -> Iterator[list[str]]:
    if tokenizer.splits_given(splitter.habits):
        yield tokenizer.words(text, tokenizer.unit_of(splitter.language, splitter.habits))
    else:
        yield tokenizer.spaced_words(text)


def _lines(path: Path, settings: TextSource) -> Iterable[Passage]:
    return read_lines(path, settings.encoding)


@dataclass(frozen=True)
class TextFormat(Detectable):
    read: Callable[[Path, TextSource], Iterable[Passage]] = _lines
    split: Callable[[str, Splitter], Iterable[list[str]]] = _by_rules  # a passage into sentences
    language: str = ""  # if the format has only one


def _paragraphs(path: Path, settings: TextSource) -> Iterator[Passage]:
    first, held = 1, list[str]()
    for number, line in read_lines(path, settings.encoding):
        held.append(line)
        can_cut = line.rstrip().endswith((".", "!", "?")) or len(held) >= 2 * _LONG_PARAGRAPH
        if not line.strip() or (len(held) >= _LONG_PARAGRAPH and can_cut):
            yield first, "\n".join(held)
            first, held = number + 1, []
    yield first, "\n".join(held)


def _has_a_passage_a_line(head: Head) -> bool:
    """Otherwise its lines are wrapped, or blank ones part its paragraphs."""
    lengths = sorted(len(line.rstrip()) for line in head.filled)
    if len(lengths) < 20:
        return False
    margin = lengths[len(lengths) * 19 // 20]
    wrapped = margin <= 160 and sum(n > 0.8 * margin for n in lengths) > 0.4 * len(lengths)
    wrapped &= sum(bool(re.search(r"[.,。，]", line)) for line in head.filled) > len(lengths) / 10
    return not wrapped and len(lengths) >= 0.9 * len(head.lines)


def _is_tokenized(head: Head) -> bool:
    """A file of tags is refused here, since it has failed the tests for JSON and for tables."""
    head.refuse_markup()
    if head.conllu or (len(head.filled) > 20 and head.columned() is Content.SPANS):
        remedy = "Use it as a task's data, or set `format: text` to read its tags as words."
        raise InputError(head.path, None, f"is labelled, and no plain text. {remedy}")
    return head.mostly(r""".* [.!?]( ["')]+)?\s*""")


def _records(path: Path, settings: TextSource) -> Iterator[Passage]:
    for number, record in read_records(path, settings.encoding, Counter()):
        yield number, text_of(path, number, record, settings.text_column)


def _is_table(head: Head) -> bool:
    if head.json:
        return False
    header = cells_of(head.filled[0], layout(head.lines)[0]) if head.filled else []
    is_headed = places(header, {"": TEXT_KEYS}) and (header[1:] or head.path.suffix == ".csv")
    return head.workbook or bool(is_headed)


def _cells(path: Path, settings: TextSource) -> Iterable[Passage]:
    names = [settings.text_column] if settings.text_column else TEXT_KEYS
    rows = read_cells(path, settings.encoding, {"text_column": names}, Counter())
    return ((number, text) for number, (text,), _ in rows)


def _wikitext(line: str, splitter: Splitter) -> Iterator[list[str]]:
    """A line is a heading, which is left out, or a paragraph of spaced words."""
    line = " ".join(line.replace("\ufeff", "").split())
    if not (line.startswith("= ") and line.endswith(" =")):
        joined = _DETACHED_NOT.sub(" n't", _WIKITEXT_JOIN.sub(r"\1", line))
        for sentence in _WIKITEXT_STOP.split(joined):
            yield [WITHHELD if "<unk>" in w else w for w in tokenizer.spaced_words(sentence)]


def read_paragraphs(path: Path, encoding: str) -> Iterator[str]:
    """Of each ``<BODY>`` in Reuters-21578's SGML. Headlines and bare tables are left out."""
    body: list[str] | None = None
    opened, articles = 0, 0
    for number, line in read_lines(path, encoding):
        articles += "<REUTERS" in line
        if "<BODY>" in line:
            if body is not None:
                break
            body, opened, line = [], number, line.partition("<BODY>")[2]
        if body is not None:
            inside, closed, _ = line.partition("</BODY>")
            body.append(inside)
            if closed:
                text = _SIGN_OFF.sub("", html.unescape(_CONTROL.sub("", "\n".join(body))))
                yield from re.split(r"\n[ \t]+", text)  # an indent starts a paragraph
                body = None
    if body is not None:
        raise InputError(path, opened, "this <BODY> is never closed. Get a fresh copy.")
    if not articles:
        raise InputError(path, None, "holds no <REUTERS> articles. Set another `format`.")


TEXT_FORMATS = Formats[TextFormat]("text")
TEXT = TextFormat(_paragraphs)
LINES = TextFormat(test=_has_a_passage_a_line)
TOKENIZED = TextFormat(split=_given, test=_is_tokenized)
JSONL = TextFormat(_records, test=lambda head: head.json)
TABLE = TextFormat(_cells, test=_is_table)
CHARACTERS = TextFormat()
LM1B = TextFormat(split=lambda text, _: [tokenizer.spaced_words(_DETACHED_NOT.sub(" n't", text))])
WIKITEXT = TextFormat(split=_wikitext)
REUTERS = TextFormat(
    lambda path, settings: ((None, text) for text in read_paragraphs(path, settings.encoding)),
    language="en",
)
