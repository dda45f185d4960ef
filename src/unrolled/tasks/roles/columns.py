"""The predicates' columns of CoNLL-2012's format."""

import re
from collections import Counter
from pathlib import Path

from unrolled.data.readers.conll2012 import Rows, read_sentences, unmasked
from unrolled.data.tags import WordSpan
from unrolled.errors import InputError
from unrolled.tasks.roles.example import Proposition

_ROLE = re.compile(r"((?:\([^()*]+)*)\*(\)*)")


_PREDICATE = ("V", "C-V")


def read_propositions(path: Path, encoding: str, notes: Counter[str]) -> list[Proposition]:
    found = []
    for document, rows in read_sentences(path, encoding):
        found += propositions(path, rows, unmasked(path, rows), document, notes)
    return found


def propositions(
    path: Path, rows: Rows, words: list[str], document: str, notes: Counter[str]
) -> list[Proposition]:
    """PropBank's own files have the roles from column 9 on, and no column after them."""
    first, found = rows[0][1], []
    for number, cells in rows:
        if len(cells) != len(first) or len(cells) < 8:
            problem = "should have as many columns as the rest of its sentence, and 8 or more."
            raise InputError(path, number, f"{problem} Write * or - in an empty one.")
    short = len(first) == 8 or _ROLE.fullmatch(first[8])
    for column in range(8, len(first)) if short else range(11, len(first) - 1):
        spans = _arguments(path, rows, column, notes)
        if verbs := [span.start for span in spans if span.label == "V"]:
            arguments = [span for span in spans if span.label not in _PREDICATE]
            found.append(Proposition(words, arguments, document, predicate=verbs[0]))
        else:
            notes["columns of roles dropped for marking no predicate"] += 1
    return found


def _arguments(path: Path, rows: Rows, column: int, notes: Counter[str]) -> list[WordSpan]:
    spans, opened = list[WordSpan](), list[tuple[int, str]]()
    remedy = "Write roles as (ARG0*, * and *), and close each in its sentence."
    for index, (number, cells) in enumerate(rows):
        if cell := _ROLE.fullmatch(cells[column]):
            opened += [(index, label) for label in cell[1].split("(")[1:]]
        if not cell or len(cell[2]) > len(opened):
            raise InputError(path, number, f"has {cells[column]!r} as a role. {remedy}")
        for _ in cell[2]:
            start, label = opened.pop()
            if opened and label not in _PREDICATE:
                notes["roles dropped for lying inside another"] += 1
            else:
                spans.append(WordSpan(start, index + 1, label))
    if opened:
        raise InputError(path, rows[opened[0][0]][0], f"opens a role that never ends. {remedy}")
    return spans
