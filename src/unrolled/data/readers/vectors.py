"""Word vectors as word2vec, GloVe and fastText write them: a word and its numbers on each line."""

import re
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError

_HEADER = re.compile(r"([0-9]+)[ \t]+([0-9]+)")
_FASTTEXT = (793712314).to_bytes(4, "little")
Vectors = tuple[list[str], NDArray[np.float32]]


def is_vectors(path: Path) -> bool:
    return bool({".vec", ".bin"} & set(path.suffixes))


def read_vectors(path: Path, limit: int | None = None, encoding: str = "utf-8") -> Vectors:
    """A word may hold spaces. Of two vectors for one word, the first is kept."""
    if ".hdf5" in path.suffixes:
        raise InputError(path, None, "is binary. Name the folder that holds ELMo's two files.")
    if ".bin" in path.suffixes:
        return _binary(path, limit, encoding)
    found: dict[str, NDArray[np.float32]] = {}
    promised, width, rows = None, 0, 0
    for number, line in read_lines(path, encoding):
        if not (line := line.rstrip(" \t")):
            continue
        if not width and (header := _HEADER.fullmatch(line)):
            promised, width = int(header[1]), int(header[2])
            continue
        cells = line.replace("\t", " ").split(" ")
        width = width or len(cells) - 1
        word, vector = _entry(path, number, cells, width)
        found.setdefault(word, vector)
        rows += 1
        if len(found) == limit:
            break
    else:
        if promised is not None and promised != rows:
            problem = f"promises {promised:,} words and holds {rows:,}. Get a whole copy."
            raise InputError(path, 1, problem)
    if not found:
        raise InputError(path, None, "holds no vectors. Check the path under `from`.")
    if repeats := rows - len(found):
        print(f"warning: {path}: later vectors of a word left out: {repeats}", file=sys.stderr)
    return list(found), np.stack(list(found.values()))


def _binary(path: Path, limit: int | None, encoding: str) -> Vectors:
    """Of fastText's, the vectors of the words that it lists."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as unpacked

    name = str(path.absolute())
    try:
        with unpacked(name, "rb") as file:
            is_fasttext = file.read(4) == _FASTTEXT
        if is_fasttext:
            found = load_facebook_vectors(name, encoding)
        else:
            read = KeyedVectors.load_word2vec_format
            found = read(name, binary=True, encoding=encoding, limit=limit)
    except Exception as error:  # it has none of its own
        remedy = "Get a whole copy, or set `encoding` if its words are not UTF-8."
        problem = f"is not word2vec's or fastText's binary format ({str(error)[:80]}). {remedy}"
        raise InputError(path, None, problem) from error
    words = [word for word in found.index_to_key[:limit] if word is not None]
    if not words or not np.isfinite(vectors := found.vectors[: len(words)]).all():
        problem = "holds no vectors, or some that are not finite. Get a new copy."
        raise InputError(path, None, problem)
    return words, vectors


def _entry(
    path: Path, number: int, cells: list[str], width: int
) -> tuple[str, NDArray[np.float32]]:
    expected = f"should be a word and {width or 'some'} finite numbers. Correct or remove the line."
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells[-width:], np.float32)
    except ValueError:
        raise InputError(path, number, expected) from None
    surplus = len(cells) > width + 1 and re.fullmatch(r"-?\d+\.\d+(e.\d+)?", cells[-width - 1])
    if not 0 < width < len(cells) or surplus or not np.isfinite(vector).all():
        raise InputError(path, number, expected)
    return " ".join(cells[:-width]), vector
