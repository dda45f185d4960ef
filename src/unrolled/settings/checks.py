"""Reading a study, and the checks that span several of its sections."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unrolled.errors import suggest
from unrolled.settings.loading import Problem, Where, explain, load_yaml, refuse
from unrolled.settings.study import Study
from unrolled.settings.tasks import TaskSettings

# Words that already mean something as a target or as a row of the tables.
RESERVED = (
    *("all", "fetch", "tokenize", "pretrain", "finetune", "report"),
    *("memorise", "copy", "analogy", "similarity", "language_model"),
)
_TARGETS = (  # the sections whose names are Snakemake targets
    *("word2vec", "bilm", "pretrained", "tasks", "variants"),
    *("language_models", "adapted", "mixtures", "samples", "jacobians", "recall"),
)


def load_study(path: Path) -> Study:
    """Read and check a parameter file, or raise an error that lists all its faults by line."""
    study = load_yaml(path, Study)
    refuse(path, [*_unknown_names(study), *_unknown_models(study), *_repeated_names(study)])
    refuse(path, [*_bad_changes(study), *_bad_mixtures(study), *_bad_report(study)])
    return study


def _check(where: Where, name: str, valid: Iterable[str]) -> Iterator[Problem]:
    if name not in (names := list(valid)):
        yield where, f"this file defines no '{name}' to use here. {suggest(name, names)}"


def _unknown_names(study: Study) -> Iterator[Problem]:
    for name, corpus in study.corpora.items():
        for text in corpus.text:
            yield from _check(("corpora", name, "text"), text.source, study.sources)
    for section in ("word2vec", "bilm", "language_models"):
        for name, model in getattr(study, section).items():
            yield from _check((section, name, "corpus"), model.corpus, study.corpora)
    for name, task in study.tasks.items():
        yield from _check(("tasks", name, "data", "source"), task.data.source, study.sources)
    for name in study.grid.tasks:
        yield from _check(("grid", "tasks"), name, study.tasks)
    for name in study.grid.embeddings:
        yield from _check(("grid", "embeddings"), name, study.embeddings)
    for name, variant in study.variants.items():
        yield from _check(("variants", name, "task"), variant.task, study.tasks)
        yield from _check(("variants", name, "embedding"), variant.embedding, study.embeddings)


def _unknown_models(study: Study) -> Iterator[Problem]:
    kinds = {name: model.kind for name, model in study.language_models.items()}
    for name, adapted in study.adapted.items():
        neural = (model for model, kind in kinds.items() if kind != "kneser_ney")
        yield from _check(("adapted", name, "model"), adapted.model, neural)
    for name, samples in study.samples.items():
        yield from _check(("samples", name, "model"), samples.model, kinds)
    for name, jacobians in study.jacobians.items():
        for member in jacobians.models:
            recurrent = (model for model, kind in kinds.items() if kind == "recurrent")
            yield from _check(("jacobians", name, "models"), member, recurrent)
    for name, mixture in study.mixtures.items():
        for key, members in mixture:
            for member in members:
                yield from _check(("mixtures", name, key), member, [*kinds, *study.adapted])


def _repeated_names(study: Study) -> Iterator[Problem]:
    groups: list[tuple[list[Any], list[str]]] = [
        ([], ["datasets", "files"]),
        ([*RESERVED, "random"], [*_TARGETS]),
    ]
    for taken, sections in groups:
        for section in sections:
            for name in getattr(study, section):
                if name in taken:
                    yield (section, name), f"the name '{name}' is taken. Choose another."
                taken.append(name)
    if study.recall and "recall" in study.tasks:
        yield ("tasks", "recall"), "the `recall` section has this name in the tables. Rename it."
    for key, values in study.grid:
        if len(set(values)) < len(values):
            yield ("grid", key), "lists a value twice. Remove one."
    grid = study.grid
    runs = {(t, e, s) for t in grid.tasks for e in grid.embeddings for s in grid.seeds}
    for name, variant in study.variants.items():
        run = (variant.task, variant.system or name, variant.seed)
        if run in runs:
            yield ("variants", name), "another run has its task, system and seed. Change one."
        runs.add(run)


def _bad_changes(study: Study) -> Iterator[Problem]:
    for name, variant in study.variants.items():
        try:
            study.varied(variant)
        except ValidationError as error:
            for where, message in explain(error, TaskSettings):
                yield ("variants", name, "change", *where), message


def _bad_mixtures(study: Study) -> Iterator[Problem]:
    taken = set()
    for name in study.mixtures:
        for row, members in study.mixed(name).items():
            if len({study.corpus_of(member) for member in members}) > 1:
                yield ("mixtures", name), f"'{row}' spans corpora. Mix models of one corpus."
            if row in taken or len(set(members)) < len(members):
                yield ("mixtures", name), f"'{row}' or one of its models is repeated. Remove one."
            taken.add(row)


def _bad_report(study: Study) -> Iterator[Problem]:
    systems = [*study.language_models, *study.adapted]
    systems += [row for name in study.mixtures for row in study.mixed(name)]
    for name, table in study.report.tables.items():
        where = ("report", "tables", name)
        for key in ("systems", "published"):
            for system in getattr(table, key):
                yield from _check((*where, key), system, systems)
        if table.mixed_with:
            partners = {system.partition("+")[2] for system in systems} - {""}
            yield from _check((*where, "mixed_with"), table.mixed_with, sorted(partners))
        if table.published and not table.source:
            yield (*where, "published"), "has no `source`. Say where the figures are from."
    if near := study.report.neighbours:
        yield from _check(("report", "neighbours", "embedding"), near.embedding, study.word2vec)
