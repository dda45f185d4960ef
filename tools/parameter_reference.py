"""Print docs/parameters.md from the settings classes."""

import json
import re
import sys
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from unrolled.study import WholeStudy

INTRODUCTION = """# Parameters

A study is one YAML file. Each table below lists the keys allowed in one place, with their defaults.
A misspelt or out-of-range key stops the run before any work; `unrolled status FILE` checks a file.
This page is written by `make generate`.
"""
PLAIN = {int: "integer", float: "number", bool: "true or false", str: "text"}


def describe(kind: Any, found: list[type[BaseModel]]) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return describe(parts[0], found)
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in parts)
    if origin in (Union, UnionType):
        return " or ".join(describe(part, found) for part in parts)
    if origin is dict:
        key = "name" if describe(parts[0], found) == "text" else describe(parts[0], found)
        return f"{key} → {describe(parts[1], found)}"
    if origin in (list, tuple):
        return f"list of {describe(parts[0], found)}"
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        found += [kind] * (kind not in found)
        return f"[{title(kind)}](#{title(kind).lower().replace(' ', '-')})"
    return {NoneType: "`null`", Any: "value", **PLAIN}.get(kind, "path")


def title(model: type[BaseModel]) -> str:
    name = model.__name__.removesuffix("Settings")
    return re.sub(
        r"(?<=.)(Model|Training|Data|Source|Characters)$", lambda m: f" {m[0].lower()}", name
    )


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    text = json.dumps(field.default, default=lambda model: model.model_dump(exclude_unset=True))
    return "" if text in ("{}", "[]", '""') else "`" + text.replace('"', "") + "`"


def inherited_description(model: type[BaseModel], key: str) -> str:
    fields = (getattr(parent, "model_fields", {}).get(key) for parent in model.__mro__)
    return next((field.description for field in fields if field and field.description), "")


def page() -> str:
    lines, models = [INTRODUCTION], [WholeStudy]
    for model in models:  # grows as new ones are met
        lines += [
            f"## {title(model)}\n",
            "| Key | Value | Default | Meaning |",
            "|---|---|---|---|",
        ]
        for key, field in model.model_fields.items():
            cells = [f"`{field.alias or key}`", describe(field.annotation, models), default(field)]
            lines.append(f"| {' | '.join(cells)} | {inherited_description(model, key)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
