"""The checks of a study that look at the project's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.catalog import CATALOG, ENTRY
from unrolled.errors import suggest
from unrolled.kinds import TASKS
from unrolled.project import FILES
from unrolled.project.scaffold import add_catalog_entries
from unrolled.settings.loading import Problem, refuse
from unrolled.settings.study import Study
from unrolled.storage import read_json


def check_project(parameters: Path, study: Study, own: list[Path]) -> None:
    """``own`` are the folders that the study writes."""
    add_catalog_entries(Path(), study.datasets)
    refuse(parameters, [*_bad_paths(study, own), *_namesakes(parameters, study)])
    refuse(parameters, list(_bad_starts(study)))


def _bad_paths(study: Study, folders: list[Path]) -> Iterator[Problem]:
    entries = (entry for root in (Path(), FILES) for entry in (root / CATALOG).glob(f"*/{ENTRY}"))
    known = sorted({entry.parent.name for entry in entries})
    for name in study.datasets:
        if name not in known:
            yield ("datasets",), f"'{name}' is not in {CATALOG}. {suggest(name, known)}"
    paths = {("files", name): path for name, path in study.files.items()}
    paths |= {("pretrained", name): ready.path for name, ready in study.pretrained.items()}
    own = [folder.resolve() for folder in folders]
    for where, path in paths.items():
        if not path.exists() and path.parts[:1] in (("results",), ("best",)) and path.parts[2:]:
            yield where, f"{path} does not exist. Run the {path.parts[1]} study first."
        elif not path.exists() and "*" in str(path):
            yield where, f"{path} is a glob. Name its folder here, and the glob under `train`."
        elif not path.exists():
            yield where, f"{path} does not exist. Paths start from the project's root."
        elif any(folder.is_relative_to(path.resolve()) for folder in own):
            yield where, f"{path} holds the pipeline's own output. Name a folder inside it."
        elif any(path.resolve().is_relative_to(folder) for folder in own):
            yield where, f"{path} is in a folder that this study overwrites. Copy it elsewhere."


def _namesakes(parameters: Path, study: Study) -> Iterator[Problem]:
    """A copy of params.yaml that kept its name would overwrite that study's models."""
    default = Path("params.yaml")
    if default.exists() and default.read_bytes() != parameters.read_bytes():
        line = rf"^name: *['\"]?{study.name}['\"]? *(#.*)?$"
        if re.search(line, default.read_text("utf-8", "replace"), re.MULTILINE):
            yield ("name",), f"{default} is another study with this name. Rename one of them."


def _bad_starts(study: Study) -> Iterator[Problem]:
    for task, name in sorted({(run.task, run.embedding) for run in study.runs()}):
        if (
            name in study.pretrained
            and (path := study.pretrained[name].path / "model.json").exists()
        ):
            kind, wanted = read_json(path).get("kind"), study.tasks[task].kind
            if kind in TASKS and kind != wanted:
                remedy = f"For its embedding alone, take {path.parent / 'embedding'}."
                yield ("pretrained", name), f"is a {kind} model, but '{task}' is {wanted}. {remedy}"
