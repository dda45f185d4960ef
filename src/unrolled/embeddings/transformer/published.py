"""A transformer's files: those on the hub or in a folder, and those that are derived from them.

What is slow to derive is an asset. It is made once for a machine, and kept beside the hub's cache.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from filelock import FileLock
from huggingface_hub import (
    HfApi,
    ModelInfo,
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from safetensors import safe_open

from unrolled.errors import InputError, UserError
from unrolled.storage import replacing

WEIGHTS = "model*.safetensors"
# Neither pickled weights nor code is among them. A folder's revision is the digest of these.
_FILES = [WEIGHTS, "model.safetensors.index.json", "config.json", "tokenizer*.json"]
_FILES += ["special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]
_MODULES = ["modules.json", "config_sentence_transformers.json", "sentence_bert_config.json"]
_MODULES += ["[0-9]*_*/config.json", "[0-9]*_*/model.safetensors"]  # of a sentence encoder
_CARD = "README.md"
_WANTED = [*_FILES, *_MODULES, _CARD, "LICENSE*", "NOTICE*"]
# A model has one of these. It is fetched after the rest, so a download that has it can be loaded.
_LAST = ("model.safetensors", "model.safetensors.index.json")
_NO_WEIGHTS = "has no model.safetensors, and other weights can run code. Choose another model."
_ASSET_VERSION = 1  # rises when the same transformer would give other assets


class PublishedModel(NamedTuple):
    name: str  # as the user gave it
    revision: str
    size: int  # of its weights, in bytes
    licence: str
    folder: Path | None = None  # where it was found, if not on the hub
    asked: str | None = None  # the branch or tag that led to the revision


def look_up(name: str, revision: str | None) -> PublishedModel:
    """It downloads no weights."""
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(folder, None, "has no config.json. Name a transformer's folder.")
        if not (size := _size(folder)):
            raise InputError(folder, None, _NO_WEIGHTS)
        digest = _checked_digest(folder, revision)
        return PublishedModel(name, digest, size, _licence(folder), folder)
    try:
        with _reaching(name):
            info = HfApi().model_info(name, revision=revision)
    except UserError:
        if not ((kept := _downloaded(name, revision)) and _is_described(kept)):
            raise
        return PublishedModel(name, kept.name, _size(kept), _licence(kept), kept)
    if not (weights := _listed(info, [WEIGHTS])):
        raise UserError(f"'{name}' {_NO_WEIGHTS}")
    with _reaching(name):  # a mirror's listing may leave the sizes out
        files = [get_hf_file_metadata(hf_hub_url(name, w, revision=info.sha)) for w in weights]
    licence = (info.card_data and info.card_data.license) or ""
    size = sum(file.size or 0 for file in files)
    return PublishedModel(name, str(info.sha), size, str(licence), asked=revision)


def configuration(model: PublishedModel) -> dict[str, Any]:
    with _reaching(model.name):
        folder = model.folder or _fetched(model.name, "config.json", model.revision).parent
    return read_config(folder / "config.json")


def read_config(path: Path, kind: type = dict, optional: bool = False) -> Any:
    if optional and not path.is_file():
        return kind()
    try:
        return kind(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(path, None, f"cannot be read ({error}). Get a fresh copy.") from error


def card_of(folder: Path) -> str:
    return (folder / _CARD).read_text("utf-8", "replace") if (folder / _CARD).is_file() else ""


def download(model: PublishedModel) -> Path:
    """Its folder, with every file that is read."""
    if model.folder:
        return model.folder
    with _reaching(model.name):
        folder = _download(model.name, model.revision)
        _fetched(model.name, "config.json", model.asked)  # the cache notes where that name leads
    return folder


def wanted_files(folder: Path) -> list[Path]:
    return sorted({path for pattern in _WANTED for path in folder.glob(pattern) if path.is_file()})


def files_of(name: str, revision: str, near: Path, also: Sequence[str] = ()) -> Path:
    """The folder of exactly that revision. A relative one is sought above ``near``.

    ``also`` are files that are needed besides the transformer's own.
    """
    if not revision.startswith("sha256-"):
        if (kept := _downloaded(name, revision)) and all((kept / x).is_file() for x in also):
            return kept
        with _reaching(name):
            return _download(name, revision)
    for root in (*near.resolve().parents, Path()):
        if ((folder := root / Path(name).expanduser()) / "config.json").is_file():
            _checked_digest(folder, revision)
            return folder
    raise InputError(near, None, f"reads the transformer in {name}, which is gone. Put it back.")


def _download(name: str, revision: str) -> Path:
    """File by file: when the hub fails, ``snapshot_download`` returns a half-filled folder."""
    wanted = _listed(HfApi().model_info(name, revision=revision), _WANTED)
    for file in sorted(wanted, key=lambda file: (file in _LAST, file == _CARD)):
        _fetched(name, file, revision)
    return _fetched(name, "config.json", revision).parent


def _fetched(name: str, file: str, revision: str | None) -> Path:
    return Path(hf_hub_download(name, file, revision=revision))


def _listed(info: ModelInfo, patterns: list[str]) -> list[str]:
    files = (sibling.rfilename for sibling in info.siblings or ())
    return [file for file in files if any(Path("/", file).match(f"/{glob}") for glob in patterns)]


def _downloaded(name: str, revision: str | None) -> Path | None:
    """Without a revision, and where the cache does not know `main`, the one fetched last."""
    folders = []
    with suppress(HFValidationError):
        if isinstance(path := try_to_load_from_cache(name, "config.json", revision=revision), str):
            folders.append(Path(path).parent)
        if revision is None:
            cached = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
            folders += sorted(cached.glob("snapshots/*"), key=lambda path: -path.stat().st_mtime)
    whole = (path for path in folders if any((path / file).is_file() for file in _LAST))
    return next((path for path in whole if any(path.glob("tokenizer*.json"))), None)


def _is_described(folder: Path) -> bool:
    """Whether a cached copy tells if it is a sentence encoder. Other programs fetch fewer files.

    The card comes after the modules, and no sentence encoder keeps the head of its pretraining.
    """
    if (folder / _CARD).is_file() or (folder / "modules.json").is_file():
        return True
    with safe_open(min(folder.glob(WEIGHTS)), "numpy") as weights:
        names = weights.keys()
    return not any(name.startswith("embeddings.") for name in names)


def _licence(folder: Path) -> str:
    """From the YAML that heads its card."""
    before, _, rest = card_of(folder).partition("---")
    with suppress(YAMLError, AttributeError):
        if not before.strip():
            return str(YAML(typ="safe").load(rest.partition("\n---")[0]).get("license") or "")
    return ""


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob(WEIGHTS))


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
        is_refused = isinstance(error, HfHubHTTPError) and status in (401, 403, 404)
        if is_refused or isinstance(error, HFValidationError):
            raise UserError(
                f"'{name}' is no folder, and the hub gives no such model or revision. Check the "
                "spelling, as in FacebookAI/roberta-base. For a private one, run `hf auth login`."
            ) from error
        raise UserError(
            f"'{name}' cannot be downloaded ({type(error).__name__}). Go online, or run "
            f"`hf download {name} --local-dir FOLDER` elsewhere and name that folder."
        ) from error


@cache
def made_by() -> tuple[object, ...]:
    packages = "torch", "transformers", "tokenizers", "onnxruntime"
    return _ASSET_VERSION, *map(metadata.version, packages)


def asset(name: str, key: object, make: Callable[[], bytes]) -> Path:
    """``make`` is called only if no job has made the file for this ``key``."""
    digest = hashlib.sha256(json.dumps([made_by(), key]).encode()).hexdigest()[:32]
    make = cache(make)
    try:
        return _made(Path(constants.HF_ASSETS_CACHE, "unrolled", f"{digest}-{name}"), make)
    except OSError:  # a home that is full, or only for reading
        return _made(Path(_temporary().name, f"{digest}-{name}"), make)


def _made(path: Path, make: Callable[[], bytes]) -> Path:
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                with replacing(path) as partial:
                    partial.write_bytes(make())
    return path


@cache
def _temporary() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="unrolled-")
