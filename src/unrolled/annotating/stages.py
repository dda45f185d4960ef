"""The settings and the stage of audits."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from unrolled.declaration import WHOLE_FILE, WORDS_SCREENED, Feature, StageKind
from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study
from unrolled.tasks.kind import task_kind, teachable_kinds
from unrolled.tasks.stages import DATA_AND_EMBEDDING, bad_trials, task_versions


class Audit(Settings):
    task: Name
    """The task whose training labels are checked, as a name under `tasks`."""
    embedding: Name
    """The embedding that the checking models read."""
    folds: Annotated[int, Field(ge=2)] = 3
    """The number of checking models. Each judges the examples that it did not train on."""
    seed: Seed = 1
    """The random seed of the checking models."""
    change: dict[Literal["model", "training"], Any] = {}
    """Settings that replace the task's. Left out, they are those of a teacher on this embedding."""


class AuditSections(Study):
    audits: dict[Name, Audit] = {}
    """Searches for wrong labels in a task's training data. See docs/labelling.md."""


def _references(study: AuditSections) -> Iterator[Problem]:
    for name, audit in study.audits.items():
        at, task = ("audits", name), study.tasks.get(audit.task)
        yield from check_name((*at, "task"), audit.task, study.tasks)
        yield from check_name((*at, "embedding"), audit.embedding, study.embeddings)
        if study.starts_warm(audit.embedding):
            yield (*at, "embedding"), "is a task's model, which may know the labels. Name another."
        if task and not task_kind(task.kind).teachable:
            yield (*at, "task"), f"only these kinds are audited: {', '.join(teachable_kinds())}."
        if task:
            yield from bad_trials((*at, "change"), task, {**audit.change, "sweep": {}})


def _change(study: Any, audit: Audit) -> dict[Any, Any]:
    teachers = (study.variants[name] for one in study.students.values() for name in one.teachers)
    alike = [one for one in teachers if (one.task, one.embedding) == (audit.task, audit.embedding)]
    if audit.change or not alike:
        return audit.change
    return {part: keys for part, keys in alike[0].change.items() if part in ("model", "training")}


FEATURE = Feature(
    name="annotating",
    summary="Audits of the training labels.",
    sections=AuditSections,
    references=_references,
    stages=[
        StageKind(
            name="audit",
            summary="Rank the training examples that are likeliest to be labelled wrongly.",
            function="annotating.audit:audit_labels",
            version=2,
            corrected=WORDS_SCREENED,
            task_versions=task_versions,
            section="audits",
            keys=(WHOLE_FILE,),
            inputs=DATA_AND_EMBEDDING,
            output="results/{study}/audits/{name}",
            arguments=lambda at: {
                "task": at.item.task,
                "settings": at.study.tasks[at.item.task].changed(_change(at.study, at.item)),
                "folds": at.item.folds,
                "seed": at.item.seed,
            },
            compute="training",
        )
    ],
)
