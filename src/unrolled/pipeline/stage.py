"""One step of a study."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Stage:
    name: str  # as DVC spells it
    output: Path  # a folder
    action: str  # "module:function", called with a Job and the arguments
    arguments: dict[str, Any] = field(default_factory=dict)
    keys: tuple[str, ...] = ()  # the parameters that it reads
    inputs: tuple[Path, ...] = ()
    after: tuple[Path, ...] = ()  # waited for but not read: DVC cannot depend on a list
    tags: dict[str, str] = field(default_factory=dict)  # of its MLflow run, if it trains
    unversioned: tuple[str, ...] = ()  # files of its output that a fresh clone lacks

    @property
    def processes(self) -> int:
        return getattr(getattr(self.arguments.get("settings"), "training", None), "processes", 1)

    def function(self) -> Callable[..., None]:
        module, name = self.action.split(":")
        return getattr(import_module(f"unrolled.{module}"), name)


def reading(read: Iterable[Path], among: Iterable[Path]) -> dict[str, Any]:
    """DVC can only depend on the folder of all of them, so the rest are waited for."""
    inputs = tuple(dict.fromkeys(read))
    return {"inputs": inputs, "after": tuple(path for path in among if path not in inputs)}
