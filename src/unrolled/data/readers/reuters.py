"""The articles of Reuters-21578, from its SGML files."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError

_SIGN_OFF = re.compile(r"\s*\bReuter\s*$", re.IGNORECASE)
_CONTROL = re.compile(r"&#(?:\d|[12]\d|3[01]|127);|[\x00-\x08\x0b-\x1f\x7f]")


def read_paragraphs(path: Path, encoding: str) -> Iterator[str]:
    """Of each ``<BODY>``. Headlines, which are in capitals, and bare tables are left out."""
    body: list[str] | None = None
    opened, articles = 0, 0
    for number, line in read_lines(path, encoding):
        articles += "<REUTERS" in line
        if "<BODY>" in line:
            if body is not None:
                break
            body, opened, line = [], number, line.partition("<BODY>")[2]
        if body is not None:
            inside, closed, _ = line.partition("</BODY>")
            body.append(inside)
            if closed:
                text = _SIGN_OFF.sub("", html.unescape(_CONTROL.sub("", "\n".join(body))))
                yield from re.split(r"\n[ \t]+", text)  # an indent starts a paragraph
                body = None
    if body is not None:
        raise InputError(path, opened, "this <BODY> is never closed. Get a fresh copy.")
    if not articles:
        raise InputError(path, None, "holds no <REUTERS> articles. Set another `format`.")
