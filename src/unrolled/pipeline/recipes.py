"""A stage's parameters, as its record keeps them and as they take effect.

A record has them with every default filled in, and also as they were written, since some keys
count by being written. To compare, the recorded study is rebuilt under today's code. So a changed
default is seen, while a new key, or a default that is written out, changes nothing.
"""

from collections.abc import Iterator
from dataclasses import is_dataclass
from fnmatch import fnmatchcase
from functools import reduce
from typing import TypedDict, TypeGuard

from pydantic import ValidationError

from unrolled.declaration import WHOLE_FILE, Entry, Stage
from unrolled.pipeline.graph import plan
from unrolled.settings.base import Settings
from unrolled.settings.study import Study
from unrolled.study import WholeStudy

Value = str | float | list["Value"] | dict[str, "Value"] | None
Values = dict[str, Value]  # by the keys that the stage reads
Digests = dict[str, str | None]  # by paths

DEFAULTS = 4  # rises when any default changes, so that DVC has every stage look at its record
# What the records of release 0.1 left out, for they have only what was written. It never grows.
_DEFAULTS_OF_0_1 = {
    "bilm.*.model.tied_words": False,
    "tasks.*.calibrate": False,
    "tasks.*.data.stratify": False,
    "tasks.*.shrink_dev": False,
    "tasks.*.tfidf": False,
}


class Record(TypedDict, total=False):
    """As it is stored. The first four keys are the recipe, which is known before the stage runs."""

    version: int
    parameters: Values
    written: Values
    inputs: Digests
    commit: str | None
    dvc_experiment: str
    code: Digests
    output: str | None
    finished: str
    seconds: float
    core_seconds: dict[str, float]
    versions: dict[str, str]  # of libraries
    splits: str | None
    accepted: Digests  # later code that the user vouches for


def recorded_parameters(stage: Stage) -> Record:
    study = stage.entry.study
    return {
        "parameters": _picked(_dumped(study, filled=True), stage.keys),
        "written": _picked(_dumped(study, filled=False), stage.keys),
    }


def effective(stage: Stage) -> Values:
    """All that its function is given, with the defaults filled in, less what changes no result."""
    arguments = dict(stage.arguments)
    if stage.kind.compute != "training":
        arguments.pop("compute", None)
    overrides = stage.kind.overrides(stage.entry)
    return {"arguments": _filled_in(arguments), "overrides": _filled_in(overrides)}


def same_parameters(stage: Stage, record: Record) -> bool:
    if all(record.get(part) == now for part, now in recorded_parameters(stage).items()):
        return True
    earlier = _as_recorded(stage, record)
    return earlier is not None and effective(earlier) == effective(stage)


def changed_keys(stage: Stage, record: Record) -> list[str]:
    """In words, for a stage whose parameters are not the same."""
    if not (earlier := _as_recorded(stage, record)):
        return []
    then, now = (recorded_parameters(version) for version in (earlier, stage))
    written = dict(_leaves(now["written"])) | dict(_leaves(_written(record)))
    changes = _differences(then["parameters"], now["parameters"])
    felt = {key.rpartition(".")[2] for key in _differences(effective(earlier), effective(stage))}
    keys = [key for key in changes if key.rpartition(".")[2] in felt] or list(changes)
    return [key if key in written else f"{key}, whose default changed" for key in keys]


def _as_recorded(stage: Stage, record: Record) -> Stage | None:
    """None if the parameters do not even fit the study as it is now."""
    written = _written(record)
    try:
        now = _picked(_dumped(_study_with(stage, written), filled=True), tuple(written))
        if "written" in record:
            study = _study_with(stage, _pinned_keys(written, now, record["parameters"]))
        else:
            study = _study_with(stage, _with_first_defaults("", written, now))
        if WHOLE_FILE in written:
            return plan(study)[stage.name]
        name = stage.entry.name
        earlier = Stage(stage.kind, Entry(study, name, stage.kind.entries(study)[name]))
        effective(earlier)
    except (ValidationError, LookupError):
        return None
    return earlier


def _written(record: Record) -> Values:
    return record["written"] if "written" in record else record["parameters"]


def _study_with(stage: Stage, values: Values) -> Study:
    if WHOLE_FILE in values:
        return WholeStudy.model_validate(values[WHOLE_FILE])
    whole = _dumped(stage.entry.study, filled=False)
    for key, value in values.items():
        *parents, last = key.split(".")
        section = whole
        for parent in parents:
            section[parent] = inner = _section(section, parent)
            section = inner
        section[last] = value
    return WholeStudy.model_validate(whole)


def _pinned_keys(written: Values, now: Values, then: Values) -> Values:
    """What was written, and also each value that was filled in otherwise than it now is."""
    changed = (key for key in then if key in now and then[key] != now[key])
    return written | {key: _pinned(written.get(key, {}), now[key], then[key]) for key in changed}


def _pinned(written: Value, now: Value, then: Value) -> Value:
    if now == then:
        return written
    if isinstance(written, dict) and _is_section(now) and _is_section(then):
        return _pinned_keys(written, now, then)
    if isinstance(written, list) and isinstance(now, list) and isinstance(then, list):
        is_sections = written and all(map(_is_section, written))
        return list(map(_pinned, written, now, then)) if is_sections else then
    return then


def _with_first_defaults(path: str, written: Values, now: Values) -> Values:
    filled = dict(written)
    for key, value in now.items():
        below = _joined(path, key)
        section = _section(filled, key)
        if _is_section(value) and (keys := _with_first_defaults(below, section, value)):
            filled[key] = keys
        for pattern, default in _DEFAULTS_OF_0_1.items():
            if fnmatchcase(below, pattern) and below.count(".") == pattern.count("."):
                filled.setdefault(key, default)
    return filled


def _is_section(value: Value) -> TypeGuard[Values]:
    """A table of filters by their widths is one value."""
    return isinstance(value, dict) and not (value and all(map(str.isdigit, value)))


def _section(values: Values, key: str) -> Values:
    """One that was left out is empty."""
    return section if isinstance(section := values.get(key), dict) else {}


def _differences(then: Values, now: Values) -> list[str]:
    old, new = dict(_leaves(then)), dict(_leaves(now))
    return [key for key in new | old if old.get(key) != new.get(key)]


def _leaves(value: Value, path: str = "") -> Iterator[tuple[str, Value]]:
    if _is_section(value):
        for key, inner in value.items():
            yield from _leaves(inner, _joined(path, key))
    else:
        yield path, value


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _dumped(study: Study, filled: bool) -> Values:
    return study.model_dump(mode="json", exclude_unset=not filled, by_alias=True)


def _picked(whole: Values, keys: tuple[str, ...]) -> Values:
    def at(key: str) -> Value:
        *parents, last = key.split(".")
        return reduce(_section, parents, whole).get(last, {})

    return {key: whole if key == WHOLE_FILE else at(key) for key in keys}


def _filled_in(value: object) -> Value:
    if isinstance(value, Settings):
        return {key: _filled_in(part) for key, part in value if key not in value.without_effect()}
    if is_dataclass(value):
        return _filled_in(vars(value))
    if isinstance(value, dict):
        return {str(key): _filled_in(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_filled_in, value))
    if isinstance(value, float) and value.is_integer():  # a default may be written as an integer
        return int(value)
    return value if value is None or isinstance(value, int | float) else str(value)
