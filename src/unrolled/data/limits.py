"""Sizes past which a file is refused, because it is far likelier to be damaged than real."""

from pathlib import Path

from unrolled.errors import InputError

LINE = 250_000_000  # characters, also of a file that has to be read whole
WORD = 100_000  # characters
SENTENCE = 1_000_000  # words, in text to pretrain on
LABELLED_SENTENCE = 100_000
WORKBOOK = 1_000_000_000  # bytes, unpacked
SHEET = 20_000_000  # cells


def check_sentence(path: Path, line: int | None, words: list[str], most: int) -> None:
    if len(words) > most:
        problem = f"has a sentence of {len(words):,} words, and the limit is {most:,}."
        opening = " ".join(words[:8])[:40]
        raise InputError(path, line, f"{problem} Break it up. It starts {opening!r}.")
    if words and len(word := max(words, key=len)) > WORD:
        problem = f"has a word of {len(word):,} characters, and the limit is {WORD:,}."
        raise InputError(path, line, f"{problem} Remove it. It starts {word[:40]!r}.")
