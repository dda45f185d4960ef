"""The predicates' columns of CoNLL-2012's format, and of PropBank's English Web Treebank files."""

import re
from collections import Counter
from pathlib import Path

from unrolled.data.formats import Format
from unrolled.data.readers.conll2012 import Rows, is_conll2012, read_sentences, unmasked
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import WordSpan
from unrolled.errors import InputError
from unrolled.tasks.roles.spec import Proposition, RoleData

_ROLE = re.compile(r"((?:\([^()*]+)*)\*(\)*)")
_PREDICATE = ("V", "C-V")


def read_propositions(path: Path, encoding: str, notes: Counter[str]) -> list[Proposition]:
    found = []
    for document, rows in read_sentences(path, encoding):
        found += _propositions(path, rows, unmasked(path, rows), document, notes)
    return found


def _propositions(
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


def _arguments(path: Path, rows: Rows, column: int, notes: Counter[str]) -> list[WordSpan]:
    spans, opened = list[WordSpan](), list[tuple[int, str]]()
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
                spans.append(WordSpan(start, index + 1, label))
    if opened:
        raise InputError(path, rows[opened[0][0]][0], f"opens a role that never ends. {remedy}")
    return spans


def read_propbank(treebank: Path, skeletons: list[Path], notes: Counter[str]) -> list[Proposition]:
    """The skeletons' words are masked, and come from one CoNLL-U file of Universal Dependencies.

    Its document `reviews-001325` is `reviews/00/001325.xml.gold_skel`.
    """
    paths = {f"{path.parent.parent.name}-{path.name.split('.xml')[0]}": path for path in skeletons}
    marks = (re.match(r"#\s*newdoc\b(?: id = (\S+))?", line) for _, line in read_lines(treebank))
    names = {f"{treebank.name}#{n}": mark[1] for n, mark in enumerate(filter(None, marks), 1)}
    documents: dict[str, list[list[str]]] = {}
    for sentence in read_conllu(treebank, "utf-8"):
        documents.setdefault(names.get(sentence.document, ""), []).append(sentence.words)
    found = []
    for name, texts in documents.items():
        masked = [rows for _, rows in read_sentences(paths[name], "utf-8")] if name in paths else []
        if list(map(len, masked)) == list(map(len, texts)):
            for rows, words in zip(masked, texts, strict=True):
                found += _propositions(paths[name], rows, words, name, notes)
        else:
            reason = "sentences of other lengths" if masked else "no file of roles"
            notes[f"documents dropped for having {reason}"] += 1
            notes["sentences dropped with those documents"] += len(texts)
    return found


CONLL2012 = Format[RoleData, Proposition](
    lambda path, dataset, notes: read_propositions(path, dataset.settings.encoding, notes),
    signature=lambda head: is_conll2012(head) and any("(V*" in line for line in head.lines),
)
PROPBANK = Format[RoleData, Proposition](
    lambda path, dataset, notes: read_propbank(path, dataset.matching("**/*.gold_skel"), notes)
)
