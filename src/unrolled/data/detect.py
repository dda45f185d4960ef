"""What a file holds, and in which format, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from unrolled.data.readers import classes, table
from unrolled.data.readers.columns import DOCUMENT, header_row, read_rows, rows_of
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.records import TEXT_KEYS, Record, is_json, read_records
from unrolled.data.readers.spans import has_spans
from unrolled.data.readers.workbook import is_workbook, read_sheets
from unrolled.data.tags import TAG
from unrolled.errors import InputError
from unrolled.kinds import TASKS, task_kind
from unrolled.settings.data import TextSource

_HEAD = 1000  # lines
_HEADERS = {
    "entailment": {
        key: classes.NAMES[key] for key in ("premise_column", "hypothesis_column", "label_column")
    },
    "classification": {key: classes.NAMES[key] for key in ("text_column", "label_column")},
    "translation": table.PAIR_NAMES,
}


def text_format(path: Path, settings: TextSource) -> str:
    auto = settings.format == "auto"
    return Head(path, settings.encoding).text_format() if auto else settings.format


def kind_of(path: Path, encoding: str) -> str:
    """The kind of task that a file suits, or else ``text``."""
    head = Head(path, encoding)
    if own := next((name for name in TASKS if task_kind(name).recognises(head)), None):
        return own
    # The rest are formats that several kinds share.
    if head.json:
        return _kind_of_records(head.records)
    if head.conllu:
        named = any(re.search(r"(?i)\b(NER?|name)=[BS]-", line) for line in head.lines)
        return "tagging" if named else "labelling"
    return head.headed() or head.columned() or head.unheaded() or "text"


def _kind_of_records(records: list[Record]) -> str:
    first = records[0] if records else {}
    if "opinions" in first or any(map(has_spans, records)):
        return "tagging"
    if isinstance(first.get("translation"), dict):
        return "translation"
    return next((k for k, names in _HEADERS.items() if table.places(list(first), names)), "text")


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
        self.conll2012 = self.mostly(r"\S+\s+\d+\s+\d+(\s+\S+){9,}")
        self.trees = self.mostly(r"\s*\(\S+ .*\)\)\s*")

    def mostly(self, pattern: str) -> bool:
        return _most(bool(re.fullmatch(pattern, line)) for line in self.filled)

    @cached_property
    def records(self) -> list[Record]:
        found: list[Record] = []
        try:
            for _, record in islice(read_records(self.path, self.encoding, Counter()), _HEAD):
                found.append(record)
        except InputError:
            if not found:  # otherwise the reader will come to it
                raise
        return found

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
        if any(_most(" " in cell for cell in column) for column in columns):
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
