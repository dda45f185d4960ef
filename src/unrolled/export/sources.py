"""The package's own source files, and which of them import which."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^ *from unrolled\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def imported_by(
    first: str, also: Mapping[str, list[str]] | None = None, without: Collection[str] = ()
) -> set[str]:
    """A module and all that it leads to. ``also`` adds to a module's imports."""
    found: set[str] = set()
    waiting = {first}
    while waiting:
        module = waiting.pop()
        found.add(module)
        if module != "kinds":  # its imports are for types alone
            waiting |= {*_imports(module), *(also or {}).get(module, ())} - found - set(without)
    return found


def source_file(module: str) -> Path:
    return Path(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> frozenset[str]:
    source = (PACKAGE / source_file(module)).read_text(encoding="utf-8")
    named = {
        name
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members)))
    }
    return frozenset(name for name in named if (PACKAGE / source_file(name)).is_file())
