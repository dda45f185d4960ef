"""A project's folder: its workflow files, git and DVC."""

import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from unrolled.data.catalog import CATALOG
from unrolled.errors import InputError, UserError
from unrolled.project import FILES, dvc_file
from unrolled.settings.loading import parse_yaml
from unrolled.storage import replacing, replacing_folder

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


def is_project(root: Path) -> bool:
    path = root / "Snakefile"
    return path.is_file() and "unrolled.project" in path.read_text("utf-8", "replace")


def refuse_stale_dvc_file() -> None:
    if is_project(Path()) and dvc_file.is_stale(Path()):
        raise UserError(
            "dvc.yaml does not fit this release and params.yaml, so DVC could keep wrong results. "
            "Run `unrolled init .` to renew it. Stages of your own are kept."
        )


def refuse_taken(root: Path, has_inputs: bool) -> None:
    """A new project writes over nothing."""
    names = ["Snakefile", "params.yaml", dvc_file.NAME, *_WORKFLOW]
    if has_inputs:
        names.append(str(INPUTS))
    if taken := [name for name in names if (root / name).exists()]:
        raise InputError(root, None, f"already has {', '.join(taken)}. Name another folder.")


def write_workflow(root: Path) -> None:
    """What is there already is the user's, except for our own stages in ``dvc.yaml``."""
    _write(root / dvc_file.NAME, dvc_file.renewed(root))
    if not (root / "Snakefile").exists():
        _write(root / "Snakefile", _SNAKEFILE)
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
        _write(root / name, "".join(f"{line}\n" for line in lines))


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


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _run(root: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")


def _must(root: Path, *command: str) -> None:
    if (done := _run(root, *command)).returncode:
        raise UserError(f"The project is written, but setting up git and DVC failed: {done.stderr}")
