"""Sizes past which input is refused, because it is far likelier to be damaged than real."""

import re
from pathlib import Path

from unrolled.errors import InputError, UserError

LINE = 250_000_000  # characters, also of a file that has to be read whole
WORD = 100_000  # characters
SENTENCE = 1_000_000  # words, in text to pretrain on
LABELLED_SENTENCE = 100_000
WORKBOOK = 1_000_000_000  # bytes, unpacked
SHEET = 20_000_000  # cells
TEXT = 4_000_000  # characters of one text that a model is given
WORDS = 100_000  # of a sentence in it, or of a text that is classified
EMBEDDED = 50_000  # words of a sentence
_HALF = re.compile("[\ud800-\udfff]")


def fault_of(text: object, most: int = TEXT) -> str:
    """What is wrong with a text for a model, if anything."""
    if not isinstance(text, str):
        return f"is {str(text)[:40]} ({type(text).__name__}), which is no text. Leave it out."
    if len(text) > most:
        return f"has {len(text):,} characters, and the limit is {most:,}. Break it up."
    if not text.isascii() and _HALF.search(text):
        return "has half of an emoji, as a lone \\ud… code. Remove it."
    return ""


def fault_of_words(words: list[str], most: int) -> str:
    if len(words) > most:
        problem = f"has a sentence of {len(words):,} words, and the limit is {most:,}."
        return f"{problem} Break it up. It starts {' '.join(words[:8])[:40]!r}."
    if words and len(word := max(words, key=len)) > WORD:
        problem = f"has a word of {len(word):,} characters, and the limit is {WORD:,}."
        return f"{problem} Remove it. It starts {word[:40]!r}."
    return ""


def check_text(text: object, what: str, most: int = TEXT) -> None:
    if fault := fault_of(text, most):
        raise UserError(f"The {what} {fault}")


def check_sentence(path: Path, line: int | None, words: list[str], most: int) -> None:
    if fault := fault_of_words(words, most):
        raise InputError(path, line, fault)
