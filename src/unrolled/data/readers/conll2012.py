"""CoNLL-2012 columns: document, part, number, word, ..., a column a predicate, and coreference."""

import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.detect import Head
from unrolled.data.readers.lines import read_lines
from unrolled.data.tokenizer import unescaped
from unrolled.errors import InputError

Rows = list[tuple[int, list[str]]]  # a sentence's lines, with their numbers


def is_conll2012(head: Head) -> bool:
    return head.mostly(r"\S+\s+\d+\s+\d+(\s+\S+){9,}")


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


def unmasked(path: Path, rows: Rows) -> list[str]:
    """The words. OntoNotes writes the marks of its transcripts as `/.` and `/?`."""
    words = [unescaped(re.sub(r"^/(?=[.?-]$)", "", cells[3])) for _, cells in rows]
    if set(words) == {"[WORD]"}:
        remedy = "Fill them in, or for PropBank's files set `format: propbank`."
        raise InputError(path, rows[0][0], f"has [WORD] in place of its words. {remedy}")
    return words
