"""Finding a transformer's files, on the hub or in a folder. They are never copied."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import (
    HfApi,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    snapshot_download,
)
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from unrolled.errors import InputError, UserError

_WEIGHTS = "model*.safetensors"
# Neither pickled weights nor code is among them.
_FILES = [_WEIGHTS, "model.safetensors.index.json", "config.json", "tokenizer*.json"]
_FILES += ["special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]
# A model has one of these. It is fetched last, so a download that has it is whole.
_LAST = ("model.safetensors", "model.safetensors.index.json")
_NO_WEIGHTS = "has no model.safetensors, and other weights can run code. Choose another model."


class Published(NamedTuple):
    name: str  # as the user gave it
    revision: str
    size: int  # of its weights, in bytes
    licence: str


def look_up(name: str, revision: str | None) -> Published:
    """It downloads no weights."""
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(folder, None, "has no config.json. Name a transformer's folder.")
        if not (size := _size(folder)):
            raise InputError(folder, None, _NO_WEIGHTS)
        return Published(name, _checked_digest(folder, revision), size, "")
    try:
        with _reaching(name):
            found = HfApi().model_info(name, revision=revision)
    except UserError:
        if not (kept := _downloaded(name, revision)):
            raise
        return Published(name, kept.name, _size(kept), "")
    weights = [file.rfilename for file in found.siblings or () if fnmatch(file.rfilename, _WEIGHTS)]
    if not weights:
        raise UserError(f"'{name}' {_NO_WEIGHTS}")
    with _reaching(name):  # a mirror's listing may leave the sizes out
        files = [get_hf_file_metadata(hf_hub_url(name, w, revision=found.sha)) for w in weights]
    licence = (found.card_data and found.card_data.license) or ""
    return Published(name, str(found.sha), sum(file.size or 0 for file in files), str(licence))


def configuration(found: Published) -> dict[str, Any]:
    path = Path(found.name, "config.json").expanduser()
    if not path.is_file():
        with _reaching(found.name):
            path = Path(hf_hub_download(found.name, "config.json", revision=found.revision))
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(path, None, f"cannot be read ({error}). Get a fresh copy.") from error


def files_of(name: str, revision: str, near: Path) -> Path:
    """The folder of exactly that revision. A relative one is sought above ``near``."""
    if not revision.startswith("sha256-"):
        with _reaching(name):
            return _downloaded(name, revision) or _download(name, revision)
    for root in (*near.resolve().parents, Path()):
        if ((folder := root / Path(name).expanduser()) / "config.json").is_file():
            _checked_digest(folder, revision)
            return folder
    raise InputError(near, None, f"reads the transformer in {name}, which is gone. Put it back.")


def _download(name: str, revision: str) -> Path:
    """File by file: when the hub fails, ``snapshot_download`` returns a half-filled folder."""
    listed = [file.rfilename for file in HfApi().model_info(name, revision=revision).siblings or ()]
    wanted = [file for file in listed if any(fnmatch(file, pattern) for pattern in _FILES)]
    for file in sorted(wanted, key=lambda file: file in _LAST):
        hf_hub_download(name, file, revision=revision)
    return Path(hf_hub_download(name, "config.json", revision=revision)).parent


def _downloaded(name: str, revision: str | None) -> Path | None:
    with suppress(LocalEntryNotFoundError, HFValidationError):
        options: dict[str, Any] = {"allow_patterns": _FILES, "local_files_only": True}
        folder = Path(snapshot_download(name, revision=revision, **options))
        whole = any((folder / file).is_file() for file in _LAST)
        return folder if whole and any(folder.glob("tokenizer*.json")) else None
    return None


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob(_WEIGHTS))


def _checked_digest(folder: Path, wanted: str | None) -> str:
    total = hashlib.sha256()
    for path in sorted({path for pattern in _FILES for path in folder.glob(pattern)}):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    found = f"sha256-{total.hexdigest()[:32]}"
    if wanted not in (None, found):
        remedy = f"Restore its files, or train anew on these by setting `revision: {found}`."
        raise InputError(folder, None, f"is not revision {wanted}. {remedy}")
    return found


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client lets those of its HTTP library through
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise
        status = getattr(getattr(error, "response", None), "status_code", 0)
        if isinstance(error, HFValidationError) or (
            isinstance(error, HfHubHTTPError) and status in (401, 403, 404)
        ):
            raise UserError(
                f"'{name}' is no folder, and the hub gives no such model or revision. Check the "
                "spelling, as in FacebookAI/roberta-base. For a private one, run `hf auth login`."
            ) from error
        raise UserError(
            f"'{name}' cannot be downloaded ({type(error).__name__}). Go online, or run "
            f"`hf download {name} --local-dir FOLDER` elsewhere and name that folder."
        ) from error
