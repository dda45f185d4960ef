"""Settings for the supervised tasks."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from unrolled.settings.base import Settings, Share
from unrolled.settings.data import ParallelData, TaggedData
from unrolled.settings.embeddings import Characters, Filters
from unrolled.settings.training import Cell, Training


class Network(Settings):
    cell: Cell = "lstm"
    hidden: PositiveInt = 128
    """Units in each direction."""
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


class TaggerModel(Network):
    word_size: PositiveInt = 50
    """The width of the tagger's own word table, beside which a pretrained embedding is read."""
    min_count: PositiveInt = 1
    """Rarer training words are unknown to that table."""
    word_dropout: Share = 0.1
    """The chance that a word is looked up as unknown in that table."""
    characters: TaggerCharacters | None = TaggerCharacters()
    """`null` leaves out the character encoder."""
    output: Literal["crf", "softmax"] = "crf"
    scheme: Literal["bioes", "bio"] = "bioes"
    """The tags that the model predicts, whatever the files use."""
    outside_weight: PositiveFloat = 1.0
    """With `softmax`, the weight of the O tag in the loss. Below 1 it favours recall."""

    @model_validator(mode="after")
    def _weight_needs_softmax(self) -> Self:
        if self.output == "crf" and self.outside_weight != 1:
            raise ValueError("outside_weight has no effect on a CRF. Set `output: softmax`.")
        return self


class TranslatorModel(Network):
    piece_size: PositiveInt = 128
    """The width of the subword tables."""
    label_smoothing: Share = 0.1


class Decoding(Settings):
    beam: PositiveInt = 5
    """For the final scores. Dev is decoded greedily during training."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores its log-probability over its length to this power."""


class Tagging(Settings):
    kind: Literal["tagging"]
    data: TaggedData
    metric: Literal["f1", "proportional_f1", "binary_f1"] = "f1"
    """Chooses the best weights and leads the table. Either overlap score brings all three."""
    model: TaggerModel = TaggerModel()
    training: Training = Training()


class Translation(Settings):
    kind: Literal["translation"]
    data: ParallelData
    metric: Literal["bleu", "chrf"] = "bleu"
    """Chooses the best weights and leads the table."""
    model: TranslatorModel = TranslatorModel()
    training: Training = Training()
    decoding: Decoding = Decoding()


TaskSettings = Annotated[Tagging | Translation, Field(discriminator="kind")]
