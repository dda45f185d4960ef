"""The stages of the gradient study."""

from collections.abc import Iterator

from unrolled.declaration import Feature, Some, StageKind, name_and_settings
from unrolled.gradients.settings import Jacobians, Recall
from unrolled.language.stages import LanguageSections
from unrolled.settings.base import Name
from unrolled.settings.loading import Problem, check_name


class GradientSections(LanguageSections):
    jacobians: dict[Name, Jacobians] = {}
    """Measurements of how a language model's gradients vanish or explode over distance."""
    recall: dict[Name, Recall] = {}
    """Tests of how long a recurrent cell can remember a symbol, on made-up sequences."""


def _references(study: GradientSections) -> Iterator[Problem]:
    recurrent = [name for name, model in study.language_models.items() if model.kind == "recurrent"]
    for name, jacobians in study.jacobians.items():
        for member in jacobians.models:
            yield from check_name(("jacobians", name, "models"), member, recurrent)
    if study.recall and "recall" in study.tasks:
        yield ("tasks", "recall"), "the `recall` section has this name in the tables. Rename it."


FEATURE = Feature(
    name="gradients",
    summary="The gradient study.",
    sections=GradientSections,
    references=_references,
    stages=[
        StageKind(
            name="measure_jacobians",
            summary="Measure how far back a language model's gradient reaches.",
            function="gradients.jacobians:measure_jacobians",
            section="jacobians",
            inputs={
                "model_folders": Some(
                    "results/{study}/language_models/trained", lambda at: at.item.models
                ),
                "text_folders": Some(
                    "data/prepared/{study}/corpora",
                    lambda at: [at.study.corpus_of(model) for model in at.item.models],
                ),
            },
            output="results/{study}/jacobians/{name}",
            report="reporting.gradients:jacobians",
        ),
        StageKind(
            name="train_recall",
            summary="Train a cell to recall a symbol over growing distances.",
            function="gradients.recall:train_recall",
            section="recall",
            output="results/{study}/recall/{name}",
            arguments=name_and_settings,
            compute="device",
            tags=lambda at: at.tags("recall", seed=at.item.seed),
        ),
    ],
)
