"""The settings of an export, and the stage that exports a task's best model."""

from collections.abc import Iterator

from unrolled.declaration import Feature, StageKind, name_and_settings
from unrolled.errors import UserError
from unrolled.export.wheel import package_name
from unrolled.runtime.exported import DECODERS
from unrolled.settings.base import Name, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study


class Export(Settings):
    int8: bool = False
    """Round the weights to 8 bits, which is smaller and about twice as fast."""
    with_teacher: bool = False
    """Put a student's teacher beside it, to be asked about the text that the student doubts."""
    wheel: str | None = None
    """Also build a package of this name, which pip installs without `unrolled`."""


class ExportSections(Study):
    exports: dict[Name, Export] = {}
    """By task: export its best model to `exports/STUDY/TASK`. See docs/exporting.md."""


def _references(study: ExportSections) -> Iterator[Problem]:
    for name, export in study.exports.items():
        yield from check_name(("exports", name), name, study.tasks)
        if name in study.tasks and (kind := study.tasks[name].kind) not in DECODERS:
            yield ("exports", name), f"{kind} cannot be exported. These can: {', '.join(DECODERS)}."
        students = getattr(study, "students", {}).values()
        if export.with_teacher and all(student.task != name for student in students):
            yield ("exports", name, "with_teacher"), "needs a student of this task. Remove it."
        try:
            package_name("unnamed" if export.wheel is None else export.wheel)
        except UserError as error:
            yield ("exports", name, "wheel"), str(error)


FEATURE = Feature(
    name="export",
    summary="Models to take away.",
    sections=ExportSections,
    references=_references,
    stages=[
        StageKind(
            name="export",
            summary="Write a task's best model as ONNX, and check it on dev.",
            function="export.write:export_best",
            version=3,
            corrected="it is faster, the card says what it holds, and a wheel's version rises",
            section="exports",
            inputs={
                "best_folder": "best/{study}",
                "data_folder": "data/prepared/{study}/tasks/{name}",
            },
            output="exports/{study}/{name}",
            arguments=name_and_settings,
            editable=True,
        )
    ],
)
