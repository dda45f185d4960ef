"""Print docs/parameters.md from the settings classes and the docstrings of their fields.

Classes that descend from one base share a table, so a key that many places take stands once.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import PlainSerializer, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from unrolled.settings.base import AUTO, Settings
from unrolled.settings.study import Study
from unrolled.study import WholeStudy

INTRODUCTION = """# Parameters

A [study](glossary.md) is one YAML file. This page lists every key that the file can have.
A misspelt key or a value out of range stops a run before any work is done, and
`unrolled status FILE` checks a file without running it.

A heading is a path into the file, and `NAME` stands for a name of your choice. So `hidden` under
[`tasks.NAME.model`](#tasksnamemodel) is written like this:

```yaml
tasks:
  ner:
    kind: tagging
    data: {source: entities}
    model: {hidden: 64}
```

| In the tables | Means |
|---|---|
| **For tagging.** | Of the kinds or sections that share the table, only these take the key. |
| *roles:* `4` | What holds for that kind or section, in place of the usual entry above it. |
| name | Letters, digits, `-` and `_`, starting with a letter or a digit. |
| name → path | A mapping, here from names to paths. |
| keys | A mapping with keys of its own. The link leads to them. |
| no default | The key is empty or `null` unless you set it. |

`make generate` writes this page from the code.
"""
WORDS = {int: "integer", float: "number", bool: "`true`, `false`", str: "text", Any: "value"}
SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
UNSHOWN = (None, 2**32)  # no limit, and that of a seed


@dataclass(frozen=True)
class Place:
    """A mapping in the parameter file. A path has a place for each `kind` that it can be of."""

    path: tuple[str, ...]
    kind: str
    settings: type[Settings]

    @property
    def owner(self) -> str:
        return self.kind or self.path[0]

    @property
    def fields(self) -> dict[str, FieldInfo]:
        fields = {field.alias or key: field for key, field in self.settings.model_fields.items()}
        if self.path:
            return fields
        # Features add their sections in no order that a reader would know.
        return {key: fields[key] for key in (*Study.model_fields, *sorted(fields))}

    def meaning(self, key: str) -> str:
        """The field's docstring, or that of the field which it overrides."""
        inherited = (
            field.description
            for parent in self.settings.__mro__
            for name, field in getattr(parent, "model_fields", {}).items()
            if (field.alias or name) == key and field.description
        )
        return " ".join(next(inherited, "").split())


def is_settings(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Settings)


def base_of(settings: type[Settings]) -> type[Settings]:
    return next(parent for parent in settings.__mro__ if Settings in parent.__bases__)


def places_in(annotation: object, path: tuple[str, ...] = (), kind: str = "") -> Iterator[Place]:
    if is_settings(annotation):
        if "kind" in annotation.model_fields:
            (kind,) = get_args(annotation.model_fields["kind"].annotation)
        yield (place := Place(path, kind, annotation))
        for key, field in place.fields.items():
            yield from places_in(field.annotation, (*path, key), kind)
    elif get_origin(annotation) is dict:
        yield from places_in(get_args(annotation)[1], (*path, "NAME"), kind)
    else:
        for part in get_args(annotation):
            yield from places_in(part, path, kind)


def grouped(places: Iterable[Place], by: Callable[[Place], Any]) -> dict[Any, list[Place]]:
    groups = defaultdict(list)
    for place in places:
        groups[by(place)].append(place)
    return dict(groups)


TABLES = grouped(places_in(WholeStudy), lambda place: base_of(place.settings))


def paths_of(places: list[Place]) -> list[str]:
    return list(dict.fromkeys(".".join(place.path) for place in places))


def heading(places: list[Place]) -> str:
    """The path, or for several paths the keys that they end in."""
    names = paths_of(places)
    if len(names) > 1:
        names = list(dict.fromkeys(path.removesuffix(".NAME").split(".")[-1] for path in names))
    return ", ".join(f"`{name}`" for name in names) if names[0] else "The top level"


def link(settings: type[Settings]) -> str:
    anchor = re.sub(r"[^\w -]", "", heading(TABLES[base_of(settings)]).lower()).replace(" ", "-")
    return f"[keys](#{anchor})"


def constraint(constraints: Iterable[object], name: str) -> object:
    """The value of the pydantic constraint ``name``, such as ``gt``, or None."""
    for given in constraints:
        nested = isinstance(given, FieldInfo)
        value = constraint(given.metadata, name) if nested else getattr(given, name, None)
        if value is not None:
            return value
    return None


def number(annotation: type, constraints: tuple[object, ...]) -> str:
    word = WORDS[annotation]
    with suppress(ValidationError):
        TypeAdapter(Annotated[annotation, *constraints, None]).validate_python("auto")
        return f"{word} >&nbsp;0 or `auto`"
    limits = {sign: constraint(constraints, name) for name, sign in SIGNS.items()}
    shown = [f"{sign}&nbsp;{limit}" for sign, limit in limits.items() if limit not in UNSHOWN]
    return f"{word} {' and '.join(shown)}".strip()


def allowed(annotation: object, constraints: tuple[object, ...] = ()) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return allowed(parts[0], (*constraints, *parts[1:]))
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in parts)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(map(allowed, parts)))
    if origin is dict:
        return f"{allowed(parts[0])} → {allowed(parts[1])}"
    if origin in (list, tuple):
        items = re.sub(r"^(integer|number|name|text|value|list|pair)", r"\1s", allowed(parts[0]))
        return f"{'list' if origin is list else 'pair'} of {items}"
    if is_settings(annotation):
        return link(annotation)
    if annotation in (int, float):
        return number(annotation, constraints)
    if constraint(constraints, "pattern"):
        return "name"
    return "`null`" if annotation is NoneType else WORDS.get(annotation, "path")


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default == AUTO and any(isinstance(one, PlainSerializer) for one in field.metadata):
        return "`auto`"
    text = json.dumps(field.default, default=lambda model: model.model_dump(exclude_unset=True))
    if text in ("{}", "[]", '""', '[""]', "null"):
        return ""
    text = re.sub(r"\d+e-\d+", lambda small: f"{float(small[0]):f}".rstrip("0"), text)
    return "`" + re.sub(r'"([\w-]+)"', r"\1", text) + "`"  # as YAML, where a word needs no quotes


def names_of(some: list[Place], places: list[Place]) -> list[str]:
    """Names ``some`` of a table's ``places``: by kind, or by section if all its kinds are in."""
    partial = {place.path[0] for place in places if place not in some}
    return list(dict.fromkeys(p.owner if p.path[0] in partial else p.path[0] for p in some))


def owners(some: list[Place], places: list[Place]) -> str:
    these, others = names_of(some, places), names_of([p for p in places if p not in some], places)
    return f"all but {', '.join(others)}" if len(others) + 2 < len(these) else ", ".join(these)


def cell(takers: list[Place], places: list[Place], text_of: Callable[[Place], str]) -> str:
    """The usual text, and under it each other one with its owners. There may be no usual one."""
    texts = grouped(takers, text_of)
    if len(texts) == 1:
        return next(iter(texts))
    counts = {text: len(names_of(some, places)) for text, some in texts.items()}
    lines = []
    for text in sorted(texts, key=counts.__getitem__, reverse=True):
        is_usual = 2 * counts[text] > sum(counts.values())
        label = "" if is_usual else f"*{owners(texts[text], places)}:* "
        lines.append(label + (text or "`null`"))
    return "<br>".join(lines)


def linked(meaning: str) -> str:
    """A docstring's ``docs/PAGE.md#ANCHOR`` becomes a link."""

    def markdown(match: re.Match[str]) -> str:
        return f"[{(match[3] or match[2]).replace('-', ' ').capitalize()}]({match[1]})"

    return re.sub(r"docs/(([\w-]+)\.md(?:#([\w-]+))?)", markdown, meaning).replace("|", r"\|")


def row(key: str, takers: list[Place], places: list[Place]) -> list[str]:
    null_by_default = all(place.fields[key].default is None for place in takers)

    def values(place: Place) -> str:
        text = allowed(place.fields[key].annotation, tuple(place.fields[key].metadata))
        return text.removesuffix(" or `null`") if null_by_default else text

    only = f"**For {owners(takers, places)}.** " if len(takers) < len(places) else ""
    return [
        f"`{key}`",
        ", ".join(map(values, takers)) if key == "kind" else cell(takers, places, values),
        cell(takers, places, lambda place: default(place.fields[key])),
        only + cell(takers, places, lambda place: linked(place.meaning(key))),
    ]


def table(places: list[Place]) -> list[str]:
    keys = dict.fromkeys(key for place in places for key in place.fields)
    takers = {key: [place for place in places if key in place.fields] for key in keys}

    def order(key: str) -> tuple[bool, int, list[int]]:
        """Required keys, then those that most places take. Keys of the same places adjoin."""
        required = all(place.fields[key].is_required() for place in takers[key])
        return not required, -len(takers[key]), list(map(places.index, takers[key]))

    rows = [["Key", "Value", "Default", "Meaning"], ["---"] * 4]
    rows += [row(key, takers[key], places) for key in sorted(keys, key=order)]
    return [f"| {' | '.join(cells)} |" for cells in rows]


def page() -> str:
    lines = [INTRODUCTION]
    for places in TABLES.values():
        lines.append(f"## {heading(places)}\n")
        if len(paths := paths_of(places)) > 1:
            listed = ", ".join(f"`{path}`" for path in paths[:-1])
            lines.append(f"These keys go under {listed} and `{paths[-1]}`.\n")
        lines += [*table(places), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
