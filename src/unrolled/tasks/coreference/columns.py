"""The last column of CoNLL-2012's format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.dataset import Dataset
from unrolled.data.formats import Format
from unrolled.data.readers.conll2012 import Rows, is_conll2012, read_sentences, unmasked
from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError
from unrolled.tasks.coreference.spec import Cluster, CoreferenceData, Document

_MENTION = re.compile(r"(\(?)(\d+)(\)?)")


def _read(path: Path, dataset: Dataset[CoreferenceData], notes: Counter[str]) -> list[Document]:
    encoding = dataset.settings.encoding
    paths = _listed(path, dataset) if path.suffix == ".ids" else [path]
    return [document for file in paths for document in read_documents(file, encoding, notes)]


def _listed(path: Path, dataset: Dataset[CoreferenceData]) -> Iterator[Path]:
    """The files that another names, as LitBank's folds do."""
    known = {file.stem: file for file in dataset.matching("**/*.conll")}
    for number, line in read_lines(path, dataset.settings.encoding):
        if (stem := Path(line.strip()).stem) in known:
            yield known[stem]
        elif stem:
            raise InputError(path, number, f"there is no {stem}.conll. Add it, or drop the line.")


def read_documents(path: Path, encoding: str, notes: Counter[str]) -> list[Document]:
    sentences: dict[str, list[Rows]] = defaultdict(list)
    for name, rows in read_sentences(path, encoding):
        sentences[name].append(rows)
    return [
        Document([unmasked(path, rows) for rows in own], _clusters(path, own, notes), name)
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


CONLL2012 = Format(_read, signature=is_conll2012)
