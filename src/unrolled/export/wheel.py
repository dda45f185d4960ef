"""A wheel with an export and the modules that run it, under the wheel's own name."""

import hashlib
import keyword
import re
import site
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from datetime import datetime
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from unrolled.errors import UserError
from unrolled.export.sources import PACKAGE, imported_by, source_file
from unrolled.saved.folders import MANIFEST

_ENTRY = "commands.spacy_component"  # which imports all the rest
_NEEDED = ("numpy", "onnxruntime", "regex", "sentencex")
_RANGES = {"numpy": ">=2,<3", "onnxruntime": ">=1.19,<2", "regex": ">=2024.4"}
# What some version of a wheel's requirements brings along, and what often stands beside a model.
_KNOWN = """
    anyio certifi charset_normalizer click colorama coloredlogs filelock flatbuffers fsspec google
    h11 hf_xet httpcore httpcore2 httpx httpx2 huggingface_hub humanfriendly idna mpmath packaging
    protobuf pyyaml requests shellingham sympy tokenizers tqdm truststore typer typing_extensions
    urllib3 yaml
    pip pkg_resources setuptools unrolled uv wheel
    accelerate allennlp anthropic boto3 datasets django evaluate fastapi fasttext flair flask gensim
    gliner gradio gunicorn jax keras langchain model2vec nltk onnx openai pandas polars
    presidio_analyzer pydantic pytest scikit_learn scipy sentence_transformers seqeval setfit
    sklearn spacy stanza streamlit tensorflow textblob torch transformers uvicorn
"""
_TAKEN = {*_NEEDED, *_KNOWN.split(), *sys.stdlib_module_names}
_VERSION = re.compile(r"-(\d+)\.(\d+)\.(\d+)\+m(\w+)-py3-none-any\.whl")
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
    if keyword.iskeyword(package) or package in _TAKEN or _is_installed(package):
        raise UserError(
            f"'{name}' already means something to Python, and installing the wheel would replace "
            f"it. Try {package}_model."
        )
    return package


def _is_installed(package: str) -> bool:
    """As a distribution or as a module, other than by an earlier wheel of a model."""
    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        return PathFinder.find_spec(package, site.getsitepackages()) is not None
    return f"{package}/model/{MANIFEST}" not in map(str, files)


def write_wheel(
    folder: Path, package: str, has_pieces: bool, trained: datetime, earlier: Iterable[str]
) -> Path:
    """From the files now in ``folder``. ``earlier`` names those of the export that it replaces."""
    sources = {"__init__.py": _INIT, "__main__.py": _MAIN}
    for file in map(source_file, sorted(imported_by(_ENTRY))):
        sources |= {(parent / "__init__.py").as_posix(): "" for parent in file.parents[:-1]}
        sources[file.as_posix()] = (PACKAGE / file).read_text(encoding="utf-8")
    files = {
        f"{package}/{name}": source.replace("from unrolled.", f"from {package}.").encode()
        for name, source in sources.items()
    }
    files |= {f"{package}/model/{f.name}": f.read_bytes() for f in sorted(folder.iterdir())}
    version = _version(hashlib.sha256(b"".join(files.values())).hexdigest()[:8], trained, earlier)
    about = f"{package}-{version}.dist-info"
    headers = [
        *("Metadata-Version: 2.1", f"Name: {package}", f"Version: {version}"),
        "Requires-Python: >=3.11",
        *(f"Requires-Dist: {line}" for line in _requirements(has_pieces)),
        "Description-Content-Type: text/markdown\n\n",
    ]
    files[f"{about}/METADATA"] = "\n".join(headers).encode() + (folder / "README.md").read_bytes()
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    factory = f"[spacy_factories]\n{package} = {package}.{_ENTRY}:component\n"
    files[f"{about}/entry_points.txt"] = factory.encode()
    record = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    path = folder / f"{package}-{version}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = ZipInfo(name)  # without a time, so that equal contents give equal bytes
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, ZIP_DEFLATED)
    return path


def _version(digest: str, trained: datetime, earlier: Iterable[str]) -> str:
    """The day and the time of training. Any other wheel that it replaces is passed by a step."""
    release = (int(f"{trained:%Y%m%d}"), int(f"{trained:%H%M%S}"), 0)
    for found in filter(None, map(_VERSION.search, earlier)):
        day, time, step = map(int, found.groups()[:3])
        release = max(release, (day, time, step + (found[4] != digest)))
    return f"{'.'.join(map(str, release))}+m{digest}"


def _requirements(has_pieces: bool) -> list[str]:
    """sentencex's rules decide where sentences end, so it is held exactly."""
    ranges = _RANGES | {"sentencex": f"=={metadata.version('sentencex')}"}
    if has_pieces:  # from the version that wrote the tokenizer's file
        major, minor, *_ = metadata.version("tokenizers").split(".")
        ranges["tokenizers"] = f">={major}.{minor},<{int(major) + 1}"
    return [name + own for name, own in ranges.items()]


def _hash(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
