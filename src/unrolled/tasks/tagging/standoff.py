"""Labels that are kept apart from their text, at character offsets: brat, PubTator and our own."""

import hashlib
import re
from collections import Counter, defaultdict
from pathlib import Path

from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Sentence
from unrolled.data.marked_text import MarkedText, is_blank
from unrolled.data.readers.lines import read_lines, read_whole
from unrolled.data.readers.offsets import BadMark, Mark, marked_sentences
from unrolled.data.tokenizer import tokens_of
from unrolled.errors import InputError
from unrolled.tasks.tagging.spec import TaggedData, TaggedFormat

_BRAT_SPAN = re.compile(r"T\w+\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_BRAT_OTHER = re.compile(r"([REAMN#]\d*|\*)\s")
_PUBTATOR_TEXT = re.compile(r"([^|\s]+)\|([ta])\|(.*)")


def _is_standoff(head: Head) -> bool:
    return any(re.fullmatch(r"document\t.+\t\w+\t\w{64}\s*", line) for line in head.filled)


def read_standoff(path: Path) -> dict[str, list[Sentence]]:
    """Tab-separated rows: ``document NAME SPLIT SHA256`` for a text file that lies beside it, then
    ``START END START:END:LABEL...`` for each of its sentences.
    """
    splits: dict[str, list[Sentence]] = {split: [] for split in SPLITS}
    name = split = text = ""
    for number, line in read_lines(path):
        cells = line.strip().split("\t")
        if not cells[0] or line.startswith("#"):
            continue
        try:
            if cells[0] == "document":
                _, name, split, digest = cells
                text = _document(path, number, name, digest)
            else:
                splits[split].append(_sentence(text, name, cells))
        except (ValueError, KeyError):
            problem = (
                "should be `document NAME train|dev|test SHA256` or, after that, "
                "`START END START:END:LABEL ...` with offsets inside the text, separated by tabs."
            )
            raise InputError(path, number, problem) from None
    return splits


def _document(path: Path, number: int, name: str, digest: str) -> str:
    file = path.parent / name
    if not file.is_file():
        raise InputError(path, number, f"names {name}, which is missing. Put it beside this file.")
    raw = file.read_bytes()
    if hashlib.sha256(raw).hexdigest() != digest:
        problem = f"{name} has changed since it was labelled. Restore the text, or label it again."
        raise InputError(path, number, problem)
    return raw.decode()


def _sentence(text: str, document: str, cells: list[str]) -> Sentence:
    start, end = map(int, cells[:2])
    tokens = tokens_of(text[start:end], offset=start)
    if not tokens.words or not 0 <= start < end <= len(text):
        raise ValueError
    marks = sorted((int(a), int(b), label) for a, b, label in (c.split(":", 2) for c in cells[2:]))
    if any(not label or a < start or b > end or is_blank(text[a:b]) for a, b, label in marks):
        raise ValueError
    return MarkedText(text, marks, document).sentence([tokens], marks, tokens.ends[-1])


def _brat_files(paths: list[Path], notes: Counter[str]) -> list[Path]:
    """Where some of the files are brat's, its texts and settings are not files of labels."""
    labels = {path.with_suffix(".ann") for path in paths if path.suffix in (".ann", ".txt")}
    if not (labels := set(filter(Path.is_file, labels))):
        return paths
    others = [path for path in paths if path.with_suffix(".ann") not in labels]
    notes["texts left out for having no .ann file"] += sum(p.suffix == ".txt" for p in others)
    return sorted(labels) + [path for path in others if path.suffix not in (".txt", ".conf")]


def _is_brat(head: Head) -> bool:
    return head.path.suffix in (".ann", ".txt") and head.path.with_suffix(".ann").is_file()


def _read_brat(path: Path, dataset: Dataset[TaggedData], notes: Counter[str]) -> list[Sentence]:
    """``NAME.ann`` beside ``NAME.txt``."""
    settings = dataset.settings
    if not (source := path.with_suffix(".txt")).is_file():
        raise InputError(path, None, f"has no {source.name} beside it. Put its text there.")
    if not read_whole(path, settings.encoding).strip():  # brat needs one before it shows a text
        notes["texts dropped for an empty .ann file (if one has no spans, write a # note)"] += 1
        return []
    marks, numbers = [], []
    for number, line in read_lines(path, settings.encoding):
        if found := _BRAT_SPAN.fullmatch(line.strip(" \t")):
            parts = [part.split() for part in found[2].split(";")]
            notes["discontinuous spans kept as their parts"] += len(parts) > 1
            quote = found[3] if len(parts) == 1 else None
            marks += [Mark(int(start), int(end), found[1], quote) for start, end in parts]
            numbers += [number] * len(parts)
        elif _BRAT_OTHER.match(line):
            notes["relations, events, attributes and notes left out"] += 1
        elif line.strip():
            raise InputError(path, number, "should be as `T1<tab>PER 0 3<tab>Ada`. Correct it.")
    try:
        text = read_whole(source, settings.encoding)
        return marked_sentences(text, marks, settings, notes)
    except BadMark as error:
        raise InputError(path, numbers[error.index], str(error)) from error


def _is_pubtator(head: Head) -> bool:
    return any(re.match(r"[^|\s]+\|t\|", line) for line in head.filled[:1])


def _read_pubtator(path: Path, dataset: Dataset[TaggedData], notes: Counter[str]) -> list[Sentence]:
    """``ID|t|title``, ``ID|a|abstract``, and a row for each mention or relation.

    Offsets count through the title, one space, and the abstract.
    """
    settings = dataset.settings
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    marks: dict[str, dict[Mark, int]] = defaultdict(dict)  # each with its line
    for number, line in read_lines(path, settings.encoding):
        name, *cells = line.rstrip().split("\t")
        if found := _PUBTATOR_TEXT.fullmatch(line):
            notes["documents that occur twice, read once"] += found[2] == "t" and found[1] in texts
            texts[found[1]][found[2]] = found[3]
        elif name in texts and len(cells) > 3 and cells[0].isdecimal() and cells[1].isdecimal():
            # Some corpora have spaces where the text has quotes.
            quote = None if cells[2] != " ".join(cells[2].split()) else cells[2]
            marks[name][Mark(int(cells[0]), int(cells[1]), cells[3], quote)] = number
        elif name in texts and len(cells) > 1 and not cells[0].isdecimal():
            notes["relations left out"] += 1
        elif line.strip():
            shape = "`ID|t|title`, `ID|a|abstract`, or ID, start, end, text and type between tabs"
            raise InputError(path, number, f"should be {shape}. Correct it.")
    sentences = []
    for name, parts in texts.items():
        try:
            sentences += marked_sentences(" ".join(parts.values()), [*marks[name]], settings, notes)
        except BadMark as error:
            raise InputError(path, [*marks[name].values()][error.index], str(error)) from error
    return sentences


STANDOFF = TaggedFormat(lambda path, dataset, notes: read_standoff(path), signature=_is_standoff)
BRAT = TaggedFormat(_read_brat, select=_brat_files, signature=_is_brat)
PUBTATOR = TaggedFormat(_read_pubtator, signature=_is_pubtator)
