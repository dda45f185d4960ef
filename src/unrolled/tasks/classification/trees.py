"""Bracketed trees, one a line, whose nodes are labels: ``(3 (2 quite) (3 good))``."""

import re
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import WordSpan
from unrolled.data.tokenizer import unescaped
from unrolled.errors import InputError
from unrolled.tasks.classification.example import Classified

_PART = re.compile(r"\([^() \t]*|\)|[^() \t]+")  # a no-break space can be part of a word


def read_trees(path: Path, encoding: str) -> list[Classified]:
    texts = []
    for number, line in read_lines(path, encoding):
        if line.strip():
            if (text := _tree(line)) is None:
                problem = "is not one tree. Balance its brackets, and start each with a label."
                raise InputError(path, number, problem)
            texts.append(text)
    return texts


def _tree(line: str) -> Classified | None:
    words, phrases, opened = list[str](), list[WordSpan](), list[tuple[int, str]]()
    for part in _PART.findall(line):
        if part == "(" or (not opened and (words or part[0] != "(")):
            return None
        if part[0] == "(":
            opened.append((len(words), part[1:]))
        elif part == ")":
            start, label = opened.pop()
            phrases.append(WordSpan(start, len(words), label))
        else:
            words.append(unescaped(re.sub(r"\\([/*])", r"\1", part)))
    if opened or any(phrase.start == phrase.end for phrase in phrases):
        return None
    return Classified(words, phrases[-1].label, phrases[:-1])
