"""Files and folders by their content."""

import hashlib
from pathlib import Path

from unrolled.data.dataset import visible_files


def digest(path: Path, without: tuple[str, ...] = ()) -> str | None:
    """Of a file's bytes, or of the names and bytes of a folder's files. None if it is missing."""
    if path.is_dir():
        files = [file for file in visible_files(path) if file.name not in without]
        listing = "".join(f"{digest(f)}  {f.relative_to(path).as_posix()}\n" for f in files)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
