"""Reading a study, and the checks that span several of its sections."""

from collections.abc import Iterator
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unrolled.settings.loading import Problem, Where, check_name, explain, load_yaml, refuse
from unrolled.settings.study import Study
from unrolled.settings.tasks import TaskSettings
from unrolled.settings.translation_checks import bad_translation

# Words that already mean something as a target or as a row of the tables.
RESERVED = (
    *("all", "fetch", "tokenize", "pretrain", "finetune", "register", "report"),
    *("memorise", "copy", "analogy", "similarity", "language_model"),
    *("majority", "overlap", "naive_bayes", "perceptron", "logistic"),
)
_TARGETS = (  # the sections whose names are Snakemake targets
    *("word2vec", "bilm", "pretrained", "continued", "stacks", "tasks", "variants"),
    *("language_models", "adapted", "mixtures", "samples", "jacobians", "recall"),
    *("probes.labels", "probes.senses", "probes.contexts", "probes.translators"),
    *("ensembles", "rescoring", "averaged"),
)


def load_study(path: Path) -> Study:
    """Read and check a parameter file, or raise an error that lists all its faults by line."""
    study = load_yaml(path, Study)
    refuse(path, [*_unknown_names(study), *_unknown_models(study), *_repeated_names(study)])
    refuse(path, [*_unknown_parts(study), *_bad_changes(study), *_bad_mixtures(study)])
    refuse(
        path, [*_repeated_runs(study), *_leaks(study), *_bad_report(study), *bad_translation(study)]
    )
    return study


def _unknown_names(study: Study) -> Iterator[Problem]:
    for name, corpus in study.corpora.items():
        for text in corpus.text:
            yield from check_name(("corpora", name, "text"), text.source, study.sources)
    for section in ("word2vec", "bilm", "language_models"):
        for name, model in getattr(study, section).items():
            yield from check_name((section, name, "corpus"), model.corpus, study.corpora)
    for name, task in study.tasks.items():
        yield from check_name(("tasks", name, "data", "source"), task.data.source, study.sources)
    for name in study.grid.tasks:
        yield from check_name(("grid", "tasks"), name, study.tasks)
    for name in study.grid.embeddings:
        yield from check_name(("grid", "embeddings"), name, study.embeddings)
    for name, variant in study.variants.items():
        yield from check_name(("variants", name, "task"), variant.task, study.tasks)
        yield from check_name(("variants", name, "embedding"), variant.embedding, study.embeddings)


def _unknown_parts(study: Study) -> Iterator[Problem]:
    bilms = [*study.bilm, *study.pretrained]
    for name, continued in study.continued.items():
        yield from check_name(("continued", name, "bilm"), continued.bilm, bilms)
        yield from check_name(("continued", name, "task"), continued.task, study.tasks)
    real = study.embeddings[1:]
    for name, stack in study.stacks.items():
        for part in stack.of:
            yield from check_name(("stacks", name, "of"), part, real[: real.index(name)])
        if len(set(stack.of)) == 1:
            yield ("stacks", name, "of"), "names one embedding twice. Change one."
    classified = [name for name, task in study.tasks.items() if task.kind == "classification"]
    for name, averaged in study.averaged.items():
        yield from check_name(("averaged", name, "task"), averaged.task, classified)
        yield from check_name(("averaged", name, "embedding"), averaged.embedding, real)
        if list(study.averaged.values()).count(averaged) > 1:
            yield ("averaged", name), "another has its task and embedding. Remove one."
    labelling = [name for name, task in study.tasks.items() if task.kind == "labelling"]
    valid = {"embedding": real, "task": labelling, "corpus": [*study.corpora]}
    valid |= {"train": study.sources, "test": study.sources}
    valid["beside"] = [*study.word2vec, *study.pretrained]
    for section, probes in study.probes:
        for name, probe in probes.items():
            for key, value in probe:
                if key in valid:
                    yield from check_name(("probes", section, name, key), value, valid[key])


def _leaks(study: Study) -> Iterator[Problem]:
    runs = [(task, name) for task in study.grid.tasks for name in study.grid.embeddings]
    runs += [(variant.task, variant.embedding) for variant in study.variants.values()]
    for task, name in sorted({(t, part) for t, whole in runs for part in study.parts(whole)}):
        data, continued = study.tasks[task].data, study.continued.get(name)
        read = study.tasks[continued.task].data if continued else None
        if read and read.source == data.source:
            folds = {getattr(side, "fold", 0) for side in (data, read)}
            if data.folds or len(folds) > 1:
                problem = f"would pretrain on text that another fold of '{task}' tests on."
                yield ("continued", name), f"{problem} Use one and the same fold for both."


def _unknown_models(study: Study) -> Iterator[Problem]:
    kinds = {name: model.kind for name, model in study.language_models.items()}
    for name, adapted in study.adapted.items():
        neural = (model for model, kind in kinds.items() if kind != "kneser_ney")
        yield from check_name(("adapted", name, "model"), adapted.model, neural)
    for name, samples in study.samples.items():
        yield from check_name(("samples", name, "model"), samples.model, kinds)
    for name, jacobians in study.jacobians.items():
        for member in jacobians.models:
            recurrent = (model for model, kind in kinds.items() if kind == "recurrent")
            yield from check_name(("jacobians", name, "models"), member, recurrent)
    for name, mixture in study.mixtures.items():
        for key, members in mixture:
            for member in members:
                yield from check_name(("mixtures", name, key), member, [*kinds, *study.adapted])


def _repeated_names(study: Study) -> Iterator[Problem]:
    groups: list[tuple[list[Any], list[str]]] = [
        ([], ["datasets", "files"]),
        ([*RESERVED, "random"], [*_TARGETS]),
    ]
    for taken, sections in groups:
        for section in sections:
            for name in attrgetter(section)(study):
                if name in taken:
                    where = (*section.split("."), name)
                    yield where, f"the name '{name}' is taken. Choose another."
                taken.append(name)
    if study.recall and "recall" in study.tasks:
        yield ("tasks", "recall"), "the `recall` section has this name in the tables. Rename it."
    for key, values in study.grid:
        if len(set(values)) < len(values):
            yield ("grid", key), "lists a value twice. Remove one."


def _repeated_runs(study: Study) -> Iterator[Problem]:
    grid = study.grid
    runs = {
        (task, system, seed, fraction)
        for task, system, seed in product(grid.tasks, grid.embeddings, grid.seeds)
        for fraction in study.tasks[task].fractions
    }
    for name, variant in study.variants.items():
        run = (variant.task, variant.system or name, variant.seed)
        own = {(*run, fraction) for fraction in study.varied(variant).fractions}
        if own & runs:
            yield ("variants", name), "another run has its task, system and seed. Change one."
        runs |= own


def _bad_changes(study: Study) -> Iterator[Problem]:
    for name, task in study.tasks.items():
        yield from _bad_trials(("tasks", name), task, {})
    for name, variant in study.variants.items():
        yield from _bad_trials(
            ("variants", name, "change"), study.tasks[variant.task], variant.change
        )


def _bad_trials(where: Where, task: TaskSettings, change: dict[Any, Any]) -> Iterator[Problem]:
    try:
        task = task.changed(change)
        where = (*where, "sweep")
        for trial in task.trials():
            task.changed(trial)
    except ValidationError as error:
        for inner, message in explain(error, type(task)):
            yield (*where, *inner), message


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
    for task, baseline in study.report.baselines.items():
        yield from check_name(("report", "baselines"), task, study.tasks)
        yield from check_name(("report", "baselines", task), baseline, study.systems(task))
    if overview := study.report.overview:
        at = ("report", "overview")
        for task in overview.tasks:
            yield from check_name((*at, "tasks"), task, study.tasks)
        for task in overview.published:
            yield from check_name((*at, "published"), task, overview.tasks)
        if overview.published and not overview.source:
            yield (*at, "published"), "has no `source`. Say where the figures are from."
    systems = [*study.language_models, *study.adapted, *study.bilm]
    systems += [row for name in study.mixtures for row in study.mixed(name)]
    for name, table in study.report.tables.items():
        where = ("report", "tables", name)
        for key in ("systems", "published"):
            for system in getattr(table, key):
                yield from check_name((*where, key), system, systems)
        if table.mixed_with:
            partners = {system.partition("+")[2] for system in systems} - {""}
            yield from check_name((*where, "mixed_with"), table.mixed_with, sorted(partners))
        if table.published and not table.source:
            yield (*where, "published"), "has no `source`. Say where the figures are from."
    if near := study.report.neighbours:
        yield from check_name(("report", "neighbours", "embedding"), near.embedding, study.word2vec)
