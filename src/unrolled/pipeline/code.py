"""The source files that made a stage's result, found by following its imports."""

import re
from functools import cache
from pathlib import Path

from unrolled.kinds import EMBEDDINGS, TASKS
from unrolled.pipeline.digests import digest

PACKAGE = Path(__file__).resolve().parent.parent
_IMPORT = re.compile(r"^ *from unrolled\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
# These word messages and draw progress. A change to them changes no result.
_WITHOUT_EFFECT = {"errors", "job", "settings.loading", "training.progress_bar"}
_BY_NAME = {  # what a module loads through the tables, with no import to show for it
    "data.task_data": [f"tasks.{name}.spec" for name in TASKS],
    "data.prepare": [f"tasks.{name}.spec" for name in TASKS],
    "tasks.model": [f"tasks.{name}.model" for name in TASKS],
    "embeddings.interface": [f"embeddings.{name}.model" for name in EMBEDDINGS],
}


@cache
def code_digests(function: str) -> dict[str, str | None]:
    """By paths that start from the package."""
    found: set[str] = set()
    waiting = {function.partition(":")[0]}
    while waiting:
        module = waiting.pop()
        found.add(module)
        if module != "kinds":  # its imports are for types alone
            waiting |= {*_imports(module), *_BY_NAME.get(module, ())} - found - _WITHOUT_EFFECT
    files = set(map(_file, found))
    pages = {file.with_suffix(".html") for file in files}  # a module's template
    files |= {page for page in pages if (PACKAGE / page).is_file()}
    return {file.as_posix(): digest(PACKAGE / file) for file in sorted(files)}


def _file(module: str) -> Path:
    return Path(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> frozenset[str]:
    source = (PACKAGE / _file(module)).read_text(encoding="utf-8")
    named = {
        name
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members)))
    }
    return frozenset(name for name in named if (PACKAGE / _file(name)).is_file())
