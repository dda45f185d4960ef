"""Writing a new project: the user's files, a commented parameter file, and what to do next."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined

from unrolled.data.task_files import SCORABLE
from unrolled.errors import InputError
from unrolled.project import FILES, scaffold, sizes
from unrolled.project.own_data import OwnData
from unrolled.runtime.exported import DECODERS
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.starting import Keys

if TYPE_CHECKING:  # it needs torch
    from unrolled.project.teaching import Plan

_TEMPLATE = Path(__file__).with_name("params.yaml.jinja")


def write_project(folder: Path, data: OwnData, plan: "Plan | None") -> str:
    """With no data it holds the starter study. Returns what the user is told."""
    study = re.sub(r"[^A-Za-z0-9_]+", "-", folder.resolve().name).strip("-_") or "study"
    try:
        alone = not folder.exists() or not any(folder.iterdir())
        folder.mkdir(parents=True, exist_ok=True)
        if data.labels or data.text:
            plan = plan.copy_into(folder) if plan else None
            content = _parameters(study, data, data.copy_into(folder), plan)
        else:
            study, content = "starter", (FILES / "params.yaml").read_text(encoding="utf-8")
        (folder / "params.yaml").write_text(content, encoding="utf-8")
        scaffold.write_workflow(folder)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Name another folder."
        raise InputError(folder, None, problem) from error
    advice = scaffold.start_versioning(folder, alone)
    lines = [f"Wrote {folder / 'params.yaml'}, for {_subject(data)}. {advice}".rstrip()]
    if plan:
        lines.append(plan.announcement())
    elif data.is_teachable:
        lines.append(
            "With few labels, --teacher auto usually gives a much better model. It downloads one."
        )
    if data.folds and data.examples < SCORABLE and (data.silver or data.classes):
        later = (folder / scaffold.INPUTS / "labels/train").as_posix()
        lines.append(f"Nothing can be scored until {later} has {SCORABLE} checked examples.")
    lines += ["", f"  cd {shlex.quote(str(folder))}"]
    if data.folds or plan:
        lines.append(f"  snakemake model    # only the model, in best/{study}/{data.task}")
    lines.append(f"  snakemake          # the whole study, and reports/{study}/report.html")
    return "\n".join(lines)


def _subject(data: OwnData) -> str:
    parts = {
        f"{data.words:,} words of text": data.text,
        f"{data.target_words:,} words to back-translate": data.target_text,
        f"{data.examples:,} training examples for {data.task}": data.examples,
        f"{data.silver:,} silver examples": data.silver,
        f"the names of {data.classes:,} classes": data.classes,
    }
    return " and ".join(part for part, files in parts.items() if files) or "the starter study"


def _parameters(
    study: str, data: OwnData, patterns: Mapping[str, list[str]], plan: "Plan | None"
) -> str:
    """``patterns`` name each split's files inside the folder of labels."""
    inputs = {"text": data.text, "target_text": data.target_text, "labels": data.labels}
    start = data.starting_settings() if data.labels else None
    asked: Keys = {"source": "labels", **patterns, **data.options}
    jinja = Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        finalize=_inline,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    jinja.filters |= {"prose": _Prose, "count": lambda number: _Prose(f"{number:,}")}
    return jinja.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        study=study,
        task=data.task,
        data=data,
        plan=plan,
        start=start,
        sizes=sizes,
        seeds=sizes.seeds(data),
        files={name: f"{scaffold.INPUTS}/{name}" for name, files in inputs.items() if files},
        text=data.text and _source("text", data.text),
        target_text=data.target_text and _source("target_text", data.target_text),
        task_data=start and asked | start.data | asked,  # the user's keys come first, and win
        is_exportable=data.labels and data.labels["train"].kind in DECODERS,
    )


def _source(name: str, text: LooseFiles) -> Keys:
    written = text.settings.model_dump(exclude_unset=True, exclude={"source", "train"})
    return {"source": name, "train": "**/*"} | written


class _Prose(str):
    """Words of a comment, which are written as they are."""


def _inline(value: object) -> str:
    """YAML on one line. Whatever is not a plain word is quoted, so no text is taken for more."""
    if isinstance(value, _Prose):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    special = r"(?i)true|false|null|yes|no|on|off|y|n"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*", value):
        return f'"{value}"' if re.fullmatch(special, value) else value
    return json.dumps(value, ensure_ascii=False)
