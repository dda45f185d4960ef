"""brat's standoff: ``NAME.ann`` beside ``NAME.txt``."""

import re
from collections import Counter
from pathlib import Path

from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_lines, read_whole
from unrolled.data.readers.offsets import BadMark, Mark, marked_sentences
from unrolled.errors import InputError
from unrolled.settings.data import MarkedData

_SPAN = re.compile(r"T\w+\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_OTHER = re.compile(r"([REAMN#]\d*|\*)\s")


def labelled_files(paths: list[Path], notes: Counter[str]) -> list[Path]:
    """Where some of the files are brat's, its texts and settings are not files of labels."""
    labels = {path.with_suffix(".ann") for path in paths if path.suffix in (".ann", ".txt")}
    if not (labels := set(filter(Path.is_file, labels))):
        return paths
    others = [path for path in paths if path.with_suffix(".ann") not in labels]
    notes["texts left out for having no .ann file"] += sum(p.suffix == ".txt" for p in others)
    return sorted(labels) + [path for path in others if path.suffix not in (".txt", ".conf")]


def read_brat(path: Path, settings: MarkedData, notes: Counter[str]) -> list[Sentence]:
    if not (source := path.with_suffix(".txt")).is_file():
        raise InputError(path, None, f"has no {source.name} beside it. Put its text there.")
    if not read_whole(path, settings.encoding).strip():  # brat needs one before it shows a text
        notes["texts dropped for an empty .ann file (if one has no spans, write a # note)"] += 1
        return []
    marks, numbers = [], []
    for number, line in read_lines(path, settings.encoding):
        if found := _SPAN.fullmatch(line.strip(" \t")):
            parts = [part.split() for part in found[2].split(";")]
            notes["discontinuous spans kept as their parts"] += len(parts) > 1
            quote = found[3] if len(parts) == 1 else None
            marks += [Mark(int(start), int(end), found[1], quote) for start, end in parts]
            numbers += [number] * len(parts)
        elif _OTHER.match(line):
            notes["relations, events, attributes and notes left out"] += 1
        elif line.strip():
            raise InputError(path, number, "should be as `T1<tab>PER 0 3<tab>Ada`. Correct it.")
    try:
        text = read_whole(source, settings.encoding)
        return marked_sentences(text, marks, settings, notes)
    except BadMark as error:
        raise InputError(path, numbers[error.index], str(error)) from error
