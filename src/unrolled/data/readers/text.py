"""Unlabelled text, as a stream of tokenized sentences."""

import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data import tokenizer
from unrolled.data.readers.lines import read_lines
from unrolled.settings.data import TextSource

_LONG_PARAGRAPH = 200  # lines; past it a paragraph is cut, so that memory stays bounded
_DETACHED_NOT = re.compile(r"(?<=\w)n 't\b")


def read_text(path: Path, settings: TextSource) -> Iterator[list[str]]:
    lines = (line for _, line in read_lines(path, settings.encoding))
    if settings.format == "text":
        found = (
            tokenizer.words(paragraph[start:end])
            for paragraph in _paragraphs(lines)
            for start, end in tokenizer.sentences(paragraph, settings.language)
        )
    else:
        if settings.format == "lm1b":  # it writes "don 't" where the tasks have "do n't"
            lines = (_DETACHED_NOT.sub(" n't", line) for line in lines)
        found = (_spaced_words(line) for line in lines)
    return (words for words in found if words)


def _spaced_words(line: str) -> list[str]:
    words = line.split()
    return words if line.isascii() else [tokenizer.normalize(word) for word in words]


def _paragraphs(lines: Iterator[str]) -> Iterator[str]:
    held: list[str] = []
    for line in lines:
        held.append(line)
        can_cut = line.rstrip().endswith((".", "!", "?")) or len(held) >= 2 * _LONG_PARAGRAPH
        if not line.strip() or (len(held) >= _LONG_PARAGRAPH and can_cut):
            yield "\n".join(held)
            held = []
    yield "\n".join(held)
