"""What a file holds, and in which format, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from unrolled.data.readers import classes, table
from unrolled.data.readers.cells import WORD_KEYS, with_lists
from unrolled.data.readers.columns import DOCUMENT, header_row, read_rows, rows_of
from unrolled.data.readers.lines import is_named_json, read_lines
from unrolled.data.readers.records import TEXT_KEYS, Record, is_json, read_records
from unrolled.data.readers.reviewed import MARK
from unrolled.data.readers.spans import marked_as
from unrolled.data.readers.workbook import is_workbook, read_sheets
from unrolled.data.tags import TAG
from unrolled.errors import InputError
from unrolled.settings.data import TextSource

_HEAD = 1000  # lines
_HEADERS = {
    "entailment": {
        key: classes.NAMES[key] for key in ("premise_column", "hypothesis_column", "label_column")
    },
    "classification": {key: classes.NAMES[key] for key in ("text_column", "label_column")},
    "translation": table.PAIR_NAMES,
}
_MARKUP = {
    "xmi": ("UIMA's XMI", "Export WebAnno TSV 3 or CoNLL 2002 instead."),
    "xliff": ("XLIFF", "Export TMX instead."),
    "bioc": ("BioC", "Export PubTator instead."),
    "": ("XML", "Export CoNLL, JSON lines, CSV or TMX instead. For plain text, remove the markup."),
}


def text_format(path: Path, settings: TextSource) -> str:
    auto = settings.format == "auto"
    return Head(path, settings.encoding).text_format() if auto else settings.format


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


def kind_of_records(records: list[Record]) -> str:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if marked := "tagging" if "opinions" in keys else marked_as(with_lists(records)):
        return marked
    if any(isinstance(record.get("translation"), dict) for record in records[:1]):
        return "translation"
    return next((kind for kind, names in _HEADERS.items() if table.places(keys, names)), "text")


class Head:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        self.gettext = path.suffix.lower() in (".po", ".pot", ".mo")
        self.brat = path.suffix in (".ann", ".txt") and path.with_suffix(".ann").is_file()
        self.workbook = is_workbook(path)
        lines = () if self.gettext or self.workbook else read_lines(path, encoding)
        self.lines = [line for _, line in islice(lines, _HEAD)]
        self.filled = [line for line in self.lines if line.strip() and line[0] != "#"]
        self.json = is_json(path, self.lines)
        self.standoff = any(re.fullmatch(r"document\t.+\t\w+\t\w{64}\s*", x) for x in self.filled)
        self.conllu = self.mostly(r"\s*\d[-.\d]*(\t[^\t]+){9}\s*")
        self.fasttext = not self.json and table.is_fasttext(self.lines)
        self.webanno = any(line.startswith("#FORMAT=WebAnno TSV") for line in self.lines[:1])
        self.pubtator = any(re.match(r"[^|\s]+\|t\|", line) for line in self.filled[:1])
        self.xml = re.match(r"\s*<(\?xml|tmx|xmi:)", "".join(self.lines[:3])) is not None
        self.tmx = self.xml and any("<tmx" in line for line in self.lines[:20])
        self.conll2012 = self.mostly(r"\S+\s+\d+\s+\d+(\s+\S+){9,}")
        self.trees = self.mostly(r"\s*\(\S+ .*\)\)\s*")

    def mostly(self, pattern: str) -> bool:
        return _most(bool(re.fullmatch(pattern, line)) for line in self.filled)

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
            return table.first_rows(self.lines, wanted)
        try:
            rows = table.read_named(self.path, self.encoding, wanted, Counter())
            return [record for _, record in rows[:_HEAD]]
        except InputError:
            return []

    @cached_property
    def sentence_rows(self) -> str | None:
        """The kind of task, for a table that has a sentence a row with its spans or tags."""
        return None if self.json or self.fasttext else marked_as(with_lists(self.records))

    def refuse_markup(self) -> None:
        if self.xml and not self.tmx:
            start = " ".join(self.lines[:20]).lower()
            name, remedy = next(own for sign, own in _MARKUP.items() if sign in start)
            raise InputError(self.path, None, f"is {name}, which is not read. {remedy}")

    def headed(self) -> str | None:
        if self.workbook:
            rows = [
                cells for own in read_sheets(self.path).values() for _, cells in own[: table.TITLE]
            ]
        else:
            lines = self.lines[: table.TITLE]
            rows = [table.cells_of(line, mark) for line in lines for mark in table.DELIMITERS]
        rows = [row for row in rows if not header_row([row])]  # that is one of words
        found = (k for k, names in _HEADERS.items() if any(table.places(r, names) for r in rows))
        return next(found, None)

    def columned(self) -> str | None:
        """A word a row, with span tags or with any labels."""
        rows = read_rows(self.path, self.encoding)[:_HEAD] if self.workbook else rows_of(self.lines)
        plain = [r.cells for r in rows if r.cells and not r.cells[0].startswith(("#", DOCUMENT))]
        width = Counter(map(len, plain)).most_common(1)[0][0] if plain else 0
        even = [cells for cells in plain if len(cells) == width]
        columns = list(zip(*even, strict=True))
        if width < 2 or len(even) <= len(plain) / 2:
            return None
        if any(
            _most(" " in cell and not TAG.fullmatch(cell) for cell in column) for column in columns
        ):
            return None
        for column in columns:
            if _most(bool(TAG.fullmatch(cell)) for cell in column) and set(column) != {"I"}:
                return "tagging"
        breaks = sum(not row.cells for row in rows)
        few = len(set(columns[-1])) <= len(set(columns[-2]))
        return "labelling" if width <= 3 and few and 0 < breaks < len(plain) / 2 else None

    def unheaded(self) -> str | None:
        if not (self.workbook or self.delimited()):
            return None
        rows = [cells for _, cells in table.read_grid(self.path, self.encoding)[:_HEAD]]
        return "translation" if classes.label_column(rows) is None else "classification"

    def delimited(self) -> bool:
        """Prose has commas too, so they count only in a file that is named as a table."""
        delimiter, width = table.layout(self.lines)
        return width > 1 and (delimiter == "\t" or ".csv" in map(str.lower, self.path.suffixes))

    def text_format(self) -> str:
        if self.json:
            return "jsonl"
        header = table.cells_of(self.filled[0], table.layout(self.lines)[0]) if self.filled else []
        named = table.places(header, {"": TEXT_KEYS}) and (header[1:] or self.path.suffix == ".csv")
        if self.workbook or named:
            return "table"
        if self.conllu or (len(self.filled) > 20 and self.columned() == "tagging"):
            remedy = "Use it as a task's data, or set `format: text` to read its tags as words."
            raise InputError(self.path, None, f"is labelled, and no plain text. {remedy}")
        if self.mostly(r""".* [.!?]( ["')]+)?\s*"""):
            return "tokenized"
        lengths = sorted(len(line.rstrip()) for line in self.filled)
        if len(lengths) < 20:
            return "text"
        margin = lengths[len(lengths) * 19 // 20]
        wrapped = margin <= 160 and sum(n > 0.8 * margin for n in lengths) > 0.4 * len(lengths)
        wrapped &= (
            sum(bool(re.search(r"[.,。，]", line)) for line in self.filled) > len(lengths) / 10
        )
        return "text" if wrapped or len(lengths) < 0.9 * len(self.lines) else "lines"


def _most(found: Iterable[bool]) -> bool:
    counts = Counter(found)
    return counts[True] > counts[False]
