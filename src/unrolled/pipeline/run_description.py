"""What MLflow is told about a training stage. Nothing here imports MLflow."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unrolled.declaration import Stage
from unrolled.embeddings.transformer.spec import public_name
from unrolled.pipeline.recipes import Record
from unrolled.settings.base import Settings
from unrolled.settings.study import Study, Variant

_KEY = re.compile(r"\w[\w -]{0,99}")


class Description(NamedTuple):
    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    data: dict[str, str]  # its first input, with its digest


def described(stage: Stage, record: Record, seed: str | None = None) -> Description:
    """The record may be that of a stage that is yet to finish. ``seed`` replaces the stage's."""
    names = stage.tags | ({"seed": seed} if seed else {})
    values: dict[str, object] = {**names}
    if isinstance(settings := stage.arguments["settings"], Settings):
        values |= settings.model_dump()
    if data := getattr(settings, "data", None):  # the catalog has other defaults than these
        values["data"] = data.model_dump(exclude_unset=True)
    compute = stage.entry.study.compute.model_dump()
    if isinstance(recorded := record["parameters"].get("compute"), dict):
        compute |= recorded
    values["compute"] = compute
    values |= _built_on(stage.entry.study, stage.entry.item)
    name, tags = "{task}/{system}/seed{seed}".format(**names), names | _provenance(stage, record)
    return Description(name, tags, dict(_flat(values)), _data(record))


def described_baseline(stage: Stage, record: Record, task: str, system: str) -> Description:
    names = {"task": task, "system": system}
    return Description(f"{task}/{system}", names | _provenance(stage, record), names, _data(record))


def _provenance(stage: Stage, record: Record) -> dict[str, str]:
    tags = {"stage": stage.name, "mlflow.source.name": stage.kind.function}
    tags |= {f"digest.{path}": str(digest) for path, digest in record["inputs"].items()}
    if commit := record.get("commit"):
        tags["mlflow.source.git.commit"] = commit.removesuffix("-modified")
        tags["code_modified"] = str(commit.endswith("-modified"))
    if experiment := record.get("dvc_experiment"):
        tags["dvc_experiment"] = experiment
    return tags


def _data(record: Record) -> dict[str, str]:
    return {path: str(digest) for path, digest in list(record["inputs"].items())[:1]}


def _built_on(study: Study, run: object) -> dict[str, object]:
    """Its embedding's and its teachers' settings, under keys that line up between runs."""
    if not isinstance(run, Variant):
        return {}
    values = run.model_dump(exclude=set(Variant.model_fields))
    values["embedding"] = _embedding(study, run.embedding)
    for number, name in enumerate(values.get("teachers", []), 1):
        teacher, key = study.variants[name], f"teacher{number}" if number > 1 else "teacher"
        settings = study.varied(teacher).model_dump(include={"model", "training"})
        values[key] = settings | _built_on(study, teacher)
    return values


def _embedding(study: Study, name: str) -> dict[str, object]:
    values = {"name": name}
    for section in study.embedding_sections:
        if section and name in getattr(study, section):
            values |= getattr(study, section)[name].model_dump(mode="json")
    if name in getattr(study, "transformers", ()):
        values["model"] = public_name(values["model"])
    return {**values, **{part: _embedding(study, part) for part in values.get("of", ())}}


def _flat(values: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        # A mapping whose keys are the user's own words, which MLflow may refuse, stays one value.
        if isinstance(value, dict) and all(_KEY.fullmatch(str(inner)) for inner in value):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)
