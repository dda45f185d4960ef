"""The source files that a stage's result depends on, found by following its imports."""

import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
_IMPORT = re.compile(r"^ *from unrolled\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
# These word messages and draw progress. A change to them changes no result.
_WITHOUT_EFFECT = {"errors", "job", "settings.loading", "training.progress_bar"}


def code_files(action: str) -> list[Path]:
    """Relative to the package."""
    found: set[str] = set()
    waiting = {action.partition(":")[0]}
    while waiting:
        module = waiting.pop()
        found.add(module)
        waiting |= _imports(module) - found - _WITHOUT_EFFECT
    files = set(map(_file, found))
    pages = {file.with_suffix(".html") for file in files}  # a module's template
    return sorted(files | {page for page in pages if (PACKAGE / page).is_file()})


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
