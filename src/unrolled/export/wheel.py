"""A wheel with an export and the modules that run it, under the wheel's own name."""

import hashlib
import keyword
import re
import sys
from base64 import urlsafe_b64encode
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from unrolled.errors import UserError
from unrolled.sources import PACKAGE, imported_by, source_file

_ENTRY = "commands.standalone"
_NEEDED = ("numpy", "onnxruntime", "regex", "sentencex")
_TAKEN = {*_NEEDED, "tokenizers", "unrolled", "torch", "pip", "packaging", *sys.stdlib_module_names}
_INIT = """\"\"\"A model exported by unrolled. ``load()`` opens it; see model/README.md.\"\"\"

from unrolled.commands.standalone import load
from unrolled.errors import UserError
from unrolled.runtime.methods import Span, Verdict

__all__ = ["Span", "UserError", "Verdict", "load"]
"""
_MAIN = "from unrolled.commands.standalone import main\n\nmain()\n"


def package_name(name: str) -> str:
    """As it is imported."""
    package = re.sub(r"[-_]+", "_", name)
    if not re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", package):
        raise UserError(f"'{name}' cannot name a package. Use small letters, digits and _: my_ner.")
    if keyword.iskeyword(package) or package in _TAKEN:
        raise UserError(f"'{name}' already means something to Python. Try {package}_model.")
    return package


def write_wheel(folder: Path, package: str, has_pieces: bool) -> Path:
    """From the files now in ``folder``. Other contents give another version, so pip replaces it."""
    sources = {"__init__.py": _INIT, "__main__.py": _MAIN}
    for file in map(source_file, sorted(imported_by(_ENTRY))):
        sources |= {(parent / "__init__.py").as_posix(): "" for parent in file.parents[:-1]}
        sources[file.as_posix()] = (PACKAGE / file).read_text(encoding="utf-8")
    files = {
        f"{package}/{name}": source.replace("from unrolled.", f"from {package}.").encode()
        for name, source in sources.items()
    }
    files |= {f"{package}/model/{f.name}": f.read_bytes() for f in sorted(folder.iterdir())}
    version = f"1.0+m{hashlib.sha256(b''.join(files.values())).hexdigest()[:8]}"
    about = f"{package}-{version}.dist-info"
    needed = (*_NEEDED, *["tokenizers"] * has_pieces)
    headers = [
        *("Metadata-Version: 2.1", f"Name: {package}", f"Version: {version}"),
        "Requires-Python: >=3.11",
        *(f"Requires-Dist: {line}" for line in _requirements(needed)),
        "Description-Content-Type: text/markdown\n\n",
    ]
    files[f"{about}/METADATA"] = "\n".join(headers).encode() + (folder / "README.md").read_bytes()
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    path = folder / f"{package}-{version}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = ZipInfo(name)  # without a time, so that equal contents give equal bytes
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, ZIP_DEFLATED)
    return path


def _requirements(names: tuple[str, ...]) -> list[str]:
    """From the minor version that the export was checked with, up to the next major one.
    sentencex's rules decide where sentences end, so it is held exactly.
    """
    versions = {name: metadata.version(name) for name in names}
    parts = {name: own.split(".") for name, own in versions.items()}
    ranges = {name: f">={a}.{b},<{int(a) + 1}" for name, (a, b, *_) in parts.items()}
    ranges |= {"numpy": ">=2,<3", "regex": ">=2024.4", "sentencex": f"=={versions['sentencex']}"}
    return [name + own for name, own in ranges.items()]


def _hash(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
