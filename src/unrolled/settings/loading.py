"""YAML to typed settings, with errors that name the line, the key and the nearest valid one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from unrolled.errors import InputError, UserError, suggest

Where = tuple[str | int, ...]
Problem = tuple[Where, str]
Model = TypeVar("Model", bound=BaseModel)


def load_yaml(path: Path, model: type[Model]) -> Model:
    """YAML 1.2, as DVC reads it: ``1e-3`` is a number, ``no`` a string, a repeated key an error."""
    content = parse_yaml(path, YAML(typ="safe", pure=True))
    if not isinstance(content, dict):
        raise InputError(path, None, "should hold `key: value` lines. Start from params.yaml.")
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise _report(path, list(explain(error, model))) from None


def refuse(path: Path, problems: list[Problem]) -> None:
    """Raise one error for all the problems, if there are any."""
    if problems:
        raise _report(path, problems)


def explain(error: ValidationError, root: type[BaseModel]) -> Iterator[Problem]:
    """Pydantic's findings in the words of the parameter file."""
    for found in error.errors():
        where, keys = _follow(root, found["loc"])
        given, context = found["input"], found.get("ctx", {})
        match found["type"]:
            case "extra_forbidden":
                yield where, f"unknown key. {suggest(where[-1], keys)}"
            case "missing":
                yield where, "is missing. Add it."
            case "union_tag_not_found":
                remedy = "Add it, as in `kind: tagging` or `kind: recurrent`."
                yield (*where, "kind"), f"is missing. {remedy}"
            case "union_tag_invalid":
                valid = re.findall(r"'(.*?)'", context["expected_tags"])
                yield (*where, "kind"), f"unknown kind. {suggest(context['tag'], valid)}"
            case "literal_error" if (
                where == ("format",) and context["expected"] == "1"
            ):  # the study's
                yield where, f"this release reads format 1, not {given}. Upgrade unrolled."
            case "literal_error":
                valid = re.findall(r"'(.*?)'", context["expected"])
                yield where, f"{given!r} is not allowed. {suggest(given, valid)}"
            case "string_pattern_mismatch":
                yield where, f"{given!r} is not a plain name. Use letters, digits, _ and -."
            case "model_type" | "model_attributes_type" | "dict_type":
                yield where, f"should hold `key: value` settings, not {given!r}."
            case "value_error":
                yield where, str(context["error"])
            case _:
                yield where, f"{found['msg'].removeprefix('Input ')}, not {given!r}."


def parse_yaml(path: Path, parser: YAML) -> Any:
    try:
        return parser.load(path.read_bytes())
    except OSError as error:
        raise InputError(path, None, f"{error.strerror}. Check the path.") from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"not valid YAML: {getattr(error, 'problem', error)}. Correct it."
        raise InputError(path, mark.line + 1 if mark else None, problem) from error


def _report(path: Path, problems: list[Problem]) -> UserError:
    document = parse_yaml(path, YAML())  # this parser keeps line numbers
    lines = (
        str(InputError(path, _line(document, where), f"{'.'.join(map(str, where))}: {message}"))
        for where, message in problems
    )
    return UserError("\n".join(lines))


def _line(node: Any, where: Where) -> int | None:
    """The line of the deepest part of ``where`` that is written in the file."""
    line = None
    for key in where:
        try:
            line, node = node.lc.data[key][0] + 1, node[key]
        except (AttributeError, KeyError, TypeError):
            break
    return line


def _models(annotation: object) -> list[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type):
        return [annotation] if issubclass(annotation, BaseModel) else []
    return [model for argument in get_args(annotation) for model in _models(argument)]


def _follow(root: type[BaseModel], location: Where) -> tuple[Where, list[str]]:
    """A location without pydantic's own markers, and the keys allowed at its last step."""
    where: list[str | int] = []
    keys: list[str] = []
    models, in_mapping = _models(root), False
    for step in location:
        if step == "[key]":
            continue
        if in_mapping or isinstance(step, int) or not models:
            in_mapping = False
        elif len(models) > 1:  # the step names the kind of task or model
            models = [m for m in models if step in get_args(m.model_fields["kind"].annotation)]
            continue
        else:
            fields = {f.alias or key: f.annotation for key, f in models[0].model_fields.items()}
            keys, inner = list(fields), fields.get(step)
            models, in_mapping = _models(inner), get_origin(inner) is dict
        where.append(step)
    return tuple(where), keys


def check_name(where: Where, name: str, valid: Iterable[str]) -> Iterator[Problem]:
    if name not in (names := list(valid)):
        yield where, f"this file defines no '{name}' to use here. {suggest(name, names)}"
