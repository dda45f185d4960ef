"""The stages that use trained translators, and the checks of their sections."""

from collections.abc import Iterator
from typing import Any

from unrolled.declaration import Entry, Feature, Some, StageKind, name_and_settings
from unrolled.language.stages import LanguageSections
from unrolled.settings.base import Name
from unrolled.settings.loading import Problem, Where, check_name
from unrolled.tasks.translation.settings import Ensemble, Rescoring, Translation

_VARIANTS = "results/{study}/variants"


class TranslationSections(LanguageSections):
    ensembles: dict[Name, Ensemble] = {}
    """Groups of translators that translate together, by averaging their probabilities."""
    rescoring: dict[Name, Rescoring] = {}
    """Rerankings of a translator's best candidates by other models, with weights tuned on dev."""


def _scored(at: Entry[TranslationSections]) -> dict[str, Any]:
    return name_and_settings(at) | {"metric": at.study.tasks[at.item.task].metric}


def _conflicts(study: TranslationSections) -> Iterator[Problem]:
    tasks = study.tasks_of("translation")
    varied = {name: study.varied(variant) for name, variant in study.variants.items()}
    models = {name: task for name, task in varied.items() if isinstance(task, Translation)}

    def members(where: Where, task: str, names: list[str]) -> Iterator[Problem]:
        yield from check_name((*where[:2], "task"), task, tasks)
        for name in names:
            yield from check_name(where, name, models)
            if name in models and models[name].refit:
                yield where, f"'{name}' is refitted on dev, where it would be scored. Drop `refit`."

    for name, ensemble in study.ensembles.items():
        yield from members(("ensembles", name, "of"), ensemble.task, ensemble.of)
        if {f"{name}-beam{beam}" for beam in ensemble.beams} & set(study.systems(ensemble.task)):
            yield ("ensembles", name), "a variant has the name of one of its rows. Rename one."
    for name, rescoring in study.rescoring.items():
        where, task = ("rescoring", name), rescoring.task
        yield from members((*where, "translators"), task, rescoring.translators)
        if isinstance(rescoring.lists, str):
            yield from members((*where, "lists"), task, [rescoring.lists])
        else:
            source = rescoring.lists.source
            yield from check_name((*where, "lists", "source"), source, study.sources)
        known = study.language_models
        yield from check_name((*where, "language_model"), rescoring.language_model, known)


FEATURE = Feature(
    name="translation",
    summary="What is done with trained translators.",
    sections=TranslationSections,
    conflicts=_conflicts,
    stages=[
        StageKind(
            name="run_ensemble",
            summary="Translate with several models that search together.",
            function="tasks.translation.rescoring:run_ensemble",
            version=3,
            corrected="intervals keep copies together, and numbers and placeholders are copied",
            section="ensembles",
            keys=("ensembles.{name}", "tasks.{item.task}"),
            inputs={
                "data_folder": "data/prepared/{study}/tasks/{item.task}",
                "model_folders": Some(_VARIANTS, lambda at: at.item.of),
            },
            output="results/{study}/ensembles/{name}",
            arguments=_scored,
            compute="device",
            tags=lambda at: at.tags(at.item.task),
        ),
        StageKind(
            name="rescore",
            summary="Rank n-best lists anew, with weights tuned on dev.",
            function="tasks.translation.rescoring:rescore",
            version=3,
            corrected="intervals keep copies together, and numbers and placeholders are copied",
            section="rescoring",
            keys=("rescoring.{name}", "tasks.{item.task}"),
            inputs={
                "data_folder": "data/prepared/{study}/tasks/{item.task}",
                "lister_folder": Some(
                    _VARIANTS, lambda at: at.item.lists if isinstance(at.item.lists, str) else None
                ),
                "lists_folder": Some(
                    "data/raw/{study}", lambda at: getattr(at.item.lists, "source", None)
                ),
                "language_folder": "results/{study}/language_models/trained/{item.language_model}",
                "model_folders": Some(_VARIANTS, lambda at: at.item.translators),
            },
            output="results/{study}/rescoring/{name}",
            arguments=_scored,
            compute="device",
            tags=lambda at: at.tags(at.item.task),
        ),
    ],
)
