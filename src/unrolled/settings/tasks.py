"""Settings for the supervised tasks."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from unrolled.settings.base import Fraction, Settings, Share
from unrolled.settings.data import LabelledData, ParallelData, TaggedData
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


class LabellerModel(Network):
    bidirectional: bool = True
    """Otherwise it reads from left to right only."""
    budget: PositiveInt | None = None
    """Replaces `hidden` by what brings the recurrent and output weights nearest to this many."""
    word_size: NonNegativeInt = 50
    """The width of the model's own word table, beside which a pretrained embedding is read."""
    min_count: PositiveInt = 1
    """Rarer training words are unknown to that table."""
    word_dropout: Share = 0.1
    """The chance that a word is looked up as unknown in that table."""
    characters: TaggerCharacters | None = TaggerCharacters()
    """`null` leaves out the character encoder."""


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


class Decoding(Settings):
    beam: PositiveInt = 5
    """For the final scores. Dev is decoded greedily during training."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores its log-probability over its length to this power."""


Part = Literal["model", "training", "decoding"]
Change = dict[Part, dict[str, Any]]


class Task(Settings):
    fractions: Annotated[list[Fraction], Field(min_length=1)] = [1]
    """Train once on each of these shares of the labels. Several give a label-efficiency curve."""
    sweep: dict[Part, dict[str, Annotated[list[Any], Field(min_length=1)]]] = {}
    """Lists of values for settings. Every run tries each combination, and keeps the best on dev."""
    refit: bool = False
    """Train again on train plus dev, for the epochs that were best on dev, before scoring test."""

    def trials(self) -> list[Change]:
        keys = [(part, key) for part, lists in self.sweep.items() for key in lists]
        changes: list[Change] = []
        for values in product(*(self.sweep[part][key] for part, key in keys)):
            changes.append({})
            for (part, key), value in zip(keys, values, strict=True):
                changes[-1].setdefault(part, {})[key] = value
        return changes

    def changed(self, change: dict[Any, Any]) -> Self:
        """Settings merge key by key. A sweep, a list or a table of filters is replaced whole."""
        old = self.model_dump(exclude_unset=True, exclude={"sweep"} & set(change))
        return self.model_validate(_merged(old, change))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict) and all(isinstance(k, str) for k in new):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


class Labelling(Task):
    kind: Literal["labelling"]
    data: LabelledData
    metric: Literal["accuracy"] = "accuracy"
    model: LabellerModel = LabellerModel()
    training: Training = Training()


class Tagging(Task):
    kind: Literal["tagging"]
    data: TaggedData
    metric: Literal["f1", "proportional_f1", "binary_f1"] = "f1"
    """Chooses the best weights and leads the table. Either overlap score brings all three."""
    model: TaggerModel = TaggerModel()
    training: Training = Training()


class Translation(Task):
    kind: Literal["translation"]
    data: ParallelData
    metric: Literal["bleu", "chrf"] = "bleu"
    """Chooses the best weights and leads the table."""
    model: TranslatorModel = TranslatorModel()
    training: Training = Training()
    decoding: Decoding = Decoding()


TaskSettings = Annotated[Tagging | Labelling | Translation, Field(discriminator="kind")]
