"""Labels kept as character offsets into text files that lie beside them.

Tab-separated rows: ``document NAME SPLIT SHA256``, then ``START END START:END:LABEL...`` for each
of its sentences.
"""

import hashlib
from collections import Counter
from pathlib import Path

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import word_spans
from unrolled.data.tokenizer import tokenize
from unrolled.errors import InputError


def read_standoff(path: Path, notes: Counter[str]) -> dict[str, list[Sentence]]:
    splits: dict[str, list[Sentence]] = {split: [] for split in SPLITS}
    name = split = text = ""
    for number, line in read_lines(path):
        cells = line.strip().split("\t")
        if not cells[0] or line.startswith("#"):
            continue
        try:
            if cells[0] == "document":
                _, name, split, digest = cells
                text = _document(path, number, name, digest)
            else:
                splits[split].append(_sentence(text, name, cells, notes))
        except (ValueError, KeyError):
            problem = (
                "should be `document NAME train|dev|test SHA256` or, after that, "
                "`START END START:END:LABEL ...` with offsets inside the text, separated by tabs."
            )
            raise InputError(path, number, problem) from None
    return splits


def _document(path: Path, number: int, name: str, digest: str) -> str:
    file = path.parent / name
    if not file.is_file():
        raise InputError(path, number, f"names {name}, which is missing. Put it beside this file.")
    raw = file.read_bytes()
    if hashlib.sha256(raw).hexdigest() != digest:
        problem = f"{name} has changed since it was labelled. Restore the text, or label it again."
        raise InputError(path, number, problem)
    return raw.decode()


def _sentence(text: str, document: str, cells: list[str], notes: Counter[str]) -> Sentence:
    start, end = map(int, cells[:2])
    tokens = tokenize(text[start:end])
    if not tokens or not 0 <= start < end <= len(text):
        raise ValueError
    offsets = [(start + token.start, start + token.end) for token in tokens]
    marks = sorted((int(a), int(b), label) for a, b, label in (c.split(":", 2) for c in cells[2:]))
    if any(not label or first < start or last > end for first, last, label in marks):
        raise ValueError
    spans = word_spans(marks, offsets, notes)
    return Sentence([token.word for token in tokens], spans, document, offsets)
