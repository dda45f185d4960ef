"""The lines of a file or of standard input, however compressed, encoded, ended or wrapped."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import select
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from unicodedata import east_asian_width

from unrolled.data import limits
from unrolled.errors import InputError, UserError
from unrolled.storage import visible_files

_COMPRESSIONS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_JSON = {".json", ".jsonl", ".ndjson"}
_STRUCTURED = {".csv", ".tsv", ".xlsx", ".parquet", ".conll", ".conllu", ".ann", ".conf", ".xml"}
_STRUCTURED |= {*_JSON, ".tmx", ".po", ".mo", ".yml", ".yaml"}
_UNDECODED = re.compile("[\udc80-\udcff]")
_JSON_REMEDY = "Save it as UTF-8, which JSON always is."
_LINES = "Write it as JSON lines"
DOCUMENT = rb"PK\x03\x04.*?(word/(document|_rels)|opendocument\.text|epub\+zip)"
_AS_TEXT = "Save it as plain text, as `pandoc --to plain --wrap none` does."
_MAIL = ("an email with its headers (MIME)", "Save its body as plain text.")
_BY_SUFFIX = {".eml": _MAIL, ".mbox": _MAIL} | dict.fromkeys([".html", ".htm"], ("HTML", _AS_TEXT))
_FOREIGN = {  # formats that are not read, by their first bytes, with what to give instead
    rb"PAR1[\0-\x1f]": ("Parquet", f"Here a text a line is wanted. {_LINES}, or as plain text."),
    rb"ARROW1\0|\xff{4}..\0\0": ("Arrow", f"{_LINES}, with the dataset's `to_json`."),
    rb"\x80[\x02-\x05][\x95\]}(c]": ("a pickle", f"{_LINES}, from the program that made it."),
    rb"SQLite format 3\0": ("a database", f"{_LINES}: from Prodigy, with `prodigy db-out`."),
    rb"\x78[\x9c\xda]": (
        "zlib data, such as spaCy's DocBin",
        f"{_LINES}, with each doc's `to_json`.",
    ),
    rb"%PDF-": ("PDF", "Save its text, as `pdftotext` does."),
    rb"\{\\rtf": ("RTF", "Save it as plain text."),
    rb"\xd0\xcf\x11\xe0": ("an older Office file", "Save it as xlsx, CSV or plain text."),
    rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--.{0,999}?-->\s*)?"
    rb"<(!doctype\s+html|html|head|body)[\s>]": (
        "HTML",
        _AS_TEXT,
    ),
    rb"(?i)(From [^\n]*\n)?([\w-]+:[^\n]*\n|[ \t]+\S[^\n]*\n){1,200}"
    rb"Content-(Type: *(multipart|text/html)|Transfer-Encoding: *(quoted|base64))": _MAIL,
    DOCUMENT: ("a Word, ODT or EPUB document", _AS_TEXT),
    rb"PK\x03\x04": (
        "a zip archive or an office file",
        "Unpack it, or save it as xlsx, CSV or plain text.",
    ),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": ("an archive", "Unpack it."),
}
STDIN = Path("-")
_BLOCK = 100_000  # characters, which is enough to batch well
_STOP = re.compile(r"[.!?…:。！？][\"'”’»)\]」]*$")
_FIRST = re.compile(r"\s*([!-˿]+|\S)")  # a word, or a character of a script without spaces
_NARROWEST, _USUAL, _WIDEST = 20, 55, 160  # columns
_FEW = 8  # lines, whose lengths say little
Item = TypeVar("Item")


class Storage(NamedTuple):
    compression: str  # empty for none
    encoding: str
    newline: str


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line with its number. A lone CR, U+0085 or U+2028 stays inside its line."""
    with opened(path, encoding) as file:
        yield from lines_of(path, file)


def lines_of(path: Path, file: io.TextIOWrapper, most: int = 0) -> Iterator[tuple[int, str]]:
    """``most`` is a lower limit than the usual one on a line's length."""
    for number, line in checked(path, _bounded(file, most), file.encoding, most):
        yield number, line.rstrip("\r\n")


def read_whole(path: Path, encoding: str) -> str:
    """With its line endings as they are."""
    with opened(path, encoding) as file:
        return joined(path, (line for _, line in checked(path, _bounded(file), file.encoding)), "")


def joined(path: Path, lines: Iterable[str], between: str = "\n") -> str:
    text = io.StringIO(newline="")
    for number, line in enumerate(lines):
        text.write(between + line if number else line)
        if text.tell() > limits.LINE:
            problem = f"has to be read whole, and has over {limits.LINE:,} characters."
            raise InputError(path, None, f"{problem} Split it into several files.")
    return text.getvalue()


def read_document(path: Path, encoding: str) -> Any:
    """A file that is one JSON value."""
    try:
        return json.loads(joined(path, (line for _, line in read_lines(path, encoding))))
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"is not JSON ({error.msg}). Correct it.") from error


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    """Bytes that do not decode are let through, for :func:`checked` to find with their line."""
    try:
        compression, encoding, newline = storage_of(path, encoding)
        raw = _opener(compression)(path, "rb")
        with io.TextIOWrapper(raw, encoding, "surrogateescape", newline) as file:
            yield file
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        problem = f"cannot be read ({error.strerror}). Check the path."
        raise InputError(path, None, problem) from error
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(path, None, f"cannot be read ({error}). Get a fresh copy.") from error


def checked(
    path: Path, lines: Iterable[str], encoding: str, most: int = 0
) -> Iterator[tuple[int, str]]:
    """Also takes lines in parts, which share their number."""
    number, most = 1, most or limits.LINE
    for line in lines:
        if "\0" in line:
            problem = "is not plain text. Save it as UTF-8 text, or set `encoding: utf-16-le`."
            problem = f"is not plain text. {_JSON_REMEDY}" if is_named_json(path) else problem
            raise InputError(path, number, problem)
        if len(line) > most:
            problem = f"is longer than the limit of {most:,} characters. Break it up."
            raise InputError(path, number, problem)
        if not line.isascii() and _UNDECODED.search(line):
            remedy = "Save it as UTF-8, or set `encoding` (Windows often uses cp1252)."
            remedy = _JSON_REMEDY if is_named_json(path) else remedy
            raise InputError(path, number, f"is not valid {encoding}. {remedy}")
        yield number, line
        number += line.endswith(("\n", "\r"))


def storage_of(path: Path, encoding: str) -> Storage:
    with path.open("rb") as file:
        magic = file.read(10)
    compression = next((n for n, (start, _) in _COMPRESSIONS.items() if re.match(start, magic)), "")
    with _opener(compression)(path, "rb") as file:
        head = file.read(1 << 16)
    _refuse_foreign(path, head)
    newline = "\r" if b"\r" in head and b"\n" not in head else "\n"
    encoding = "utf-8" if is_named_json(path) else encoding
    return Storage(compression, marked_encoding(head, encoding), newline)


def is_plain(path: Path) -> bool:
    """Whether its name leaves it open that it is running text, and none of brat's."""
    is_named = not _STRUCTURED.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])
    return not (is_named or path.with_suffix(".ann").exists())


def is_named_json(path: Path) -> bool:
    return not _JSON.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def marked_encoding(head: bytes, otherwise: str) -> str:
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), otherwise)


def _bounded(file: io.TextIOWrapper, most: int = 0) -> Iterator[str]:
    """Reading stops just past the limit, however far a compressed line would go on."""
    return iter(partial(file.readline, (most or limits.LINE) + 1), "")


def _opener(compression: str) -> Any:
    return _COMPRESSIONS[compression][1] if compression else open


def _refuse_foreign(path: Path, head: bytes) -> None:
    found = (advice for start, advice in _FOREIGN.items() if re.match(start, head, re.DOTALL))
    if advice := next(found, _BY_SUFFIX.get(path.suffix.lower())):
        raise InputError(path, None, f"is {advice[0]}, which is not read. {advice[1]}")


def is_wrapped(lines: list[str]) -> bool:
    """A wrapper fills its lines, and breaks them in the middle of sentences.

    Posts and queries may lack their stops and capitals too, but their lengths differ more.
    """
    lines = [line.rstrip() for line in lines]
    pairs, margin = list(pairwise(lines)), max(map(_width, lines), default=0)
    broken = [(line, after) for line, after in pairs if not _STOP.search(line)]
    if not broken or margin > _WIDEST or not any(map(_STOP.search, lines[1:])) or "\t" in lines[-1]:
        return False
    going_on = sum(after.lstrip()[:1].islower() or line[-1] in ",-\xad" for line, after in broken)
    starts = ((line, found[1]) for line, after in broken if (found := _FIRST.match(after)))
    full = sum(_width(f"{line} {word}") > 0.9 * margin for line, word in starts)
    is_filled = full >= 0.9 * len(broken)
    if len(lines) >= _FEW:
        is_cased = any(line[:1].islower() for line in lines)
        return (
            is_filled
            and margin >= (_NARROWEST if is_cased else _USUAL)
            and 2 * len(broken) > len(pairs)
        )
    if lines[0].lstrip()[:1].islower() or not _STOP.search(lines[-1]):
        return False
    return bool(going_on) or (is_filled and margin >= _USUAL)


def _width(line: str) -> int:
    return len(line) + (0 if line.isascii() else sum(east_asian_width(c) in "WF" for c in line))


def name_of(path: Path) -> Path:
    return Path("standard input") if path == STDIN else path


def inputs_at(path: Path) -> list[tuple[Path, dict[str, str]]]:
    """A file, or those below a folder, each with what its answers say of where they are from."""
    if path == STDIN or not path.is_dir():
        return [(path, {})]
    if not (files := visible_files(path)):
        raise InputError(path, None, "holds no files. Check the path.")
    return [(file, {"file": str(file)}) for file in files]


def read_input(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, as it arrives."""
    with opened_input(path, encoding) as file:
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


def in_blocks(
    path: Path, items: Iterable[Item], size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """A block also ends when standard input has no more for now, so nobody waits for an answer."""
    block, total = [], 0
    for item in items:
        block.append(item)
        total += size(item) + 20
        if total >= _BLOCK or (path == STDIN and is_idle()):
            yield block
            block, total = [], 0
            sys.stdout.flush()
    if block:
        yield block


def is_idle() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # it is no pipe or terminal that can be asked
        return False


@contextmanager
def opened_input(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(f"'{encoding}' is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    if path != STDIN:
        with opened(path, encoding) as file:
            yield file
        return
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    raw = stdin if hasattr(stdin, "peek") else io.BufferedReader(stdin)
    name = marked_encoding(raw.peek(4), codecs.lookup(encoding).name)
    try:
        yield io.TextIOWrapper(raw, name, "surrogateescape", "\n")
    except UnicodeError as error:
        raise UserError(f"standard input: cannot be read ({error}). Set --encoding.") from error
