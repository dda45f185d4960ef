"""The stages that train and score a task's systems, and the checks of their parameters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from pydantic import ValidationError

from unrolled import declaration
from unrolled.declaration import GRID, Entry, Feature, S, Some, StageKind
from unrolled.kinds import TASKS
from unrolled.settings.base import AUTO, Name, Patterns, Settings
from unrolled.settings.loading import Problem, Where, check_name, explain
from unrolled.settings.study import Study
from unrolled.settings.tasks import Task
from unrolled.tasks.classification.spec import Averaged
from unrolled.tasks.kind import task_kind

DATA = "data/prepared/{study}/tasks/{item.task}"
DATA_AND_EMBEDDING = {
    "data_folder": DATA,
    "embedding_folder": "results/{study}/embeddings/{item.embedding}",
}


class Predictions(Settings):
    task: Name
    """The task whose test examples were predicted. It must label spans, words, texts or pairs."""
    source: Name
    """The file or folder that holds the predictions, as a name under `files`."""
    files: Patterns = ["**/*"]
    """File names or globs inside the source. Together they cover every test example."""
    data: dict[str, Any] = {}
    """Keys of the task's `data` for reading these files, such as `label_column` or `relabel`."""


class TaskSections(Study):
    predictions: dict[Name, Predictions] = {}
    """What other tools predict for a task's test examples. Each is a row of its table."""
    averaged: dict[Name, Averaged] = {}
    """Baselines for classification: an MLP on the mean of the words' vectors."""


def task_versions() -> dict[str, int]:
    return {name: task_kind(name).version for name in TASKS}


def asked_baseline(task: Task) -> dict[str, Task]:
    """Only the keys that the baseline reads, so that a change to the network leaves it alone."""
    keys = task.model_dump(include={"kind", "data", "metric", "calibrate"}, exclude_unset=True)
    return {"tfidf": type(task)(**keys)} if getattr(task, "tfidf", False) else {}


def run_arguments(at: Entry[S]) -> dict[str, Any]:
    """For a stage whose entry is a variant."""
    return {
        "task": at.item.task,
        "system": at.item.system or at.name,
        "seed": at.item.seed,
        "seeds": at.item.every_seed,
        "settings": at.study.varied(at.item),
    }


def _raw_text(at: Entry[S]) -> str | None:
    """The teacher of a classifier reads it before it labels it."""
    text, kind = at.study.raw_text_of(at.item), task_kind(at.study.tasks[at.item.task].kind)
    return f"unlabelled/{text}" if text and kind.has_scope else None


def _trained(at: Entry[S]) -> declaration.Trained:
    teachers = list(dict.fromkeys(getattr(at.item, "teachers", ())))
    return declaration.Trained(at.item.task, at.item.system or at.name, at.item.seed, teachers)


def _overrides(at: Entry[S]) -> object:
    """Keys that count by being written: beside `sgd`, beside `auto`, or over a saved model's."""
    task, is_warm = at.study.varied(at.item), at.study.starts_warm(at.item.embedding)
    decays = sorted(task.changed(trial).training.weight_decay for trial in task.trials())
    if task.training.epochs == AUTO and "evaluations_per_epoch" in task.training.model_fields_set:
        decays.append(task.training.evaluations_per_epoch)
    return decays, sorted(task.model.model_fields_set & task.model.shapeless) if is_warm else []


def _references(study: TaskSections) -> Iterator[Problem]:
    for name in study.grid.tasks:
        yield from check_name(("grid", "tasks"), name, study.tasks)
    for name in study.grid.embeddings:
        yield from check_name(("grid", "embeddings"), name, study.embeddings)
    for key, values in study.grid:
        if len(set(values)) < len(values):
            yield ("grid", key), "lists a value twice. Remove one."
    for name, task in study.tasks.items():
        yield from bad_trials(("tasks", name), task, {})
    for at, variant in study.named_runs().items():
        yield from check_name((*at, "task"), variant.task, study.tasks)
        yield from check_name((*at, "embedding"), variant.embedding, study.embeddings)
        if variant.task in study.tasks:
            yield from bad_trials((*at, "change"), study.tasks[variant.task], variant.change)
    yield from _bad_predictions(study)
    for name, averaged in study.averaged.items():
        where = ("averaged", name, "task")
        yield from check_name(where, averaged.task, study.tasks_of(averaged.kind))
        where = ("averaged", name, "embedding")
        yield from check_name(where, averaged.embedding, study.embeddings[1:])
        if list(study.averaged.values()).count(averaged) > 1:
            yield ("averaged", name), "another has its task and embedding. Remove one."


def _bad_predictions(study: TaskSections) -> Iterator[Problem]:
    tasks = [name for name, task in study.tasks.items() if task_kind(task.kind).gives_labels]
    for name, given in study.predictions.items():
        where = ("predictions", name)
        yield from check_name((*where, "source"), given.source, list(study.files))
        if given.task in study.tasks and given.task not in tasks:
            problem = "is not tagging, labelling, classification or entailment. Name such a task."
            yield (*where, "task"), problem
        yield from check_name((*where, "task"), given.task, study.tasks)
        if name in ("tfidf", *study.systems(given.task)):
            yield where, "a system has that name already. Choose another."


def _predictions_arguments(at: Entry[TaskSections]) -> dict[str, object]:
    given, task = at.item, at.study.tasks[at.item.task]
    splitting = task.data.model_dump(include={"language", "tokenizing"}, exclude_defaults=True)
    about = {"task": given.task, "system": at.name, "metric": task.metric}
    return about | {"source": given.source, "files": given.files, "options": splitting | given.data}


def bad_trials(where: Where, task: Task, change: dict[Any, Any]) -> Iterator[Problem]:
    try:
        task = task.changed(change)
        where = (*where, "sweep")
        for trial in task.trials():
            task.changed(trial)
    except ValidationError as error:
        for inner, message in explain(error, type(task)):
            yield (*where, *inner), message


def _repeated_runs(study: TaskSections) -> Iterator[Problem]:
    grid = study.grid
    cells = list(product(grid.tasks, grid.embeddings, grid.seeds))
    for name, count in Counter("-".join(map(str, cell)) for cell in cells).items():
        if count > 1:
            problem = f"two runs would be called finetune@{name}. Rename a task or an embedding."
            yield ("grid",), problem
    runs = {(*cell, fraction) for cell in cells for fraction in study.tasks[cell[0]].fractions}
    for (section, name), variant in study.named_runs().items():
        run = [variant.task], [variant.system or name], variant.every_seed
        own = set(product(*run, study.varied(variant).fractions))
        if own & runs:
            yield (section, name), "another run has its task, system and seed. Change one."
        runs |= own
    for where, task in [
        *((("tasks", name), task) for name, task in study.tasks.items()),
        *(((*at, "change"), study.varied(run)) for at, run in study.named_runs().items()),
    ]:
        if task.picking == "suggested" and not task_kind(task.kind).teachable:
            yield (*where, "picking"), f"cannot be `suggested` for {task.kind}. Remove it."
    for name, task in study.tasks.items():
        if set(asked_baseline(task)) & set(study.systems(name)):
            yield ("tasks", name, "tfidf"), "a system has that name already. Rename it."


# Other stages that train a task's model are this one with changes.
FINETUNE: StageKind[Any] = StageKind(
    name="finetune",
    summary="Train and score a task's model with one embedding and seed.",
    function="tasks.finetune:finetune",
    version=2,
    corrected=declaration.WORDS_SCREENED,
    task_versions=task_versions,
    section=GRID,
    keys=("tasks.{item.task}",),
    inputs=DATA_AND_EMBEDDING,
    output="results/{study}/tasks/{item.task}/{item.embedding}/seed{item.seed}",
    arguments=run_arguments,
    overrides=_overrides,
    compute="training",
    tags=lambda at: at.tags(at.item.task, at.item.system, at.item.seed),
    can_track_afterwards=True,
    trains=_trained,
)
FEATURE = Feature(
    name="tasks",
    summary="Baselines, the grid of task × embedding × seed, and named variants.",
    sections=TaskSections,
    references=_references,
    conflicts=_repeated_runs,
    stages=[
        StageKind(
            name="score_baseline",
            summary="Score the simple systems that a task's models have to beat.",
            function="tasks.baselines:score_baseline",
            version=3,
            corrected=f"{declaration.WORDS_SCREENED}, {declaration.COPIES_GROUPED}, "
            "and TF-IDF says what is in scope",
            section="tasks",
            inputs={"data_folder": "data/prepared/{study}/tasks/{name}"},
            output="results/{study}/baselines/{name}",
            trains=lambda at: declaration.Trained(at.name, "tfidf"),
            arguments=lambda at: (
                {"task": at.name, "metric": at.item.metric} | asked_baseline(at.item)
            ),
        ),
        StageKind(
            name="score_averaged",
            summary="Score an MLP on the mean of a text's vectors.",
            function="tasks.classification.averaged:score_averaged",
            version=2,
            corrected=declaration.COPIES_GROUPED,
            section="averaged",
            keys=("averaged.{name}", "tasks.{item.task}"),
            inputs=DATA_AND_EMBEDDING,
            output="results/{study}/averaged/{name}",
            arguments=lambda at: {
                "task": at.item.task,
                "metric": at.study.tasks[at.item.task].metric,
            },
            compute="device",
        ),
        StageKind(
            name="score_predictions",
            summary="Score another tool's predictions.",
            function="tasks.external_predictions:score_predictions",
            version=2,
            corrected=declaration.COPIES_GROUPED,
            section="predictions",
            keys=("predictions.{name}", "tasks.{item.task}"),
            inputs={"data_folder": DATA, "raw": "data/raw/{study}/{item.source}"},
            output="results/{study}/predictions/{name}",
            arguments=_predictions_arguments,
        ),
        FINETUNE,
        replace(
            FINETUNE,
            name="finetune_variant",
            summary="Train and score a task's model with changed settings.",
            section="variants",
            keys=("tasks.{item.task}", "variants.{name}"),
            inputs={**DATA_AND_EMBEDDING, "text_folder": Some("data/prepared/{study}", _raw_text)},
            output="results/{study}/variants/{name}",
        ),
    ],
)
