"""The settings and the stages of the gradient study."""

from collections.abc import Iterator
from typing import Annotated, TypedDict

from pydantic import Field, PositiveFloat, PositiveInt

from unrolled.declaration import Feature, Some, StageKind, name_and_settings
from unrolled.language.stages import CORPORA, TRAINED, LanguageSections
from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.training import Cell

Distances = Annotated[list[PositiveInt], Field(min_length=1)]


class Jacobians(Settings):
    models: Annotated[list[Name], Field(min_length=1)]
    """Recurrent models under `language_models`. Each is measured untrained and trained."""
    distances: Distances = [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50]
    """The numbers of tokens between the two states at which the Jacobian's norm is measured."""
    places: PositiveInt = 5
    """How many places in the dev text are measured."""


class Recall(Settings):
    cell: Cell
    """The recurrent cell whose memory is tested. See docs/models.md#cells."""
    hidden: PositiveInt = 32
    """Units in each layer of the network that is tested."""
    layers: PositiveInt = 1
    """The number of recurrent layers in the network that is tested."""
    open_gates: bool = True
    """Start the gates' biases so that units remember for between one step and the distance."""
    distances: Distances = [5, 10, 20, 50, 100]
    """The numbers of steps over which the symbol must be kept. A new model is trained for each."""
    updates: PositiveInt = 600
    """Training steps, of 32 sequences each."""
    learning_rate: PositiveFloat = 0.01
    """The peak learning rate of each model."""
    seed: Seed = 1
    """The random seed of the first run at each distance."""
    repeats: PositiveInt = 3
    """Runs at each distance, with seeds counting up from `seed`."""


class NormSeries(TypedDict):
    """One model's in ``jacobians.json``. Each list has a norm for each distance."""

    system: str
    weights: str  # "untrained" or "trained"
    median: list[float]
    largest: list[float]
    bound: list[float] | None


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
                "model_folders": Some(TRAINED, lambda at: at.item.models),
                "text_folders": Some(
                    CORPORA, lambda at: list(map(at.study.corpus_of, at.item.models))
                ),
            },
            output="results/{study}/jacobians/{name}",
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
