"""A project's folder: its workflow files, git and DVC.

Its ``dvc.yaml`` has this release's stages, beside whatever the user has added.
"""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from unrolled.data.catalog import CATALOG
from unrolled.errors import InputError, UserError
from unrolled.project import FILES
from unrolled.settings.loading import parse_yaml
from unrolled.storage import replacing, replacing_folder, write_text

INPUTS = Path("inputs")
_SNAKEFILE = """\
# Runs the study in params.yaml, or the one given by --configfile, by the installed package's rules.
from unrolled.project import SNAKEFILE


include: SNAKEFILE


rule _default:
    default_target: True
    input:
        rules.all.input,
"""
# A user may have changed these. They hold no logic, so no release needs to renew them.
_WORKFLOW = ("workflow/scripts/stage.py", "workflow/curves.vl.json")
_KEPT = (".dvc/config", "profiles/default/config.yaml", "profiles/slurm/config.yaml")
_IGNORES = (".gitignore", ".dvcignore", ".dvc/.gitignore")
_DVC_FILE = "dvc.yaml"
_NO_DATASETS = "  - datasets: []  # if params.yaml gets this key, remove this line\n"


def is_project(root: Path) -> bool:
    path = root / "Snakefile"
    return path.is_file() and "unrolled.project" in path.read_text("utf-8", "replace")


def refuse_stale_dvc_file() -> None:
    if is_project(Path()) and is_dvc_file_stale(Path()):
        raise UserError(
            "dvc.yaml does not fit this release and params.yaml, so DVC could keep wrong results. "
            "Run `unrolled init .` to renew it. Stages of your own are kept."
        )


def refuse_taken(root: Path, has_inputs: bool) -> None:
    """A new project writes over nothing."""
    names = ["Snakefile", "params.yaml", _DVC_FILE, *_WORKFLOW]
    if has_inputs:
        names.append(str(INPUTS))
    if taken := [name for name in names if (root / name).exists()]:
        raise InputError(root, None, f"already has {', '.join(taken)}. Name another folder.")


def write_workflow(root: Path) -> None:
    """What is there already is the user's, except for our own stages in ``dvc.yaml``."""
    write_text(root / _DVC_FILE, _renewed_dvc_file(root))
    if not (root / "Snakefile").exists():
        write_text(root / "Snakefile", _SNAKEFILE)
    for name in (*_WORKFLOW, *_KEPT):
        if not (root / name).exists():
            with replacing(root / name) as partial:
                shutil.copyfile(FILES / name, partial)
    if (root / "params.yaml").exists():
        parameters = parse_yaml(root / "params.yaml", YAML(typ="safe"))
        add_catalog_entries(root, parameters.get("datasets") or [])
    for name in _IGNORES:
        lines = (root / name).read_text("utf-8").splitlines() if (root / name).exists() else []
        wanted = (FILES / name).read_text("utf-8").splitlines()
        lines += [line for line in wanted if line not in lines]
        write_text(root / name, "".join(f"{line}\n" for line in lines))


def add_catalog_entries(root: Path, names: list[str]) -> None:
    """A project has copies of those that it uses, so that an upgrade cannot change its data."""
    for entry in (FILES / CATALOG).iterdir():
        if entry.name in names and not (root / CATALOG / entry.name).exists():
            with replacing_folder(root / CATALOG / entry.name) as partial:
                shutil.copytree(entry, partial, dirs_exist_ok=True)


def start_versioning(root: Path, alone: bool) -> str:
    """Returns what is left for the user to do. A folder that held other files gets no commit."""
    has_git = bool(shutil.which("git"))
    inside = has_git and not _run(root, "git", "rev-parse", "--git-dir").returncode
    if not has_git:
        _must(root, sys.executable, "-m", "dvc", "config", "--local", "core.no_scm", "true")
    elif not inside:
        _must(root, "git", "init", "--quiet")
    if (root / INPUTS).exists():  # so that `dvc push` keeps them, and git never holds them
        _must(root, sys.executable, "-m", "dvc", "add", "--quiet", str(INPUTS))
    if not has_git:
        return "git is not installed, so DVC runs without it and cannot keep experiments."
    if alone and not inside:
        _must(root, "git", "add", "--all")
        if not _run(root, "git", "commit", "--quiet", "--message", "Start the study").returncode:
            return ""
    return "Commit the new files, so that the report can name the commit that it came from."


def _run(root: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")


def _must(root: Path, *command: str) -> None:
    if (done := _run(root, *command)).returncode:
        raise UserError(f"The project is written, but setting up git and DVC failed: {done.stderr}")


def _renewed_dvc_file(root: Path) -> str:
    """Stages of other names stay, and so do other variables, metrics and plots."""
    ours = _our_dvc_file(root)
    if not (root / _DVC_FILE).exists():
        return ours
    if not is_dvc_file_stale(root):
        return (root / _DVC_FILE).read_text("utf-8")
    merged, theirs = YAML().load(ours), _parsed(root / _DVC_FILE, YAML())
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


def is_dvc_file_stale(root: Path) -> bool:
    """Snakemake's rules come with the package, but DVC reads the project's own copy."""
    ours = _our_dvc_file(root)
    if not (root / _DVC_FILE).is_file() or (root / _DVC_FILE).read_bytes() == ours.encode():
        return False
    wanted, theirs = YAML(typ="safe").load(ours), _parsed(root / _DVC_FILE, YAML(typ="safe"))
    stages, variables = theirs.get("stages") or {}, theirs.get("vars") or []
    return (
        any(stages.get(name) != stage for name, stage in wanted["stages"].items())
        or any(entry not in variables for entry in wanted["vars"])
        or ({"datasets": []} in variables and _NO_DATASETS not in ours)
    )


def _our_dvc_file(root: Path) -> str:
    """DVC can merge an empty mapping into a section that may be missing, but not an empty list."""
    text, parameters = (FILES / _DVC_FILE).read_text("utf-8"), root / "params.yaml"
    if parameters.exists() and "datasets" not in _parsed(parameters, YAML(typ="safe")):
        return text.replace("\nstages:\n", f"{_NO_DATASETS}\nstages:\n", 1)
    return text


def _parsed(path: Path, parser: YAML) -> Any:
    content = parse_yaml(path, parser)
    if not isinstance(content, dict):
        raise InputError(path, None, "should hold `key: value` lines. Restore it from git.")
    return content
