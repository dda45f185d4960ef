"""Settings for the tasks' networks."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import Fraction, Settings, Share
from unrolled.settings.embeddings import Characters, Filters
from unrolled.settings.training import Cell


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


class TaggerModel(LabellerModel):
    output: Literal["crf", "softmax"] = "crf"
    scheme: Literal["bioes", "bio"] = "bioes"
    """The tags that the model predicts, whatever the files use."""
    outside_weight: PositiveFloat = 1.0
    """With `softmax`, the weight of the O tag in the loss. Below 1 it favours recall."""
    document_votes: NonNegativeFloat = 0
    """When predicting, how far a word follows the types that it has elsewhere in its document."""

    @model_validator(mode="after")
    def _weight_needs_softmax(self) -> Self:
        if self.output == "crf" and self.outside_weight != 1:
            raise ValueError("outside_weight has no effect on a CRF. Set `output: softmax`.")
        return self


class TranslatorModel(Network):
    piece_size: PositiveInt = 128
    """The width of the subword tables."""
    shared: bool = False
    """One network reads the source and then writes. It needs `bidirectional: false`."""
    previous_word: bool = True
    """The decoder reads the piece that it wrote last."""
    summary: bool = False
    """The decoder and the output layer read the encoder's summary at every step."""
    bidirectional: bool = True
    """Otherwise the encoder reads one way, and the decoder starts in its final state."""
    reverse: bool = False
    """The encoder reads the source from its last piece to its first."""
    attention: Literal["multiplicative", "additive", "none"] = "multiplicative"
    input_feeding: bool = False
    """The decoder reads what attention gave at the step before. It trains about half as fast."""
    word_dropout: Share = 0
    """The chance that a piece of the source, or one that was written, is read as zeros."""
    tied: bool = True
    """The target's table is also the output layer."""
    label_smoothing: Share = 0.1
    """The share of each target's probability that is spread over all pieces."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.shared and self.bidirectional:
            raise ValueError("a shared network reads one way. Set `bidirectional: false`.")
        if self.input_feeding and self.attention == "none":
            raise ValueError("input_feeding has nothing to feed. Choose a kind of `attention`.")
        return self


class RoleModel(TaggerModel):
    layers: PositiveInt = 4
    dropout: Share = 0.1
    projection: PositiveInt | None = 128
    output: Literal["crf", "softmax"] = "softmax"
    scheme: Literal["bioes", "bio"] = "bio"


class ClassifierModel(WordNetworkModel):
    bidirectional: bool = True
    """Otherwise it reads from left to right only."""
    pooling: Literal["last", "max", "attention"] = "max"
    """How the outputs become one vector. `last` takes the end of each direction."""
    phrase_weight: NonNegativeFloat = 1.0
    """Where training trees label their phrases: the weight of those, all told, against 1."""


class EntailmentModel(WordNetworkModel):
    projection: PositiveInt | None = 128


class ReaderModel(WordNetworkModel):
    hidden: PositiveInt = 64
    projection: PositiveInt | None = 128
    max_answer: PositiveInt = 15
    """The most words in a predicted answer."""


class CoreferenceModel(WordNetworkModel):
    max_width: PositiveInt = 25
    """The most words in a predicted mention."""
    keep: Fraction = 0.3
    """Pruning leaves at most this many spans for each word."""
    antecedents: PositiveInt = 150
    """A mention can link to this many of those just before it."""
    window: PositiveInt = 2500
    """The most words encoded at a time. Training never links across windows; prediction does."""
