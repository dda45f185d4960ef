"""A stage's parameters: as they were written, which records keep, and as they take effect.

Only the second are compared. Writing out a default then changes nothing, and a record holds good
when a later release adds a key.
"""

from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unrolled.declaration import WHOLE_FILE, Entry, Stage
from unrolled.pipeline.graph import plan
from unrolled.settings.base import Settings
from unrolled.settings.study import Study
from unrolled.study import WholeStudy

Written = dict[str, Any]  # by the keys that the stage reads


def written(stage: Stage) -> Written:
    whole = _as_written(stage.entry.study)
    return {
        key: reduce(dict.__getitem__, filter(None, key.split(".")), whole) for key in stage.keys
    }


def effective(stage: Stage) -> dict[str, Any]:
    """All that its function is given, with the defaults filled in, less what changes no result."""
    arguments = dict(stage.arguments)
    if stage.kind.compute != "training":
        arguments.pop("compute", None)
    return {
        "arguments": _filled_in(arguments),
        "overrides": _filled_in(stage.kind.overrides(stage.entry)),
    }


def same_parameters(stage: Stage, recorded: Written) -> bool:
    if recorded == written(stage):
        return True
    try:
        return effective(_as_recorded(stage, recorded)) == effective(stage)
    except (ValidationError, LookupError):  # they do not even fit the study as it is now
        return False


def _as_written(study: Study) -> dict[str, Any]:
    return study.model_dump(mode="json", exclude_unset=True, by_alias=True)


def _as_recorded(stage: Stage, recorded: Written) -> Stage:
    if WHOLE_FILE in recorded:
        return plan(WholeStudy.model_validate(recorded[WHOLE_FILE]))[stage.name]
    whole = _as_written(stage.entry.study)
    for key, value in recorded.items():
        *parents, last = key.split(".")
        reduce(lambda node, parent: node.setdefault(parent, {}), parents, whole)[last] = value
    study, name = WholeStudy.model_validate(whole), stage.entry.name
    return Stage(stage.kind, Entry(study, name, stage.kind.entries(study)[name]))


def _filled_in(value: Any) -> Any:
    if isinstance(value, Settings):
        return {key: _filled_in(own) for key, own in value if key not in value.incidental}
    if isinstance(value, dict):
        return {str(key): _filled_in(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_filled_in, value))
    if isinstance(value, float) and value.is_integer():  # a default may be written as an integer
        return int(value)
    return value.as_posix() if isinstance(value, Path) else value
