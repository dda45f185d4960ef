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
