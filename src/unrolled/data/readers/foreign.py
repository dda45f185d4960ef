"""Formats that are not read, each known by its first bytes, with what to give instead."""

import re
from pathlib import Path

from unrolled.errors import InputError

_LINES = "Write it as JSON lines"
_FORMATS = {
    rb"PAR1[\0-\x1f]": (
        "Parquet",
        f"{_LINES}: `pandas.read_parquet(F).to_json(G, orient='records', lines=True)`.",
    ),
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
    rb"PK\x03\x04": (
        "a zip archive or an office file",
        "Unpack it, or save it as xlsx, CSV or plain text.",
    ),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": ("an archive", "Unpack it."),
}


def refuse_foreign(path: Path, head: bytes) -> None:
    for start, (name, remedy) in _FORMATS.items():
        if re.match(start, head, re.DOTALL):
            raise InputError(path, None, f"is {name}, which is not read. {remedy}")
