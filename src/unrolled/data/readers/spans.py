"""Spans and tags in JSON or in a table's cells: annotation tools' exports, Hugging Face's rows."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress, pairwise, permutations
from pathlib import Path
from typing import NamedTuple, TypeVar

from unrolled.data.dataset import Dataset
from unrolled.data.examples import Content, Labelled, Sentence
from unrolled.data.readers import offsets, quotes
from unrolled.data.readers.offsets import SPAN_KEYS, BadMark, Mark, Marked, marked_sentences
from unrolled.data.readers.records import TEXT_KEYS, WORD_KEYS, has_text, text_of
from unrolled.data.readers.reviewed import PARTIAL, Record, document_of, is_answered
from unrolled.data.readers.table import NoHeader, read_grid, read_named
from unrolled.data.readers.workbook import Row
from unrolled.data.tags import (
    TAG,
    WordSpan,
    are_tags,
    has_bare_types,
    in_order,
    stacked_spans,
    without_blanks,
)
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError
from unrolled.settings.data import MarkedData, TaskSource

S = TypeVar("S", bound=MarkedData)
_LOOKED_AT = 1000  # records, for what holds of a whole file
TAG_KEYS = ("ner_tags", "bio_tags", "tags", "ner", "labels", "word_labels", "tag", "label")
PART_KEYS = ("upos", "pos_tags", "pos")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMPY = re.compile(rf"\[\s*(?:(?:{_QUOTED}|-?\d+)(?:\s+|(?=\])))*\]")  # it prints no commas


class _TaggedWords(NamedTuple):
    words: Sequence[object]  # as JSON has them, so perhaps numbers
    tags: Sequence[object]


def read_spans(path: Path, dataset: Dataset[S], notes: Counter[str]) -> list[Sentence]:
    settings = dataset.settings
    records = _records(path, settings.encoding, settings.text_column, notes)
    return sentences_of(path, records, dataset, notes)


def sentences_of(
    path: Path, records: list[tuple[int, Record]], dataset: Dataset[S], notes: Counter[str]
) -> list[Sentence]:
    settings, keys = dataset.settings, {*SPAN_KEYS}
    keys.update(key for _, record in records[:_LOOKED_AT] for key in offsets.span_lists(record))
    rows = [_tagged_words(record) for _, record in records]
    is_bare = has_bare_types([tag for row in rows[:_LOOKED_AT] if row for tag in row.tags])
    texts, firsts = dict[int, Marked](), dict[tuple[str, object], int]()
    worded = dict[int, tuple[list[str], list[Mark]]]()
    sentences, number = [], 0
    is_turned = quotes.are_turned(
        [
            (text_of(path, number, record, settings.text_column), list(chain(*own.values())))
            for number, record in records[:_LOOKED_AT]
            if has_text(record, settings.text_column) and (own := quotes.quotes_in(record))
        ]
    )
    try:
        for index, (number, record) in enumerate(records):
            if rows[index]:
                continue
            words = None if has_text(record, settings.text_column) else _words_in(record)
            text = "" if words is not None else text_of(path, number, record, settings.text_column)
            quoted = quotes.quotes_in(record) if words is None else {}
            marks = offsets.marks_of(record | dict.fromkeys(quoted) if quoted else record, notes)
            pairs = [(b, a) if is_turned else (a, b) for a, b in chain(*quoted.values())]
            marks += quotes.located(text, pairs, notes) if pairs else []
            if not (marks or is_answered(record) or any(record.get(k) is not None for k in keys)):
                notes['records dropped for having no list of spans (write "spans": [])'] += 1
            elif words is not None:
                worded[index] = [normalize(str(word)) for word in words], marks
            elif not record.get(PARTIAL):
                texts[index] = text, marks
            elif (first := firsts.setdefault((text, record.get("_session_id")), index)) < index:
                texts[first][1].extend(mark for mark in marks if mark not in texts[first][1])
                notes["records of single spans joined to their text's first"] += 1
            else:
                texts[index] = text, marks
        texts = dict(zip(texts, offsets.in_characters([*texts.values()], notes), strict=True))
        usual = offsets.usual_counting(list(texts.values()), settings.language)
        if last := _includes_last_words(list(worded.values())):
            notes["texts whose offsets count words and include their ends"] += len(worded)
        for index, (number, record) in enumerate(records):  # noqa: B007 (the error names it)
            document = document_of(record, settings.group_column)
            if row := rows[index]:
                sentences += _from_tags(row, document, settings, notes, is_bare)
            elif index in worded:
                sentences += _from_places(*worded[index], last, document, notes)
            elif index in texts:
                text, marks = texts.pop(index)
                marked = marked_sentences(text, marks, settings, notes, usual)
                for one in marked:
                    one.document = document + one.document
                dataset.copies.note(path, record, text, (mark[:3] for mark in marks), marked)
                sentences += marked
    except BadMark as error:
        raise InputError(path, number, str(error)) from error
    return sentences


def _includes_last_words(worded: list[tuple[list[str], list[Mark]]]) -> bool:
    """Of spans whose offsets count given words."""
    marks = [(words, mark) for words, own in worded for mark in own]
    if any(mark.end >= len(words) for words, mark in marks):
        return False
    quoted = (" ".join(w[m.start : m.end + 1]) == (m.quote or m.hint) for w, m in marks)
    return any(quoted) or offsets.includes_ends([mark for _, mark in marks])


def _from_places(
    words: list[str], marks: list[Mark], last: bool, document: str, notes: Counter[str]
) -> list[Sentence]:
    spans = in_order(WordSpan(mark.start, mark.end + last, mark.label) for mark in marks)
    for start, end, _ in spans:
        if not 0 <= start < end <= len(words):
            problem = f"the span {start}:{end - last} is not within the {len(words)} words."
            raise BadMark(0, f"{problem} Correct it, or add the `text` that it counts in.")
    notes["empty texts dropped"] += not words
    words, spans = without_blanks(words, spans, notes)
    return [Sentence(words, spans, document)] if words else []


def read_word_labels(path: Path, settings: TaskSource, notes: Counter[str]) -> list[Labelled]:
    found = []
    for number, record in _records(path, settings.encoding, None, notes):
        row = _tagged_words(record, (*PART_KEYS, *TAG_KEYS))
        if not row or not len(row.words) == len(row.tags) > 0:
            raise InputError(path, number, "should have `tokens`, and as many `tags`. Correct it.")
        words = [normalize(str(word)) for word in row.words]
        document = document_of(record, settings.group_column)
        found.append(Labelled(words, list(map(str, row.tags)), document))
    return found


def _records(
    path: Path, encoding: str, column: str | None, notes: Counter[str]
) -> list[tuple[int, Record]]:
    wanted = {"text_column": [column] if column else [*TEXT_KEYS, *WORD_KEYS]}
    try:
        read = read_named(path, encoding, wanted, notes, may_have_none=True)
    except NoHeader:
        if not (read := words_beside_tags(read_grid(path, encoding))):
            raise
    listed = with_lists([record for _, record in read], column)
    found = [(number, record) for (number, _), record in zip(read, listed, strict=True)]
    for key in (key for key in (*WORD_KEYS, *TAG_KEYS) if is_listed(listed, key)):
        for number in (n for n, one in found if isinstance(one.get(key), str) and one[key].strip()):
            problem = f'has no list under `{key}`, as the others do. Write it as ["a", "b"].'
            raise InputError(path, number, problem)
    return found


def words_beside_tags(rows: list[Row]) -> list[tuple[int, Record]]:
    """Of a table whose header tells nothing, or that has none: a cell of words and one of tags."""
    split = [[_listed(cell) for cell in cells] for _, cells in rows[:_LOOKED_AT]]
    for tags, words in permutations(range(len(split[0]) if split else 0), 2):
        fits = [are_tags(row[tags]) and len(row[words]) == len(row[tags]) for row in split]
        if 2 * sum(fits) >= len(fits) and any(len(row[tags]) > 1 for row in compress(split, fits)):
            body = rows if are_tags(split[0][tags]) else rows[1:]
            return [(n, {"tokens": _listed(c[words]), "tags": _listed(c[tags])}) for n, c in body]
    return []


def _listed(cell: str) -> list[object]:
    return found if isinstance(found := decoded(cell), list) else [*cell.split()]


def marked_as(records: list[Record]) -> Content | None:
    """Whether the records mark spans or label words. They have been through `with_lists`."""
    tags = [tag for record in records if (row := _tagged_words(record)) for tag in row.tags]
    span_tags = sum(type(tag) is int or bool(TAG.fullmatch(str(tag))) for tag in tags)
    if tags and 2 * span_tags <= len(tags):
        return Content.WORD_LABELS
    if tags or any(offsets.span_lists(one) or quotes.quotes_in(one) for one in records):
        return Content.SPANS
    return Content.WORD_LABELS if any(_tagged_words(one, PART_KEYS) for one in records) else None


def _words_in(record: Record) -> list[object] | None:
    for key in (*WORD_KEYS, *TEXT_KEYS):
        if isinstance(words := record.get(key), list):
            return words if _is_flat(words) else None
    return None


def _is_flat(values: list[object]) -> bool:
    return {list, dict}.isdisjoint(map(type, values))


def _tagged_words(record: Record, names: tuple[str, ...] = TAG_KEYS) -> _TaggedWords | None:
    """Tags under any other name are known by their look."""
    if (words := _words_in(record)) is None:
        return None
    tags = next((record[key] for key in names if isinstance(record.get(key), list)), None)
    if tags is None and names is TAG_KEYS:
        others = (v for k, v in record.items() if v is not words and "chunk" not in k)
        tags = next((one for one in others if isinstance(one, list) and are_tags(one)), None)
    if tags is None or not _is_flat(tags) or (words and not tags):
        return None
    return _TaggedWords(words, tags)


def _from_tags(
    row: _TaggedWords, document: str, settings: MarkedData, notes: Counter[str], is_bare: bool
) -> list[Sentence]:
    words, tags = row
    if is_bare:
        tags = [tag if tag == "O" else f"I-{tag}" for tag in tags]
    if len(words) != len(tags):
        raise BadMark(0, f"has {len(words)} words but {len(tags)} tags. Give each word one.")
    if tags and set(tags) == {-1}:
        notes["sentences dropped for the tag -1, which means no label"] += 1
        return []
    if tags and len(numbers := [tag for tag in tags if type(tag) is int]) == len(tags):
        tags = _named(numbers, settings.tag_names, notes)
    for tag in dict.fromkeys(tags):
        if not (isinstance(tag, str) and TAG.fullmatch(tag)):
            remedy = "Use O, or a prefix and a type as in B-PER."
            raise BadMark(0, f"'{tag}' is not a span tag. {remedy}")
    notes["empty texts dropped"] += not words
    spans = stacked_spans(list(map(str, tags)))
    kept, spans = without_blanks([normalize(str(word)) for word in words], spans, notes)
    return [Sentence(kept, spans, document)] if kept else []


def _named(tags: list[int], names: list[str], notes: Counter[str]) -> list[str]:
    """Without names, the usual numbering is assumed for as long as the tags bear it out."""
    if names:
        if wrong := [tag for tag in tags if not 0 <= tag < len(names)]:
            raise BadMark(0, f"has tag {wrong[0]}, but `tag_names` has {len(names)} names. Add it.")
        return [names[tag] for tag in tags]
    if any(b < 0 or (b and b % 2 == 0 and a not in (b - 1, b)) for a, b in pairwise([0, *tags])):
        remedy = "List their names in order, as in `tag_names: [O, B-PER, I-PER]`."
        raise BadMark(0, f"has numbers for tags, and they are not O, B, I, B, I, …. {remedy}")
    notes["sentences whose tag numbers were read as O, B-1, I-1, B-2, … (set `tag_names`)"] += 1
    return [f"{'IB'[tag % 2]}-{(tag + 1) // 2}" if tag else "O" for tag in tags]


def decoded(cell: object) -> object:
    """A list or an object, as JSON, Python or numpy writes it. Anything else stays as it is."""
    if not (isinstance(cell, str) and cell.startswith(("[", "{"))):
        return cell
    if _NUMPY.fullmatch(cell):
        cell = "[" + ",".join(re.findall(rf"{_QUOTED}|-?\d+", cell)) + "]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(cell)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
        return value if isinstance(value, list | dict) else cell
    return cell


def with_lists(records: list[Record], column: str | None = None) -> list[Record]:
    """Cells are decoded. Words and tags with spaces between them become lists too, if most
    records have as many of each.
    """
    texts = [column.lower()] if column else TEXT_KEYS
    records = [
        {k.lower(): v if k.lower() in texts else decoded(v) for k, v in one.items()}
        for one in records
    ]
    first = records[0] if records else {}
    words = next((key for key in (*WORD_KEYS, *texts) if isinstance(first.get(key), str)), "")
    if not words or any(is_listed(records, key) for key in WORD_KEYS):
        return records
    cells = [record.get(words, "") for record in records]
    split = [x if isinstance(x := decoded(cell), list) else str(cell).split() for cell in cells]
    others = (key for key, cell in first.items() if key != words and _has_typed_tags(cell))
    for key in [key for key in (*TAG_KEYS, *PART_KEYS) if key in first] + list(others):
        tags = [_tags(one.get(key), len(row)) for one, row in zip(records, split, strict=True)]
        even = sum(len(a) == len(b) > 2 for a, b in zip(split, tags, strict=True))
        if even > len(records) / 2:
            name = key if key in PART_KEYS else "tags"
            return [{"tokens": a, name: b} for a, b in zip(split, tags, strict=True)]
    return records


def _has_typed_tags(cell: object) -> bool:
    return isinstance(cell, str) and " " in cell and are_tags(cell.split())


def is_listed(records: list[Record], key: str) -> bool:
    return 2 * sum(isinstance(one.get(key), list) for one in records) > len(records)


def _tags(cell: object, count: int) -> Sequence[object]:
    if isinstance(cell, list):
        return [] if any(isinstance(one, list | dict) for one in cell) else cell
    tags = str(cell).split()
    if not len(tags) == count > 0 or tags[0].endswith(","):
        tags = re.split(r"\s*,\s*|\s+", str(cell))
    return [int(tag) for tag in tags] if all(map(str.isdecimal, tags)) else tags
