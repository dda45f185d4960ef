"""Write workflow/rules/, the Snakefile's includes and dvc.yaml from the stages' declarations."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from unrolled.declaration import GRID, WHOLE_FILE, Some, StageKind
from unrolled.pipeline.recipes import DEFAULTS
from unrolled.study import FEATURE_LIST, STAGE_KINDS, WholeStudy

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Written by `make generate` from the stages' declarations. Do not edit it."
GRID_AXES = {"task": "tasks", "embedding": "embeddings", "seed": "seeds"}


def stage_name(kind: StageKind[Any]) -> str:
    return f"{kind.name}@{{name}}" if kind.section else kind.name


def rule(kind: StageKind[Any], shard: bool = False) -> Iterator[str]:
    def pattern(template: str) -> str:
        """With the rule's wildcards."""
        if kind.section == GRID:
            template = template.replace("{name}", "-".join(f"{{{axis}}}" for axis in GRID_AXES))
            return template.replace("{item.", "{")
        return template

    def path(template: str) -> str:
        doubled = pattern(template).replace("{", "{{").replace("}", "}}")
        return (
            f'f"{doubled}"'.replace("{{study}}", "{NAME}")
            if "{study}" in template
            else f'"{pattern(template)}"'
        )

    def source(key: str, template: str | Some) -> str:
        if isinstance(template, Some):
            return f"pipeline.inputs({stage}, {key!r})".replace("'", '"')
        if "{item" not in pattern(template):
            return f"ancient({path(template)})"
        text = template.replace("{study}", "{NAME}").replace(
            "{item", f"{{study.{kind.section}[w.name]"
        )
        return f'lambda w: ancient(f"{text}")'

    name, stage = stage_name(kind), f'"{pattern(stage_name(kind))}"'
    output = f"update(directory({path(kind.output)}))"
    if kind.in_git:
        output = f'report({output}, patterns=["{{page}}.html"], category="Report")'
    mark = path(f".snakemake/{{study}}.shards/{name}/{{shard}}")
    summary = f"Do a share of the work of _{kind.name} beforehand." if shard else kind.summary
    yield f"rule _{kind.name}{'_shard' if shard else ''}:"
    yield f'    """{summary}\n\n    Runs unrolled.{kind.function}.\n    """'
    yield "    input:"
    for key, template in kind.inputs.items():
        yield f"        {key.replace('_folder', '')}={source(key, template)},"
    yield f"        stale=pipeline.stale({stage}),"
    if shard:
        yield f"    output:\n        done=temp(touch({mark})),"
    else:
        if kind.shards:
            yield f"        shards=pipeline.shards({stage}, {mark}),"
        yield f"    output:\n        result={output},"
        yield f"        record=update({path(f'records/{{study}}/{name}.json')}),"
    log = f"logs/{{study}}/{name}{'.{shard}' if shard else ''}.log"
    yield f"    log:\n        {path(log)},"
    if kind.section:
        yield "    wildcard_constraints:"
        grid = {axis: f"grid.{key}" for axis, key in GRID_AXES.items()}
        for wildcard, key in (grid if kind.section == GRID else {"name": kind.section}).items():
            yield f"        {wildcard}=one_of(study.{key}),"
    if kind.priority:
        yield f"    priority: {kind.priority}"
    if kind.downloads:
        yield "    localrule: True"
    has_device = kind.compute in ("device", "training")
    if has_device or kind.workers:
        yield f"    threads: pipeline.threads({stage})"
    if has_device:
        yield f"    resources:\n        gpu=pipeline.gpus({stage}),\n        nodes=1,"
        yield "        mem_mb=lambda wildcards, attempt: 8000 * attempt,"
        yield "        runtime=lambda wildcards, attempt: 120 * attempt,"
    command = pattern(name).replace("{", "{wildcards.") + kind.version_flag
    if shard:
        command += " --shard {wildcards.shard}"
    yield f'    shell:\n        "{{STAGE}} {command} 2>&1 | {{TEE}} {{log}}"'


def annotation_of(section: str) -> Any:
    annotation: Any = WholeStudy
    for part in section.split("."):
        annotation = annotation.model_fields[part].annotation
    return annotation


def dvc_stage(kind: StageKind[Any]) -> Iterator[str]:
    def text(template: str) -> str:
        if kind.section not in ("", GRID, "datasets"):
            for key, field in getattr(
                get_args(annotation_of(kind.section))[1], "model_fields", {}
            ).items():
                template = template.replace(f"{{item.{key}}}", f"{{item.{field.alias or key}}}")
        template = template.replace("{name}", "{item}" if kind.section == "datasets" else "{key}")
        return template.replace("{study}", "{name}").replace("{", "${")

    name = stage_name(kind)
    folders = (
        source.folder if isinstance(source, Some) else source for source in kind.inputs.values()
    )
    lists = {
        "deps": list(dict.fromkeys(map(text, folders))),
        "outs": [
            f"{text(kind.output)}: {'{<<: *kept, cache: false}' if kind.in_git else '*kept'}",
            f"{text(f'records/{{study}}/{name}.json')}: *kept",
        ],
    }
    if kind.assignments:
        lists["outs"].append(f"{text(kind.assignments)}: {{<<: *kept, cache: false}}")
    command = f"python3 workflow/scripts/stage.py params.yaml {text(name)}{kind.version_flag}"
    if kind.parameter_keys:
        command += f" --defaults {DEFAULTS}"
    if "compute" in kind.parameter_keys:  # a key under `params` could not be left out
        command += " --compute ${compute}"
    body, watched = [f"cmd: {command}"], [key for key in kind.parameter_keys if key != "compute"]
    if watched:
        keys = ("{params.yaml: }" if key == WHOLE_FILE else f'"{text(key)}"' for key in watched)
        body.append(f"params: [{', '.join(keys)}]")
    for key, values in lists.items():
        if values:
            body += [f"{key}:", *(f"  - {value}" for value in values)]
    if kind.section == GRID:
        axes = (f"  {axis}: ${{grid.{key}}}" for axis, key in GRID_AXES.items())
        body = ["matrix:", *axes, *body]
    elif kind.section:
        body = [f"foreach: ${{{kind.section}}}", "do:", *(f"  {line}" for line in body)]
    yield f"  {kind.name}:  # {kind.summary}"
    yield from (f"    {line}" for line in body)


def empty_sections() -> Iterator[str]:
    for feature in FEATURE_LIST:
        sections = dict.fromkeys(kind.section for kind in feature.stages)
        yield from (section for section in sections if section not in ("", GRID, "datasets"))


def dvc_file() -> str:
    nested: dict[str, list[str]] = {"compute": []}
    for section in dict.fromkeys(empty_sections()):
        outer, _, inner = section.partition(".")
        nested.setdefault(outer, []).extend([f"{inner}: {{}}"] if inner else [])
    empty = "".join(f"  - {outer}: {{{', '.join(inner)}}}\n" for outer, inner in nested.items())
    stages = "\n\n".join("\n".join(dvc_stage(kind)) for kind in STAGE_KINDS)
    return DVC.format(
        notice=NOTICE,
        empty=empty,
        stages=stages.replace("*kept", "&kept {persist: true}", 1),
    )


DVC = """\
# The stages of the study in params.yaml. `unrolled init .` renews a project's copy,
# and keeps any stages that you have added to it.
# {notice}
#
# Every output persists. A stage replaces its own, so the last good one outlives a failure. It also
# keeps DVC's run cache out, which cannot tell parameters apart by a key called `size`.

vars:  # so that a study can leave these sections out
{empty}
stages:
{stages}

metrics:
  - reports/${{name}}/metrics.json

plots:
  - reports/${{name}}/curves.csv:
      template: workflow/curves.vl.json
      x: epoch
      y: loss
  - reports/${{name}}/pretraining.png
"""


def formatted(rules: str) -> str:
    command = [sys.executable, "-m", "snakefmt", "--line-length", "100", "-"]
    return subprocess.run(command, input=rules, text=True, capture_output=True, check=True).stdout


def generated() -> dict[str, str]:
    """By paths from the repository's root."""
    files = {}
    for feature in FEATURE_LIST:
        rules = (
            "\n".join(rule(kind, shard))
            for kind in feature.stages
            for shard in ([True, False] if kind.shards else [False])
        )
        text = "\n\n\n".join([f"# {feature.summary}\n# {NOTICE}", *rules])
        files[f"workflow/rules/{feature.name}.smk"] = formatted(text + "\n")
    includes = "".join(f'include: "{path}"\n' for path in files)
    snakefile = re.sub(r"(include: .*\n)+", includes, (ROOT / "Snakefile").read_text("utf-8"))
    return files | {"Snakefile": snakefile, "dvc.yaml": dvc_file()}


if __name__ == "__main__":
    files = generated()
    for old in ROOT.glob("workflow/rules/*.smk"):
        old.unlink()
    for name, text in files.items():
        (ROOT / name).write_text(text, "utf-8")
