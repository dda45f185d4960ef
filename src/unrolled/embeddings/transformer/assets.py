"""What is slow to derive from a transformer: made once for a machine, beside the hub's cache."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from huggingface_hub import constants

from unrolled.storage import replacing

_VERSION = 1  # rises when the same transformer would give other files


@cache
def made_by() -> tuple[object, ...]:
    return _VERSION, *map(metadata.version, ("torch", "transformers", "tokenizers", "onnxruntime"))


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
