"""A command's input, from a file or from standard input, in bounded memory."""

import codecs
import io
import re
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from unrolled.data import limits
from unrolled.data.readers.lines import checked, lines_of, marked_encoding, opened
from unrolled.errors import UserError

STDIN = Path("-")
_BLOCK = 100_000  # characters, which is enough to batch well
_PIECE = 20_000
_CUTS = [re.compile(p, re.DOTALL) for p in (r".*[.!?]\s+(?=[^a-z\s])|.*[。！？]", r".*\s")]
Item = TypeVar("Item")


class Piece(NamedTuple):
    line: int
    offset: int  # in characters of the whole input, after any byte-order mark
    text: str


def name_of(path: Path) -> Path:
    return Path("standard input") if path == STDIN else path


def read_input(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, as it arrives."""
    with _source(path, encoding) as file:
        yield from lines_of(name_of(path), file, limits.TEXT)


def read_blocks(path: Path, encoding: str) -> Iterator[list[tuple[int, str]]]:
    return in_blocks(path, read_input(path, encoding), lambda row: len(row[1]))


def given_or_read(given: list[str], path: Path | None, encoding: str) -> Iterator[str]:
    """A command's arguments and then a file's filled lines. With neither, standard input's."""
    yield from given
    if path or not given:
        for _, line in read_input(path or STDIN, encoding):
            if line.strip():
                yield line.strip()
                sys.stdout.flush()


def read_pieces(path: Path, encoding: str, paragraphs: bool = False) -> Iterator[Piece]:
    """Each line, or each paragraph. A very long one is cut, between sentences where possible."""
    with _source(path, encoding) as file:
        parts = checked(name_of(path), iter(lambda: file.readline(_PIECE), ""), file.encoding)
        held, first, offset = "", 1, 0
        for number, part in parts:
            first, held = first if held else number, held + part
            ended = part.endswith(("\n", "\r")) and not (paragraphs and part.strip())
            if ended or len(held) >= _PIECE:
                cuts = (found.end() for cut in _CUTS if (found := cut.match(held, _PIECE // 2)))
                end = len(held) if ended else next(cuts, len(held))
                yield Piece(first, offset, held[:end].rstrip("\r\n"))
                held, first, offset = held[end:], first + held.count("\n", 0, end), offset + end
        if held:
            yield Piece(first, offset, held.rstrip("\r\n"))


def in_blocks(
    path: Path, items: Iterable[Item], size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """A block also ends when standard input has no more for now, so nobody waits for an answer."""
    block, total = [], 0
    for item in items:
        block.append(item)
        total += size(item) + 20
        if total >= _BLOCK or (path == STDIN and _idle()):
            yield block
            block, total = [], 0
            sys.stdout.flush()
    if block:
        yield block


def _idle() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # it is no pipe or terminal that can be asked
        return False


@contextmanager
def _source(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(f"'{encoding}' is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    if path != STDIN:
        with opened(path, encoding) as file:
            yield file
        return
    stdin: Any = sys.stdin.buffer
    raw = stdin if hasattr(stdin, "peek") else io.BufferedReader(stdin)
    name = marked_encoding(raw.peek(4), codecs.lookup(encoding).name)
    try:
        yield io.TextIOWrapper(raw, name, "surrogateescape", "\n")
    except UnicodeError as error:
        raise UserError(f"standard input: cannot be read ({error}). Set --encoding.") from error
