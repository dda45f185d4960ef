"""CoNLL-2012 columns: document, part, number, word, ..., a column a predicate, and coreference."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.examples import Cluster, Document, Proposition
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import Span
from unrolled.data.tokenizer import unescaped
from unrolled.errors import InputError

Rows = list[tuple[int, list[str]]]  # a sentence's lines, with their numbers
_ROLE = re.compile(r"((?:\([^()*]+)*)\*(\)*)")
_MENTION = re.compile(r"(\(?)(\d+)(\)?)")
_PREDICATE = ("V", "C-V")


def read_sentences(path: Path, encoding: str) -> Iterator[tuple[str, Rows]]:
    """Each sentence with the name of its document. Each part of a document is one."""
    rows: Rows = []
    documents, name = 0, ""
    for number, line in [*read_lines(path, encoding), (0, "")]:
        cells = re.findall(r"[^ \t]+", line)
        is_word = bool(cells) and not cells[0].startswith("#")
        if rows and not is_word:
            yield f"{path.name}#{documents}", rows
            rows = []
        if is_word:
            if len(cells) < 4 or not cells[2].isdecimal():
                problem = "should start with document, part, word number and word. Check `format`."
                raise InputError(path, number, problem)
            if rows and int(cells[2]) != int(rows[-1][1][2]) + 1:
                problem = "does not follow the word before. Put a blank line between sentences."
                raise InputError(path, number, problem)
            documents, name = documents + (cells[0] != name), cells[0]
            rows.append((number, cells))
        elif re.match(r"#\s*(begin|end) document", line.strip()):
            name = ""
    if not documents:
        raise InputError(path, None, "has no words. Check the file.")


def words_of(rows: Rows) -> list[str]:
    """OntoNotes writes the marks of its transcripts as `/.` and `/?`."""
    return [unescaped(re.sub(r"^/(?=[.?-]$)", "", cells[3])) for _, cells in rows]


def read_propositions(path: Path, encoding: str, notes: Counter[str]) -> list[Proposition]:
    found = []
    for document, rows in read_sentences(path, encoding):
        found += propositions(path, rows, _unmasked(path, rows), document, notes)
    return found


def propositions(
    path: Path, rows: Rows, words: list[str], document: str, notes: Counter[str]
) -> list[Proposition]:
    """PropBank's own files have the roles from column 9 on, and no column after them."""
    first, found = rows[0][1], []
    for number, cells in rows:
        if len(cells) != len(first) or len(cells) < 8:
            problem = "should have as many columns as the rest of its sentence, and 8 or more."
            raise InputError(path, number, f"{problem} Write * or - in an empty one.")
    short = len(first) == 8 or _ROLE.fullmatch(first[8])
    for column in range(8, len(first)) if short else range(11, len(first) - 1):
        spans = _arguments(path, rows, column, notes)
        if verbs := [span.start for span in spans if span.label == "V"]:
            arguments = [span for span in spans if span.label not in _PREDICATE]
            found.append(Proposition(words, arguments, document, predicate=verbs[0]))
        else:
            notes["columns of roles dropped for marking no predicate"] += 1
    return found


def _arguments(path: Path, rows: Rows, column: int, notes: Counter[str]) -> list[Span]:
    spans, opened = list[Span](), list[tuple[int, str]]()
    remedy = "Write roles as (ARG0*, * and *), and close each in its sentence."
    for index, (number, cells) in enumerate(rows):
        if cell := _ROLE.fullmatch(cells[column]):
            opened += [(index, label) for label in cell[1].split("(")[1:]]
        if not cell or len(cell[2]) > len(opened):
            raise InputError(path, number, f"has {cells[column]!r} as a role. {remedy}")
        for _ in cell[2]:
            start, label = opened.pop()
            if opened and label not in _PREDICATE:
                notes["roles dropped for lying inside another"] += 1
            else:
                spans.append(Span(start, index + 1, label))
    if opened:
        raise InputError(path, rows[opened[0][0]][0], f"opens a role that never ends. {remedy}")
    return spans


def read_documents(path: Path, encoding: str, notes: Counter[str]) -> list[Document]:
    sentences: dict[str, list[Rows]] = defaultdict(list)
    for name, rows in read_sentences(path, encoding):
        sentences[name].append(rows)
    return [
        Document([_unmasked(path, rows) for rows in own], _clusters(path, own, notes), name)
        for name, own in sentences.items()
    ]


def _clusters(path: Path, sentences: list[Rows], notes: Counter[str]) -> list[Cluster]:
    """The last column can be empty, as in LitBank."""
    entities: dict[tuple[int, int], str] = {}
    opened: dict[str, list[tuple[int, int]]] = defaultdict(list)
    remedy = "Write mentions as (1, 1) or (1), with | between them, and close each one."
    for index, (number, cells) in enumerate(row for rows in sentences for row in rows):
        marks = [] if len(cells) == 4 or cells[-1] in ("-", "_") else cells[-1].split("|")
        for mark in marks:
            if not (found := _MENTION.fullmatch(mark)) or not (found[1] or found[3]):
                raise InputError(path, number, f"has {cells[-1]!r} in its last column. {remedy}")
            entity = found[2]
            opened[entity] += [(index, number)] * len(found[1])
            if found[3]:
                if not opened[entity]:
                    raise InputError(path, number, f"closes {entity}, which is not open. {remedy}")
                mention = (opened[entity].pop()[0], index + 1)
                notes["mentions dropped for repeating a span"] += mention in entities
                entities.setdefault(mention, entity)
    if left := [number for starts in opened.values() for _, number in starts]:
        raise InputError(path, min(left), f"opens a mention that never ends. {remedy}")
    clusters: dict[str, Cluster] = defaultdict(list)
    for mention in sorted(entities):
        clusters[entities[mention]].append(mention)
    return list(clusters.values())


def _unmasked(path: Path, rows: Rows) -> list[str]:
    if set(words := words_of(rows)) == {"[WORD]"}:
        remedy = "Fill them in, or for PropBank's files set `format: propbank`."
        raise InputError(path, rows[0][0], f"has [WORD] in place of its words. {remedy}")
    return words
