"""An export's folder. Only files that match their checksums are opened."""

import hashlib
from pathlib import Path
from typing import Any

from unrolled.errors import InputError
from unrolled.storage import read_json

MANIFEST, RULES = "export.json", "rules.json"
_REMEDY = "Copy the whole folder again, or export the model anew."


def is_export(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / RULES).is_file()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ExportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sums = read_json(path / MANIFEST).get("files")
        self.rules: dict[str, Any] = read_json(self.file(RULES))

    def file(self, name: str) -> Path:
        path = self.path / name
        if path.name != name or not isinstance(self.sums, dict) or name not in self.sums:
            raise InputError(self.path / MANIFEST, None, f"does not list {name}. {_REMEDY}")
        try:
            is_whole = checksum(path) == self.sums[name]
        except OSError as error:
            raise InputError(path, None, f"cannot be read ({error.strerror}). {_REMEDY}") from error
        if not is_whole:
            raise InputError(path, None, f"is damaged: its checksum is not {MANIFEST}'s. {_REMEDY}")
        return path
