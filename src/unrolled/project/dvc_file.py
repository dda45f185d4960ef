"""A project's ``dvc.yaml``: this release's stages, beside whatever the user has added."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from unrolled.errors import InputError
from unrolled.project import FILES
from unrolled.settings.loading import parse_yaml

NAME = "dvc.yaml"
_NO_DATASETS = "  - datasets: []  # if params.yaml gets this key, remove this line\n"


def renewed(root: Path) -> str:
    """Stages of other names stay, and so do other variables, metrics and plots."""
    ours = _ours(root)
    if not (root / NAME).exists():
        return ours
    if not is_stale(root):
        return (root / NAME).read_text("utf-8")
    merged, theirs = YAML().load(ours), _parsed(root / NAME, YAML())
    sections = {"datasets", *(name for entry in merged["vars"] for name in entry)}
    for key, value in theirs.items():
        if key == "stages":
            merged[key].update({n: stage for n, stage in value.items() if n not in merged[key]})
        elif key == "vars":
            merged[key] += [v for v in value if isinstance(v, str) or not set(v) <= sections]
        elif key in merged:
            merged[key] += [entry for entry in value if entry not in merged[key]]
        else:
            merged[key] = value
    if merged == YAML().load(ours):
        return ours
    writer, text = YAML(), io.StringIO()
    writer.width = 1000
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(merged, text)
    return text.getvalue()


def is_stale(root: Path) -> bool:
    """Snakemake's rules come with the package, but DVC reads the project's own copy."""
    ours = _ours(root)
    if not (root / NAME).is_file() or (root / NAME).read_bytes() == ours.encode():
        return False
    wanted, theirs = YAML(typ="safe").load(ours), _parsed(root / NAME, YAML(typ="safe"))
    stages, variables = theirs.get("stages") or {}, theirs.get("vars") or []
    return (
        any(stages.get(name) != stage for name, stage in wanted["stages"].items())
        or any(entry not in variables for entry in wanted["vars"])
        or ({"datasets": []} in variables and _NO_DATASETS not in ours)
    )


def _ours(root: Path) -> str:
    """DVC can merge an empty mapping into a section that may be missing, but not an empty list."""
    text, parameters = (FILES / NAME).read_text("utf-8"), root / "params.yaml"
    if parameters.exists() and "datasets" not in _parsed(parameters, YAML(typ="safe")):
        return text.replace("\nstages:\n", f"{_NO_DATASETS}\nstages:\n", 1)
    return text


def _parsed(path: Path, parser: YAML) -> Any:
    content = parse_yaml(path, parser)
    if not isinstance(content, dict):
        raise InputError(path, None, "should hold `key: value` lines. Restore it from git.")
    return content
