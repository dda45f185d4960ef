"""PubTator: ``ID|t|title``, ``ID|a|abstract``, and a row for each mention or relation."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.offsets import BadMark, Mark, marked_sentences
from unrolled.errors import InputError
from unrolled.settings.data import MarkedData

_TEXT = re.compile(r"([^|\s]+)\|([ta])\|(.*)")


def read_pubtator(path: Path, settings: MarkedData, notes: Counter[str]) -> list[Sentence]:
    """Offsets count through the title, one space, and the abstract."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    marks: dict[str, dict[Mark, int]] = defaultdict(dict)  # each with its line
    for number, line in read_lines(path, settings.encoding):
        name, *cells = line.rstrip().split("\t")
        if found := _TEXT.fullmatch(line):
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
