"""Translation pairs, from two line-aligned files, a table, gettext catalogs or TMX memories."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import polib

from unrolled.data import tokenizer
from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Content
from unrolled.data.formats import Format, refusing
from unrolled.data.readers.lines import read_lines, read_whole
from unrolled.data.readers.reviewed import document_of
from unrolled.data.readers.table import (
    LANGUAGE,
    LANGUAGE_CODE,
    PAIR_NAMES,
    NoHeader,
    read_cells,
    read_grid,
)
from unrolled.errors import InputError
from unrolled.tasks.translation.settings import ParallelData

_DEFAULT = re.compile(r'^Default: "(.*)"$', re.MULTILINE | re.DOTALL)
_IDENTIFIER = re.compile(r"[a-z0-9]+(_\w+)+")
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_TMX_CODES = ("bpt", "ept", "it", "ph", "ut")  # they hold the original's markup, and no text


@dataclass
class Pair:
    source: str
    target: str = ""
    document: str = ""

    @property
    def text(self) -> str:
        return self.source

    @property
    def sentences(self) -> list[list[str]]:
        return [tokenizer.words(self.source)]


def read_parallel(source: Path, target: Path, encoding: str, notes: Counter[str]) -> list[Pair]:
    sides = [[line for _, line in read_lines(path, encoding)] for path in (source, target)]
    shorter, longer = sorted(sides, key=len)
    if any(line.strip() for line in longer[len(shorter) :]):
        problem = f"has {len(sides[0])} lines but {target} has {len(sides[1])}."
        raise InputError(source, None, f"{problem} Give every sentence one line in each file.")
    return _complete(zip(*sides, strict=False), notes)


def _is_table(head: Head) -> bool:
    """XML is refused here, before it could pass for a table or for plain lines."""
    head.refuse_markup()
    return head.workbook or head.json or head.headed() is not None or head.delimited()


def _read_table(path: Path, dataset: Dataset[ParallelData], notes: Counter[str]) -> list[Pair]:
    """Columns by their names, or else the only two. Tatoeba's third one credits the writers."""
    settings = dataset.settings
    named = {f"languages[{i}]": [name] for i, name in enumerate(settings.languages or ())}
    try:
        found = read_cells(path, settings.encoding, named or PAIR_NAMES, notes)
        rows = [[*cells, document_of(record, settings.group_column)] for _, cells, record in found]
    except NoHeader:
        rows = [cells for _, cells in read_grid(path, settings.encoding)]
        if not rows:
            raise
        headed = all(map(LANGUAGE_CODE.fullmatch, rows[0])) or any(map(LANGUAGE.fullmatch, rows[0]))
        if headed and named:
            raise
        if len(rows[0]) > 2 and not rows[0][2].startswith("CC-BY"):
            remedy = "Give them a header, and name two with `languages: [SOURCE, TARGET]`."
            raise InputError(path, None, f"has {len(rows[0])} columns. {remedy}") from None
        if headed:
            notes[f"first rows taken for a header: {', '.join(rows.pop(0))}"] += 1
        rows = [cells[:2] for cells in rows]
    return _complete(map(tuple, rows), notes)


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


def _tmx_pairs(path: Path, settings: ParallelData) -> Iterator[tuple[str, ...]]:
    """From the header's source language, or as `languages` says. `en` also stands for `en-GB`."""
    try:
        root = ElementTree.fromstring(read_whole(path, settings.encoding).lstrip())
    except ElementTree.ParseError as error:
        problem = f"is not XML ({error}). Export it again."
        raise InputError(path, error.position[0], problem) from error
    units = [dict(map(_variant, unit.iterfind("{*}tuv"))) for unit in root.iterfind(".//{*}tu")]
    codes = list(Counter(code for unit in units for code in unit))
    source = next((_code(one.get("srclang", "")) for one in root.iterfind("{*}header")), "")
    bases = list(dict.fromkeys(code.partition("-")[0] for code in codes))
    usual = sorted(codes if len(codes) == 2 else bases, key=lambda code: not _is(source, code))
    wanted = list(map(_code, settings.languages or usual))
    if len(wanted) != 2 or not all(any(_is(code, own) for code in codes) for own in wanted):
        remedy = "Name two of them, as in `languages: [SOURCE, TARGET]`."
        raise InputError(path, None, f"has the languages {', '.join(codes) or '(none)'}. {remedy}")
    for unit in units:
        yield tuple(
            unit.get(own) or next((t for c, t in unit.items() if _is(c, own)), "") for own in wanted
        )


def _variant(element: ElementTree.Element) -> tuple[str, str]:
    """Its language and its text."""
    return _code(element.get(_XML_LANGUAGE, element.get("lang", ""))), _text(element.find("{*}seg"))


def _code(language: str) -> str:
    return language.lower().replace("_", "-")


def _is(code: str, wanted: str) -> bool:
    return f"{code}-".startswith(f"{wanted}-")


def _text(element: ElementTree.Element | None) -> str:
    if element is None or element.tag.rpartition("}")[2] in _TMX_CODES:
        return ""
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)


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


_Format = Format[ParallelData, Pair]
PARALLEL = _Format(  # its kind takes its files in twos
    refusing(
        "is one side of a translation. "
        "Give the source file and then the target file, or a table of two columns."
    ),
    Content.TRANSLATIONS,
)
TABLE = _Format(_read_table, test=_is_table)
GETTEXT = _Format(lambda path, _, notes: read_gettext(path, notes), signature=lambda h: h.gettext)
TMX = _Format(
    lambda path, dataset, notes: _complete(_tmx_pairs(path, dataset.settings), notes),
    signature=lambda head: head.tmx,
)
