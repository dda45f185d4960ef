"""The lines of a text file, however it was compressed, encoded or ended."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from unrolled.errors import InputError, UserError

_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BLOCK = 1000  # lines
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line with its number. A lone CR, U+0085 or U+2028 stays inside its line."""
    try:
        with _open(path, encoding) as file:
            yield from _checked(path, file)
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(path, None, f"cannot be read ({error}). Get a fresh copy.") from error


def read_document(path: Path, encoding: str) -> Any:
    """A file that is one JSON value."""
    try:
        return json.loads("\n".join(line for _, line in read_lines(path, encoding)))
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"is not JSON ({error.msg}). Correct it.") from error


def read_input(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """For commands: the lines of a file or, for ``-``, of standard input as they arrive."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(f"'{encoding}' is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    if path != Path("-"):
        yield from read_lines(path, encoding)
        return
    name = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    file = io.TextIOWrapper(sys.stdin.buffer, name, "surrogateescape", "\n")
    try:
        yield from _checked(Path("standard input"), file)
    except UnicodeError as error:
        raise UserError(f"standard input: cannot be read ({error}). Set --encoding.") from error


def read_blocks(path: Path, encoding: str) -> Iterator[list[tuple[int, str]]]:
    """The same, in enough lines to batch well, or one at a time if someone is typing them."""
    lines, typed = read_input(path, encoding), path == Path("-") and sys.stdin.isatty()
    while block := list(islice(lines, 1 if typed else _BLOCK)):
        yield block


def _checked(path: Path, file: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file, 1):
        if "\0" in line:
            problem = "is not plain text. Save it as UTF-8 text, or set `encoding: utf-16-le`."
            raise InputError(path, number, problem)
        if not line.isascii() and _UNDECODED.search(line):
            remedy = "Save it as UTF-8, or set `encoding` (Windows often uses cp1252)."
            raise InputError(path, number, f"is not valid {file.encoding}. {remedy}")
        yield number, line.rstrip("\r\n")


def _open(path: Path, encoding: str) -> io.TextIOWrapper:
    with path.open("rb") as file:
        magic = file.read(10)
    opener = next((o for start, o in _OPENERS.items() if re.match(start, magic)), open)
    with opener(path, "rb") as file:
        head = file.read(1 << 16)
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), encoding)
    newline = "\r" if b"\r" in head and b"\n" not in head else "\n"
    return io.TextIOWrapper(opener(path, "rb"), encoding, "surrogateescape", newline)
