"""Translation pairs, from two line-aligned files, a table or gettext catalogs."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polib

from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.reviewed import document_of
from unrolled.data.readers.table import PAIR_NAMES, NoHeader, read_cells, read_grid
from unrolled.errors import InputError
from unrolled.tasks.translation.example import Pair
from unrolled.tasks.translation.settings import ParallelData
from unrolled.tasks.translation.tmx import tmx_pairs

# As the headings of columns: codes on both sides, or a name on either.
_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2})?|eng|deu|fra|spa|source|target", re.IGNORECASE)
_LANGUAGE = re.compile(
    r"(english|german|french|spanish|italian|portuguese|dutch|russian|arabic|hindi|chinese|japanese)"
    r"([ _](text|words?|sentences?)\S*)?",
    re.IGNORECASE,
)
_DEFAULT = re.compile(r'^Default: "(.*)"$', re.MULTILINE | re.DOTALL)
_IDENTIFIER = re.compile(r"[a-z0-9]+(_\w+)+")


def read_parallel(source: Path, target: Path, encoding: str, notes: Counter[str]) -> list[Pair]:
    sides = [[line for _, line in read_lines(path, encoding)] for path in (source, target)]
    shorter, longer = sorted(sides, key=len)
    if any(line.strip() for line in longer[len(shorter) :]):
        raise InputError(
            source,
            None,
            f"has {len(sides[0])} lines but {target} has {len(sides[1])}. "
            "Give every sentence one line in each file.",
        )
    return _complete(zip(*sides, strict=False), notes)


def read_pair_table(path: Path, settings: ParallelData, notes: Counter[str]) -> list[Pair]:
    """Columns by their names, or else the only two. Tatoeba's third one credits the writers."""
    named = {f"languages[{i}]": [name] for i, name in enumerate(settings.languages or ())}
    try:
        found = read_cells(path, settings.encoding, named or PAIR_NAMES, notes)
        rows = [[*cells, document_of(record, settings.group_column)] for _, cells, record in found]
    except NoHeader:
        rows = [cells for _, cells in read_grid(path, settings.encoding)]
        headed = rows and (
            all(map(_CODE.fullmatch, rows[0])) or any(map(_LANGUAGE.fullmatch, rows[0]))
        )
        if not rows or (headed and named):
            raise
        if len(rows[0]) > 2 and not rows[0][2].startswith("CC-BY"):
            remedy = "Give them a header, and name two with `languages: [SOURCE, TARGET]`."
            raise InputError(path, None, f"has {len(rows[0])} columns. {remedy}") from None
        if headed:
            notes[f"first rows taken for a header: {', '.join(rows.pop(0))}"] += 1
        rows = [cells[:2] for cells in rows]
    return _complete(map(tuple, rows), notes)


def read_tmx(path: Path, settings: ParallelData, notes: Counter[str]) -> list[Pair]:
    return _complete(tmx_pairs(path, settings), notes)


def read_gettext(path: Path, notes: Counter[str]) -> list[Pair]:
    """Pairs of a message and its translation."""
    try:
        if path.suffix == ".mo":
            catalog = polib.mofile(str(path))
        else:
            lines = read_lines(path, polib.detect_encoding(str(path)))
            catalog = polib.pofile("\n".join(line for _, line in lines) + "\n")
    except (OSError, ValueError, struct.error) as error:
        problem = f"is not a gettext catalog ({error}). Correct it, or leave it out of `train`."
        raise InputError(path, None, problem) from error
    return _complete((pair for entry in catalog for pair in _messages(entry, notes)), notes)


def _messages(entry: polib.POEntry, notes: Counter[str]) -> Iterator[tuple[str, str]]:
    # Plone's ids are keys such as "label_title", with the English in a comment.
    default = _DEFAULT.search(entry.comment or "")
    if entry.obsolete or "fuzzy" in entry.flags:
        notes["messages dropped as fuzzy or obsolete"] += 1
    elif entry.msgid_plural:
        forms = [entry.msgstr_plural[number] for number in sorted(entry.msgstr_plural)]
        yield from zip((entry.msgid, entry.msgid_plural), forms, strict=False)
    elif default:
        yield polib.unescape(default[1]), entry.msgstr
    elif _IDENTIFIER.fullmatch(entry.msgid):
        notes["messages dropped for having a key but no source text"] += 1
    else:
        yield entry.msgid, entry.msgstr


def _complete(lines: Iterable[tuple[str, ...]], notes: Counter[str]) -> list[Pair]:
    """Each line has a source, a target and perhaps a document."""
    pairs = []
    for line in lines:
        source, target = (" ".join(side.split()) for side in line[:2])
        if source and target:
            pairs.append(Pair(source, target, *line[2:]))
        else:
            notes["pairs dropped for an empty side"] += 1
    return pairs
