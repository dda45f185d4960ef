"""Unlabelled text, as a stream of tokenized sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from unrolled.data import tokenizer
from unrolled.data.corpus import WITHHELD
from unrolled.data.detect import format_of
from unrolled.data.readers import reuters
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import TEXT_KEYS, read_records, text_of
from unrolled.data.readers.table import read_table
from unrolled.settings.data import TextSource

_LONG_PARAGRAPH = 200  # lines; past it a paragraph is cut, so that memory stays bounded
_DETACHED_NOT = re.compile(r"(?<=\w)n 't\b")  # "don 't", where the tasks have "do n't"
_WIKITEXT_JOIN = re.compile(r" @([-,.])@ ")
_WIKITEXT_STOP = re.compile(r'(?<= [.!?]) (?=[^a-z"),;])|(?<= [.!?] ") (?=[A-Z<])')


def read_text(path: Path, settings: TextSource) -> Iterator[list[str]]:
    lines = (line for _, line in read_lines(path, settings.encoding))
    found: Iterable[list[str]]
    match format_of(path, "text", settings):
        case "characters":
            return map(list, lines)  # an empty line is part of a symbol stream
        case "text":
            found = _running_text(_paragraphs(lines), settings.language)
        case "lines":
            found = _running_text(lines, settings.language)
        case "jsonl":
            records = read_records(path, settings.encoding, Counter())
            texts = (text_of(path, *record, settings.text_column) for record in records)
            found = _running_text(texts, settings.language)
        case "table":
            names = [settings.text_column] if settings.text_column else TEXT_KEYS
            rows = read_table(path, settings.encoding, {"text_column": names})
            found = _running_text((text for _, (text,) in rows), settings.language)
        case "reuters":
            found = _running_text(reuters.read_paragraphs(path, settings.encoding), "en")
        case "tokenized":
            found = map(tokenizer.spaced_words, lines)
        case "lm1b":
            found = (tokenizer.spaced_words(_DETACHED_NOT.sub(" n't", line)) for line in lines)
        case _:
            found = _wikitext(lines)
    return (words for words in found if words)


def _running_text(paragraphs: Iterable[str], language: str) -> Iterator[list[str]]:
    unit = tokenizer.unit_of(language)
    for paragraph in paragraphs:
        for start, end in tokenizer.sentences(paragraph, language):
            yield tokenizer.words(paragraph[start:end], unit)


def _wikitext(lines: Iterable[str]) -> Iterator[list[str]]:
    """A line is a heading, which is left out, or a paragraph of spaced words."""
    for line in lines:
        line = " ".join(line.replace("\ufeff", "").split())
        if not (line.startswith("= ") and line.endswith(" =")):
            joined = _DETACHED_NOT.sub(" n't", _WIKITEXT_JOIN.sub(r"\1", line))
            for sentence in _WIKITEXT_STOP.split(joined):
                yield [WITHHELD if "<unk>" in w else w for w in tokenizer.spaced_words(sentence)]


def _paragraphs(lines: Iterator[str]) -> Iterator[str]:
    held: list[str] = []
    for line in lines:
        held.append(line)
        can_cut = line.rstrip().endswith((".", "!", "?")) or len(held) >= 2 * _LONG_PARAGRAPH
        if not line.strip() or (len(held) >= _LONG_PARAGRAPH and can_cut):
            yield "\n".join(held)
            held = []
    yield "\n".join(held)
