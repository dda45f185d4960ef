"""The formats of spans that the shared readers serve: columns, records, two files and markup."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Content, Sentence
from unrolled.data.formats import refusing
from unrolled.data.readers import aligned
from unrolled.data.readers.conll import read_conll
from unrolled.data.readers.conllu import read_conllu_spans
from unrolled.data.readers.markup import has_markup, read_marked_lines
from unrolled.data.readers.spans import read_spans, sentences_of
from unrolled.tasks.tagging.spec import TaggedData, TaggedFormat


def _is_table(head: Head) -> bool:
    """XML is refused here, before it could pass for columns."""
    head.refuse_markup()
    return not head.conllu and head.sentence_rows is not None


def _is_inline(head: Head) -> bool:
    is_marked = sum(map(has_markup, head.filled)) > len(head.filled) / 5
    return is_marked and not (head.json or head.xml or head.delimited())


def _read_inline(path: Path, dataset: Dataset[TaggedData], notes: Counter[str]) -> list[Sentence]:
    return sentences_of(path, read_marked_lines(path, dataset.settings.encoding), dataset, notes)


def _read_aligned(
    paths: list[Path], dataset: Dataset[TaggedData], notes: Counter[str]
) -> list[Sentence]:
    sentences = []
    for path, rows in aligned.read_aligned(
        paths, dataset.settings.encoding, aligned.are_tag_lines, notes
    ):
        records = [(n, {"tokens": re.split(r"[ \t]+", a), "tags": b.split()}) for n, a, b in rows]
        sentences += sentences_of(path, records, dataset, notes)
    return sentences


CONLL = TaggedFormat(
    lambda path, dataset, notes: read_conll(path, dataset.settings, notes), Content.SPANS
)
CONLLU = TaggedFormat(
    lambda path, dataset, notes: read_conllu_spans(path, dataset.settings.encoding),
    test=lambda head: head.conllu,
)
ALIGNED = TaggedFormat(
    refusing("has tags alone. Also give the file that has their words, a sentence on each line."),
    signature=lambda head: not head.json and aligned.are_tag_lines(head.lines),
    takes=partial(aligned.taken, is_labels=aligned.are_tag_lines),
    read_together=_read_aligned,
)
INLINE = TaggedFormat(_read_inline, signature=_is_inline)
SPANS_IN_TABLE = TaggedFormat(read_spans, test=_is_table)
SPANS_IN_JSON = TaggedFormat(read_spans, test=lambda head: head.json)
