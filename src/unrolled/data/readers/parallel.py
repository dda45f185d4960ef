"""Translation pairs, from two line-aligned files or from gettext catalogs."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polib

from unrolled.data.examples import Pair
from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError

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
    pairs = []
    for sides in lines:
        source, target = (" ".join(side.split()) for side in sides)
        if source and target:
            pairs.append(Pair(source, target))
        else:
            notes["pairs dropped for an empty side"] += 1
    return pairs
