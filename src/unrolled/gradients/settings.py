"""Settings for the gradient study."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.training import Cell

Distances = Annotated[list[PositiveInt], Field(min_length=1)]


class Jacobians(Settings):
    models: Annotated[list[Name], Field(min_length=1)]
    """Recurrent models under `language_models`. Each is measured untrained and trained."""
    distances: Distances = [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50]
    places: PositiveInt = 5
    """How many places in the dev text are measured."""


class Recall(Settings):
    cell: Cell
    hidden: PositiveInt = 32
    layers: PositiveInt = 1
    open_gates: bool = True
    """Start the forget or update gates so that their memory spans are spread up to the distance."""
    distances: Distances = [5, 10, 20, 50, 100]
    """A new model is trained for each."""
    updates: PositiveInt = 600
    """Training steps, of 32 sequences each."""
    learning_rate: PositiveFloat = 0.01
    seed: Seed = 1
    repeats: PositiveInt = 3
    """Runs at each distance, with seeds counting up from `seed`."""
