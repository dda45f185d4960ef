"""Files on disk: writes that are never seen half done, versioned JSON, and digests of content."""

import ctypes
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unrolled.errors import InputError

FORMAT = 1
_LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of ``path`` once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of ``path`` only once it is whole."""
    path = path.resolve()  # a link stays a link
    partial, old = (path.with_name(f".partial-{mark}{path.name}") for mark in ("", "old-"))
    try:
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        yield partial
        if not path.exists():
            partial.rename(path)
        elif not _exchanged(partial, path):
            shutil.rmtree(old, ignore_errors=True)
            path.rename(old)
            partial.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _exchanged(one: Path, other: Path) -> bool:
    """Swap two folders in one step, which Python has no call for. Not every file system can."""
    here, exchange = -100, 2  # Linux's AT_FDCWD and RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return rename is not None and rename(here, bytes(one), here, bytes(other), exchange) == 0


def link_or_copy(file: str | Path, destination: str | Path) -> None:
    try:
        os.link(file, destination)
    except OSError:  # another disk, or one without hard links
        shutil.copy2(file, destination)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, object]) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False)
    write_text(path, text + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(path, None, f"cannot be read ({error}). Restore or rebuild it.") from error
    if not isinstance(content, dict) or not isinstance(version := content.pop("format", None), int):
        raise InputError(path, None, "has no format version, so unrolled did not write it.")
    if version > FORMAT:
        problem = f"has format {version}, and this release reads up to {FORMAT}. Upgrade unrolled."
        raise InputError(path, None, problem)
    return content


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_jsonl(path: Path) -> list[Any]:
    with path.open(encoding="utf-8", newline="\n") as file:
        return [json.loads(line) for line in file]


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in a fixed order, less hidden ones and systems' litter."""

    def shown(names: list[str]) -> list[str]:
        return [name for name in names if not name.startswith((".", "~$")) and name not in _LITTER]

    visible = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = shown(folders)
        visible += [Path(parent, name) for name in shown(files)]
    return sorted(visible)


def digest(path: Path, without: tuple[str, ...] = ()) -> str | None:
    """Of a file's bytes, or of the names and bytes of a folder's files. None if it is missing."""
    if path.is_dir():
        files = [file for file in visible_files(path) if file.name not in without]
        listing = "".join(f"{digest(f)}  {f.relative_to(path).as_posix()}\n" for f in files)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    return checksum(path) if path.is_file() else None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
