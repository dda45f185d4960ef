"""CoNLL columns: a word a line, with blank lines between sentences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress, pairwise
from operator import eq
from pathlib import Path
from typing import TypeVar

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.readers.columns import (
    DOCUMENT,
    NO_WORD,
    PARTS,
    TAGS,
    WORD,
    Row,
    is_comment,
    read_rows,
)
from unrolled.data.tags import (
    TAG,
    WordSpan,
    has_bare_types,
    in_order,
    stacked_spans,
    standard,
    without_blanks,
)
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError
from unrolled.settings.data import ColumnData

_STOPS = {".", "!", "?", "。", "！", "？", "।"}
_CLOSERS = {'"', ")", "''", "»"}
_ONE, _LONGEST = 60, 150  # words: in a file that may be one sentence, and in one that has no stop
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_Tagged = TypeVar("_Tagged", Sentence, Labelled)


def read_conll(path: Path, settings: ColumnData, notes: Counter[str]) -> list[Sentence]:
    sentences, repeated, later = [], 0, 0
    for words, columns, document in _read(path, settings, TAG):
        layers = list(map(stacked_spans, columns))
        spans = in_order(span for layer in layers for span in layer)
        later += sum(map(len, layers[1:]))
        repeated += sum(map(len, layers)) - len(spans)
        sentences.append(Sentence(*without_blanks(words, spans, notes), document))
    if repeated > later / 3:
        problem = "has the same spans in several columns, as beside predictions. Set `tag_column`."
        raise InputError(path, None, problem)
    return _with_breaks(sentences, _sentence_parts, notes)


def read_conll_labels(path: Path, settings: ColumnData, notes: Counter[str]) -> list[Labelled]:
    sentences = []
    for words, (labels,), document in _read(path, settings, re.compile(".+")):
        notes["empty words dropped"] += words.count("")
        sentences.append(Labelled([*filter(None, words)], [*compress(labels, words)], document))
    return _with_breaks(sentences, _labelled_parts, notes)


def _read(
    path: Path, settings: ColumnData, valid: re.Pattern[str]
) -> list[tuple[list[str], list[list[str]], str]]:
    """Each sentence's words, columns of tags, and document."""
    wanted = (TAGS,) if valid is TAG else (PARTS, TAGS)
    is_chosen = settings.word_column or settings.tag_column
    rows = read_rows(path, settings.encoding, () if is_chosen else wanted)
    plain = [row for row in rows if row.cells and not row.cells[0].startswith(("#", DOCUMENT))]
    if not plain:
        raise InputError(path, None, "has no rows of a word and its tag. Check the file.")
    width = Counter(len(row.cells) for row in plain).most_common(1)[0][0]
    word, tags = _columns(path, [row for row in plain if len(row.cells) == width], settings, valid)
    tag = tags[0]
    even = [row.cells for row in plain if len(row.cells) == width]
    if even[0] is plain[0].cells and _is_header(even[0][word], even[0][tag], valid):
        rows.remove(plain[0])
        del even[0]
    if word and 2 * sum(cells[0].isdigit() for cells in even) > len(even):
        rows = [row for row in rows if not (row.cells and NO_WORD.fullmatch(row.cells[0]))]
    marked = {id(cells): cells for cells in even if cells[tag] != "O"}.values()
    if valid is TAG and has_bare_types(cells[tag] for cells in marked):
        for cells in marked:
            cells[tag] = f"I-{cells[tag]}"

    found, is_valid, spelt = [], cache(valid.fullmatch), cache(normalize)
    held: list[list[str]] = []
    documents = 0
    for number, cells in [*rows, Row(0, [])]:
        if not cells or DOCUMENT in cells[: word + 1]:
            if held:
                words = [spelt(row[word]) for row in held]
                found.append((words, [[row[at] for row in held] for at in tags], documents))
            held = []
            documents += bool(cells)
        elif not held and is_comment(cells):
            continue
        elif len(cells) == width and (
            is_valid(cells[tag]) if len(tags) == 1 else all(is_valid(cells[t]) for t in tags)
        ):
            held.append(cells)
        elif held or not cells[0].startswith("#"):  # a comment can only precede a sentence
            raise InputError(path, number, _fault(cells, width, tags))
    return [(w, tags, f"{path.name}#{n}" if documents else "") for w, tags, n in found]


def _is_header(word: str, tag: str, valid: re.Pattern[str]) -> bool:
    """NE and POS are also parts of speech, so those need the word to be a heading too."""
    if valid is TAG:
        return not TAG.fullmatch(tag) and bool(WORD.fullmatch(word) or TAGS.fullmatch(tag))
    return bool(TAGS.fullmatch(tag) or (WORD.fullmatch(word) and PARTS.fullmatch(tag)))


def _fault(cells: list[str], width: int, tags: list[int]) -> str:
    if len(cells) != width:
        remedy = "Give every row a word and a tag, and use tabs if a word holds a space."
        return f"has {len(cells)} columns where the other rows have {width}. {remedy}"
    tag = next((at for at in tags if not TAG.fullmatch(cells[at])), tags[0])
    return f"'{cells[tag]}' is not a span tag. Use O, or a prefix and a type as in B-PER."


def _columns(
    path: Path, rows: list[Row], settings: ColumnData, valid: re.Pattern[str]
) -> tuple[int, list[int]]:
    """Which columns hold the words and the tags, counted from 0."""
    first, width = rows[0].number, len(rows[0].cells)
    if width < 2:
        raise InputError(path, first, "has one column. Separate word and tag by a tab or a space.")
    columns = [[row.cells[at] for row in rows] for at in range(width)]
    if max(settings.word_column or 0, settings.tag_column or 0) > width:
        problem = f"has {width} columns. Correct `word_column` or `tag_column`."
        raise InputError(path, first, problem)

    counts = list(map(Counter, columns))

    def mostly(column: int, pattern: re.Pattern[str]) -> bool:
        return (
            sum(n for cell, n in counts[column].items() if pattern.fullmatch(cell)) > len(rows) / 2
        )

    tagged = [column for column in range(width) if mostly(column, valid)]
    if valid is TAG:  # an annotator's initial can look like a tag
        tagged = [
            c for c in tagged if any(cell in "Oo" or cell[1:] for cell in counts[c])
        ] or tagged
    if not tagged and "O" in columns[-1] and has_bare_types(columns[-1]):
        tagged = [width - 1]
    numbered = [column for column in range(width) if mostly(column, _NUMBER)]
    if valid is not TAG and not settings.tag_column:  # any column could hold such labels
        if width - (0 in numbered) > 2:
            remedy = "Set `format: conllu`" if width == 10 else "Set `tag_column`"
            raise InputError(path, first, f"any of columns 2 to {width} could be labels. {remedy}.")
        if len(set(columns[-1])) > len(set(columns[-2])):
            problem = f"column {width} has more labels than there are words. Set `tag_column`."
            raise InputError(path, first, problem)
    if settings.tag_column:
        tags = [settings.tag_column - 1]
    elif settings.overlapping and len(tagged) > 1:  # a column for each depth, less any of chunks
        tags = [c for c in tagged if not {"B-NP", "I-NP"} & set(columns[c])] or tagged[-1:]
    elif len(tagged) == 1 or (
        width - 1 in tagged and not (valid is TAG and _rivals(columns, tagged))
    ):
        tags = tagged[-1:]
    elif tagged:
        remedy = "Set `tag_column`, or for nested spans `kind: spans`."
        names = " and ".join(str(column + 1) for column in tagged)
        raise InputError(path, first, f"columns {names} could hold the tags. {remedy}")
    else:
        remedy = "Check the file and its `format`. For one label a word, use `kind: labelling`."
        raise InputError(path, first, f"no column holds span tags such as O and B-PER. {remedy}")
    if settings.word_column:
        return settings.word_column - 1, tags
    others = [column for column in range(width) if column not in tags] or [0]
    worded = [column for column in others if column not in numbered]
    # The name of a document or of a sentence stays the same from row to row.
    varied = [c for c in worded if sum(map(eq, columns[c], columns[c][1:])) <= len(rows) / 2]
    return (varied or worded or others)[0], tags


def _rivals(columns: list[list[str]], tagged: list[int]) -> bool:
    """Whether the last column is one of nested spans or of predictions. Chunks have other types."""
    *earlier, last = (
        {standard(tag)[2:] for tag in set(columns[c]) if TAG.fullmatch(tag) and tag[2:]}
        for c in tagged
    )
    return any(types & last or (types and not last and "NP" not in types) for types in earlier)


def _with_breaks(
    sentences: list[_Tagged], cut: Callable[[_Tagged], Iterator[_Tagged]], notes: Counter[str]
) -> list[_Tagged]:
    """Where each document is one run of words, it is cut after full stops, but never in a span."""
    sentences = [sentence for sentence in sentences if sentence.words]
    documents = {sentence.document for sentence in sentences}
    if len(documents) < len(sentences) or all(len(one.words) <= _ONE for one in sentences):
        return sentences
    parts = [part for sentence in sentences for part in cut(sentence)]
    notes["sentence breaks added to a file that has none"] += len(parts) - len(sentences)
    return parts


def _cuts(words: list[str], spans: list[WordSpan]) -> Iterator[tuple[int, int]]:
    inside, cuts = {index for start, end, _ in spans for index in range(start + 1, end)}, [0]
    for index in (index for index in range(1, len(words)) if index not in inside):
        stop = words[index - 1 - (index > 1 and words[index - 1] in _CLOSERS)] in _STOPS
        if (stop and words[index] not in _STOPS | _CLOSERS) or index - cuts[-1] >= _LONGEST:
            cuts.append(index)
    return pairwise([*cuts, len(words)])


def _labelled_parts(whole: Labelled) -> Iterator[Labelled]:
    for first, last in _cuts(whole.words, []):
        yield Labelled(whole.words[first:last], whole.labels[first:last], whole.document)


def _sentence_parts(whole: Sentence) -> Iterator[Sentence]:
    starts = [span.start for span in whole.spans]
    for first, last in _cuts(whole.words, whole.spans):
        within = whole.spans[bisect_left(starts, first) : bisect_left(starts, last)]
        moved = [WordSpan(start - first, end - first, label) for start, end, label in within]
        yield Sentence(whole.words[first:last], moved, whole.document)
