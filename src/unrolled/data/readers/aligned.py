"""Texts in one file, and their tags or classes on the same lines of another."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from unrolled.data.readers.lines import is_plain, read_lines
from unrolled.data.readers.records import first_lines
from unrolled.data.readers.table import is_language
from unrolled.data.tags import are_tags
from unrolled.errors import InputError

_MOST, _HEAD = 60, 200  # files, and lines of each, that are looked at
_CLASS = re.compile(r"\d+|[a-z][a-z\d_#./-]{2,}|[A-Z]\w*[A-Z_]\w*", re.ASCII)
Test = Callable[[list[str]], bool]  # whether a file's first lines are labels


def are_tag_lines(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip()]
    return 2 * sum(map(are_tags, rows)) > len(rows) and any(row[1:] and "O" in row for row in rows)


def are_class_lines(lines: list[str]) -> bool:
    labels = [line.strip() for line in lines if line.strip()]
    if not labels or any(len(label.split()) > 3 or "\t" in label for label in labels):
        return False
    is_named = len(labels) < 4 and all(map(_CLASS.fullmatch, labels))
    return not are_tag_lines(lines) and (is_named or 2 * len(set(labels)) <= len(labels))


def paired(paths: list[Path], encoding: str, is_labels: Test) -> dict[Path, Path]:
    """Each file of labels, with the file of running text whose name is most like its own."""
    plain = [path for path in paths if is_plain(path)]
    if not 1 < len(plain) <= _MOST:
        return {}
    heads = {path: [*filter(str.strip, first_lines(path, encoding, _HEAD))] for path in plain}
    texts = [path for path, lines in heads.items() if _are_texts(lines)]
    found = {}
    for labels in (path for path, lines in heads.items() if is_labels(lines)):
        if is_labels is are_class_lines and is_language(labels.suffix[1:]):
            continue  # a side of a translation, of a few short lines
        near = [path for path in texts if path.parent == labels.parent] or texts
        near = [path for path in near if 0.5 < len(heads[path]) / len(heads[labels]) < 2]
        likeness = {path: SequenceMatcher(None, str(path), str(labels)).ratio() for path in near}
        if near:
            found[labels] = max(near, key=likeness.__getitem__)
    return found


def taken(paths: list[Path], encoding: str, is_labels: Test) -> list[Path]:
    """Those pairs, and what other lists of labels or of words lie beside them."""
    pairs = paired(paths, encoding, is_labels)
    folders = {path.parent for pair in pairs.items() for path in pair}
    beside = (path for path in paths if path.parent in folders and is_plain(path))
    lists = (path for path in beside if not _has_own_labels(first_lines(path, encoding, _HEAD)))
    return sorted({*pairs, *pairs.values(), *lists})


def _has_own_labels(lines: list[str]) -> bool:
    """A table, or a word and its tag on each line."""
    rows = [line.split() for line in lines if line.strip()]
    is_columns = 2 * sum(are_tags(row[1:][-1:]) and not are_tags(row) for row in rows) > len(rows)
    return is_columns or 2 * sum("\t" in line or "__label__" in line for line in lines) > len(rows)


def _are_texts(lines: list[str]) -> bool:
    is_labels = are_tag_lines(lines) or are_class_lines(lines) or _has_own_labels(lines)
    return not is_labels and any(" " in line.strip() or not line.isascii() for line in lines)


def read_aligned(
    paths: list[Path], encoding: str, is_labels: Test, notes: Counter[str]
) -> Iterator[tuple[Path, list[tuple[int, str, str]]]]:
    """Each file of labels, with the number, the text and the labels of each filled line."""
    pairs = paired(paths, encoding, is_labels)
    for path in paths:
        if path not in (*pairs, *pairs.values()):
            notes[f"files left out for holding other labels or none ({path.name})"] += 1
    for labels, texts in pairs.items():
        rows = []
        sides = (read_lines(path, encoding) for path in (texts, labels))
        for number, both in enumerate(zip_longest(*sides, fillvalue=(0, "")), 1):
            text, given = (line.strip() for _, line in both)
            if bool(text) != bool(given):
                full, blank = (texts, labels) if text else (labels, texts)
                remedy = "Give every text one line in each file."
                raise InputError(blank, number, f"has nothing here, but {full} has. {remedy}")
            if text:
                rows.append((number, text, given))
        yield labels, rows
