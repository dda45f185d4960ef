"""Settings that several kinds of network share."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from unrolled.settings.base import IntOrAuto, Settings, Share
from unrolled.settings.training import Cell

Filters = Annotated[dict[Annotated[int, Field(ge=1, le=8)], PositiveInt], Field(min_length=1)]


class Characters(Settings):
    size: PositiveInt = 16
    """The width of a byte's embedding."""
    filters: Filters = {2: 32, 3: 64, 4: 64, 5: 32}
    """How many filters there are of each width."""
    highways: NonNegativeInt = 1
    """Highway layers."""
    max_bytes: Annotated[int, Field(ge=6)] = 16
    """Only this many bytes of a word are read."""
    activation: Literal["relu", "tanh"] = "relu"
    """After the maximum over positions."""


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
    hidden: IntOrAuto = 128
    """Units in each direction. `auto` follows the number of labelled words."""
    layers: PositiveInt = 1
    residual: bool = True
    """Each layer after the first adds its input to its output."""
    learned_start: bool = False
    """Learn the state before the first word. Otherwise it is zero."""
    dropout: Share = 0.3
    unfreeze: bool = False
    """Train the pretrained embedding too. The biLM's scalar mix is always learned."""


class TaggerCharacters(Characters):
    filters: Filters = {2: 16, 3: 32, 4: 16}
    highways: NonNegativeInt = 0


class WordNetworkModel(Network):
    word_size: NonNegativeInt = 50
    """The width of the model's own word table, beside which a pretrained embedding is read."""
    min_count: PositiveInt = 1
    """Rarer training words are unknown to that table."""
    word_dropout: Share = 0.1
    """The chance that a word is looked up as unknown in that table."""
    characters: TaggerCharacters | None = TaggerCharacters()
    """`null` leaves out the character encoder."""
    projection: PositiveInt | None = None
    """Bring a word's inputs to this width first, which makes a wide embedding cheaper."""


class LabellerModel(WordNetworkModel):
    bidirectional: bool = True
    """Otherwise it reads from left to right only."""
    budget: PositiveInt | None = None
    """Replaces `hidden` by what brings the recurrent and output weights nearest to this many."""
    shortcut: bool = False
    """Score the tags from each word's inputs too, which suits a transformer's vectors."""
