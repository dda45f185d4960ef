"""What the first lines of a file show. The formats' tests and the guess of a kind ask this."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from unrolled.data.examples import Content
from unrolled.data.readers import classes, table
from unrolled.data.readers.columns import DOCUMENT, header_row, read_rows, rows_of
from unrolled.data.readers.conllu import entity_key
from unrolled.data.readers.lines import is_named_json, read_lines
from unrolled.data.readers.records import TEXT_KEYS, WORD_KEYS, first_lines, is_json, read_records
from unrolled.data.readers.reviewed import MARK, Record
from unrolled.data.readers.spans import marked_as, with_lists, words_beside_tags
from unrolled.data.readers.workbook import Row, is_workbook, read_sheets
from unrolled.data.tags import TAG, are_tags
from unrolled.errors import InputError

_HEAD = 1000  # lines
_PROSE = re.compile(r"^(?!\S*[\d_]\S*$).*[^\W\d]")  # letters, and no lone code
_HEADERS = {
    Content.LABELLED_PAIRS: {
        key: classes.NAMES[key] for key in ("premise_column", "hypothesis_column", "label_column")
    },
    Content.LABELLED_TEXTS: {key: classes.NAMES[key] for key in ("text_column", "label_column")},
    Content.TRANSLATIONS: table.PAIR_NAMES,
}
_MARKUP = {
    "xmi": ("UIMA's XMI", "Export WebAnno TSV 3 or CoNLL 2002 instead."),
    "xliff": ("XLIFF", "Export TMX instead."),
    "bioc": ("BioC", "Export PubTator instead."),
    "": ("XML", "Export CoNLL, JSON lines, CSV or TMX instead. For plain text, remove the markup."),
}


def is_blank(path: Path, encoding: str) -> bool:
    """An export in which nothing is labelled, and which so suits any kind of task."""
    records = Head(path, encoding).records
    return bool(records) and all(one.get("label", one.get("labels")) == [] for one in records)


def holds_suggestions(path: Path, encoding: str) -> bool:
    """They are in a tool's format, whichever one the task's other files have."""
    if is_workbook(path):
        sheets = read_sheets(path).values()
        return any(MARK in cells for rows in sheets for _, cells in rows[: table.TITLE])
    if not (is_named_json(path) or ".csv" in map(str.lower, path.suffixes)):
        return False
    return any(MARK in line for _, line in read_lines(path, encoding))


class Head:
    """The start of a file, with what the formats of several kinds of task ask about it."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        self.gettext = path.suffix.lower() in (".po", ".pot", ".mo")
        self.workbook = is_workbook(path)
        self.lines = [] if self.gettext or self.workbook else first_lines(path, encoding, _HEAD)
        self.filled = [line for line in self.lines if line.strip() and line[0] != "#"]
        self.json = is_json(path, self.lines)
        self.conllu = self.mostly(r"\s*\d[-.\d]*(\t[^\t]+){9}\s*")
        self.fasttext = not self.json and table.is_fasttext(self.lines)
        self.xml = re.match(r"\s*<(\?xml|tmx|xmi:)", "".join(self.lines[:3])) is not None
        self.tmx = self.xml and any("<tmx" in line for line in self.lines[:20])

    def mostly(self, pattern: str) -> bool:
        return _most(bool(re.fullmatch(pattern, line)) for line in self.filled)

    def content(self) -> Content | None:
        """Of a file that has no format's signature. None if nothing in it looks labelled."""
        self.refuse_markup()
        if self.json:
            return self._content_of_records()
        if self.conllu:
            key = entity_key(line.rstrip().rpartition("\t")[2] for line in self.filled)
            return Content.WORD_LABELS if key is None else Content.SPANS
        return self.sentence_rows or self.headed() or self.columned() or self._unheaded()

    def _content_of_records(self) -> Content | None:
        keys = list(dict.fromkeys(key for record in self.records for key in record))
        if marked := Content.SPANS if "opinions" in keys else marked_as(with_lists(self.records)):
            return marked
        if any(isinstance(record.get("translation"), dict) for record in self.records[:1]):
            return Content.TRANSLATIONS
        return next((held for held, names in _HEADERS.items() if table.places(keys, names)), None)

    @cached_property
    def records(self) -> list[Record]:
        """Of JSON, or of a table whose header names a text."""
        found: list[Record] = []
        if not self.json:
            return self._rows()
        try:
            for _, record in islice(read_records(self.path, self.encoding, Counter()), _HEAD):
                found.append(record)
        except InputError:
            if not found:  # otherwise the reader will come to it
                raise
        return found

    def _rows(self) -> list[Record]:
        wanted = {"": [*TEXT_KEYS, *WORD_KEYS]}
        if not self.workbook:
            headed = table.first_rows(self.lines, wanted)
            return headed or [record for _, record in words_beside_tags(self._grid())]
        try:
            rows = table.read_named(self.path, self.encoding, wanted, Counter())
            return [record for _, record in rows[:_HEAD]]
        except InputError:
            return []

    def _grid(self) -> list[Row]:
        """Its first rows, whatever its header. Faulty ones are passed over."""
        delimiter, width = table.layout(self.lines)
        lines = [line.rstrip(delimiter) for line in self.lines]
        if delimiter == "\t" and not _most(line.endswith('"') for line in lines if line):
            rows = [line.split("\t") for line in lines]  # a quote may be a sentence's first word
        else:
            rows = [table.cells_of(line, delimiter) for line in lines]
        return [(number, cells) for number, cells in enumerate(rows, 1) if len(cells) == width > 1]

    @cached_property
    def sentence_rows(self) -> Content | None:
        """Of a table that has a sentence a row, with its spans or tags."""
        return None if self.json or self.fasttext else marked_as(with_lists(self.records))

    def refuse_markup(self) -> None:
        if self.xml and not self.tmx:
            start = " ".join(self.lines[:20]).lower()
            name, remedy = next(advice for sign, advice in _MARKUP.items() if sign in start)
            raise InputError(self.path, None, f"is {name}, which is not read. {remedy}")

    def headed(self) -> Content | None:
        """By the names in a table's header."""
        if self.workbook:
            sheets = read_sheets(self.path).values()
            rows = [cells for sheet in sheets for _, cells in sheet[: table.TITLE]]
        else:
            lines = self.lines[: table.TITLE]
            rows = [table.cells_of(line, mark) for line in lines for mark in table.DELIMITERS]
        rows = [row for row in rows if not header_row([row])]  # that is one of words
        found = (k for k, names in _HEADERS.items() if any(table.places(r, names) for r in rows))
        return next(found, None)

    def columned(self) -> Content | None:
        """A word a row, with span tags or with any labels."""
        rows = read_rows(self.path, self.encoding)[:_HEAD] if self.workbook else rows_of(self.lines)
        plain = [r.cells for r in rows if r.cells and not r.cells[0].startswith(("#", DOCUMENT))]
        width = Counter(map(len, plain)).most_common(1)[0][0] if plain else 0
        even = [cells for cells in plain if len(cells) == width]
        columns = list(zip(*even, strict=True))
        prose = (_most(" " in c and not TAG.fullmatch(c) for c in column) for column in columns)
        if width < 2 or len(even) <= len(plain) / 2 or any(prose):
            return None
        for column in columns:
            if _most(bool(TAG.fullmatch(cell)) for cell in column) and set(column) != {"I"}:
                return Content.SPANS
        breaks = sum(not row.cells for row in rows)
        if breaks and header_row(
            [table.cells_of(self.filled[0], x) for x in table.DELIMITERS if self.filled]
        ):
            return Content.WORD_LABELS
        few = len(set(columns[-1])) <= len(set(columns[-2]))
        return Content.WORD_LABELS if width <= 3 and few and 0 < breaks < len(plain) / 2 else None

    def _unheaded(self) -> Content | None:
        if not (self.workbook or self.delimited()):
            return None
        rows = [cells for _, cells in table.read_grid(self.path, self.encoding)[:_HEAD]]
        if classes.label_column(rows) is None and _are_translations(rows):
            return Content.TRANSLATIONS
        is_raw = (
            bool(rows) and table.places(rows[0], {"": TEXT_KEYS}) and not _has_classes(rows[1:])
        )
        return None if is_raw else Content.LABELLED_TEXTS  # whose reader asks for its columns

    def delimited(self) -> bool:
        """Prose has commas too, so they count only in a file that is named as a table."""
        delimiter, width = table.layout(self.lines)
        return width > 1 and (delimiter == "\t" or ".csv" in map(str.lower, self.path.suffixes))


def _are_translations(rows: list[list[str]]) -> bool:
    """By a header of languages, or by two columns of text that grow and shrink together."""
    if not rows or sum(map(table.is_language, rows[0])) > 1:
        return bool(rows)
    if len(rows[0]) > 2 and not rows[0][2].startswith("CC-BY"):  # Tatoeba credits its writers
        return False
    sides = [[len(cells[side].encode()) for cells in rows] for side in (0, 1)]
    is_text = all(_most(_is_prose(cells[side]) for cells in rows) for side in (0, 1))
    return is_text and _most(a < 3 * b + 5 and b < 3 * a + 5 for a, b in zip(*sides, strict=True))


def _is_prose(cell: str) -> bool:
    return bool(_PROSE.search(cell)) and not (" " in cell and are_tags(cell.split()))


def _has_classes(rows: list[list[str]]) -> bool:
    return any(1 < len(set(column)) <= len(rows) / 2 for column in zip(*rows, strict=True))


def _most(found: Iterable[bool]) -> bool:
    counts = Counter(found)
    return counts[True] > counts[False]
