"""Settings that several kinds of network share."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from unrolled.settings.base import AUTO, IntOrAuto, Settings, Share
from unrolled.settings.training import Cell

Filters = Annotated[dict[Annotated[int, Field(ge=1, le=8)], PositiveInt], Field(min_length=1)]


class Characters(Settings):
    size: PositiveInt = 16
    """The width of a byte's embedding."""
    filters: Filters = {2: 32, 3: 64, 4: 64, 5: 32}
    """For each width in bytes, the number of convolution filters of that width."""
    highways: NonNegativeInt = 1
    """The number of highway layers after the convolutions."""
    max_bytes: Annotated[int, Field(ge=6)] = 16
    """Only this many bytes of a word are read."""
    activation: Literal["relu", "tanh"] = "relu"
    """The function that is applied to each filter's maximum over the word."""


class Network(Settings):
    # These shape no weight, so a task that starts from a saved model may set them anew.
    shapeless: ClassVar[set[str]] = {
        "dropout",
        "word_dropout",
        "unfreeze",
        "min_count",
        "label_smoothing",
        "document_votes",
    }

    cell: Cell = "lstm"
    """The recurrent cell of the task's network. See docs/models.md#cells."""
    hidden: IntOrAuto = 128
    """Units in each direction. `auto` follows the number of labelled words."""
    layers: PositiveInt = 1
    """The number of recurrent layers in the task's network."""
    residual: bool = True
    """A residual connection: each layer after the first adds its input to its output."""
    learned_start: bool = False
    """Learn the state before the first word. Otherwise it is zero."""
    dropout: Share = 0.3
    """The dropout rate on the inputs of the recurrent layers and of the output layer."""
    unfreeze: bool = False
    """Train the pretrained embedding too. The biLM's scalar mix is always learned."""


class TaggerCharacters(Characters):
    filters: Filters = {2: 16, 3: 32, 4: 16}
    highways: NonNegativeInt = 0


class WordNetworkModel(Network):
    word_size: NonNegativeInt = 50
    """The width of the word table that the task learns, beside any pretrained embedding."""
    min_count: PositiveInt = 1
    """A word that occurs less often in training is unknown to the task's word table."""
    word_dropout: Share = 0.1
    """The probability that, in training, a word is looked up as unknown in the task's table."""
    characters: TaggerCharacters | None = TaggerCharacters()
    """The CNN that reads each word's spelling. `null` leaves it out."""
    projection: PositiveInt | None = None
    """Project each word's inputs to this width first, which makes a wide embedding cheaper."""


class LabellerModel(WordNetworkModel):
    bidirectional: bool = True
    """Read the text in both directions. With `false`, it is read from left to right only."""
    budget: PositiveInt | None = None
    """A number of recurrent and output weights. `hidden` is then set to come nearest to it."""
    heads: IntOrAuto = AUTO
    """Copies of the layers above the inputs, which are averaged. `auto` is 4 on a transformer."""
    shortcut: bool = False
    """Also score the tags straight from each word's inputs. This suits a transformer's vectors."""
