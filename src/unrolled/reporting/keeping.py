"""Which system a task is expected to keep, and how that one is trained on every label."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from unrolled.declaration import WHOLE_FILE, Entry, Some, StageKind, Trained
from unrolled.embeddings.transformer.spec import TransformerSections
from unrolled.scoring.best import Favourite
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study, Variant
from unrolled.tasks.kind import task_kind
from unrolled.tasks.stages import asked_baseline, run_arguments, task_versions
from unrolled.teaching.settings import Student, TeachingSections

TFIDF = "tfidf"


class KeepingSections(TeachingSections, TransformerSections):
    """Those that tell students, teachers and small models apart."""


def has_final(study: KeepingSections, task: str) -> bool:
    data, kind = study.tasks[task].data, task_kind(study.tasks[task].kind)
    return bool(data.folds and data.source in study.files and kind.teachable)


def _small_runs(study: KeepingSections, task: str) -> list[Variant]:
    runs = (run for run in study.runs() if run.task == task)
    return [run for run in runs if set(study.transformers).isdisjoint(study.parts(run.embedding))]


def favourite_of(study: KeepingSections, task: str) -> Favourite:
    """A student wins most often. Without one, TF-IDF does on few labels, or else a stack.

    A task that is sure to have a dev set, and that has no student, has no favourite.
    """
    settings, runs = study.tasks[task], _small_runs(study, task)
    final = Path("results", study.name, "models", task) if has_final(study, task) else None
    if settings.keep:
        return Favourite([settings.keep], True, final)
    if students := [str(run.system) for run in runs if isinstance(run, Student)]:
        return Favourite(students[:1] if final else list(dict.fromkeys(students)), False, final)
    if not (runs and (final or (settings.data.has_unchecked and not settings.data.dev))):
        return Favourite()
    if getattr(settings, TFIDF, False):
        return Favourite([TFIDF], False, final)
    plain = [run for run in runs if not run.change] or runs
    widest = max(reversed(plain), key=lambda run: len(study.parts(run.embedding)))
    return Favourite([str(widest.system)], False, final)


def favourites(study: Study) -> dict[str, Favourite]:
    return {task: favourite_of(cast(KeepingSections, study), task) for task in study.tasks}


def bad_keeps(study: KeepingSections) -> Iterator[Problem]:
    for name, task in study.tasks.items():
        small = [str(run.system) for run in _small_runs(study, name)]
        small += [TFIDF] if getattr(task, TFIDF, False) else []
        if task.keep in study.systems(name) and task.keep not in small:
            yield ("tasks", name, "keep"), "reads a transformer. Name a small model."
        elif task.keep:
            yield from check_name(("tasks", name, "keep"), task.keep, small)


def _runs(at: Entry[KeepingSections]) -> list[Variant]:
    """The run to train on every label, and then its teachers. None for TF-IDF."""
    favourite = favourite_of(at.study, at.name)
    expected = [run for run in _small_runs(at.study, at.name) if run.system in favourite.systems]
    if not (favourite.final and expected):
        return []
    run = max(expected, key=lambda run: max(at.study.varied(run).fractions))
    return [run, *(at.study.variants[name] for name in getattr(run, "teachers", ()))]


def _arguments(at: Entry[KeepingSections]) -> dict[str, object]:
    def given(run: Variant) -> dict[str, Any]:
        arguments = run_arguments(Entry(at.study, "teacher", run))
        settings = arguments["settings"].changed({"fractions": [fraction]})
        return arguments | {"embedding": run.embedding, "settings": settings, "seeds": []}

    common = {"task": at.name if has_final(at.study, at.name) else "", "teachers": []}
    if not (runs := _runs(at)):
        is_tfidf = has_final(at.study, at.name) and TFIDF in favourite_of(at.study, at.name).systems
        baseline = asked_baseline(at.item)[TFIDF] if is_tfidf else None
        return common | {"run": {}, "settings": baseline}
    fraction, (run, *teachers) = max(at.study.varied(runs[0]).fractions), runs
    final = given(run)
    if isinstance(run, Student):
        final |= run.teaching()
    return common | {
        "settings": final.pop("settings"),
        "run": final,
        "teachers": list(map(given, teachers)),
    }


def _text(at: Entry[KeepingSections]) -> str | None:
    return next((f"unlabelled/{run.text}" for run in _runs(at) if isinstance(run, Student)), None)


def _tags(at: Entry[KeepingSections]) -> dict[str, str]:
    runs, favourite = _runs(at), favourite_of(at.study, at.name)
    if not (favourite.final and favourite.systems):
        return {}
    return at.tags(at.name, f"{favourite.systems[0]}-on-all-labels", runs[0].seed if runs else 0)


def _training(at: Entry[KeepingSections]) -> Trained:
    if not (runs := _runs(at)):
        return Trained(at.name, TFIDF)
    embeddings = sorted({teacher.embedding for teacher in runs[1:]})
    return Trained(at.name, str(runs[0].system), runs[0].seed, teacher_embeddings=embeddings)


TRAIN_FINAL: StageKind[Any] = StageKind(
    name="train_final",
    summary="Where there are folds, train the system that is expected to win on every label.",
    function="teaching.final:train_final",
    version=2,
    corrected="a student learns from doubted and recased text, and its teacher is kept",
    task_versions=task_versions,
    section="tasks",
    keys=(WHOLE_FILE,),
    inputs={
        "data_folder": Some(
            "data/prepared/{study}",
            lambda at: f"tasks/{at.name}" if favourite_of(at.study, at.name).final else None,
        ),
        "text_folder": Some("data/prepared/{study}", _text),
        "embedding_folders": Some(
            "results/{study}/embeddings", lambda at: {r.embedding: r.embedding for r in _runs(at)}
        ),
    },
    output="results/{study}/models/{name}",
    arguments=_arguments,
    compute="training",
    priority=4,
    tags=_tags,
    trains=_training,
)
