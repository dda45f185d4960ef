"""Settings for pretraining."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from unrolled.settings.base import Fraction, Name, Seed, Settings, Share
from unrolled.settings.training import Cell, Pretraining

Filters = Annotated[dict[Annotated[int, Field(ge=1, le=8)], PositiveInt], Field(min_length=1)]


class Word2VecSettings(Settings):
    corpus: Name
    """A name under `corpora`."""
    fraction: Fraction = 1
    """Train on this share of the sentences, taken evenly from the whole corpus."""
    algorithm: Literal["skipgram", "cbow"] = "skipgram"
    size: PositiveInt = 100
    """Dimensions."""
    window: PositiveInt = 5
    """Neighbours on each side."""
    negative: PositiveInt = 5
    """Negative samples for each prediction."""
    subsample: NonNegativeFloat = 0.001
    """Words commoner than this are skipped at random."""
    min_count: PositiveInt = 3
    """Rarer words get no vector."""
    lowercase: bool = True
    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 0.05
    """The starting rate, which falls in a straight line."""
    seed: Seed = 1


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


class Projection(Settings):
    size: PositiveInt
    """The width that each layer's `hidden` cells are projected to, and of the token layer."""
    cell_clip: PositiveFloat | None = 3
    """The memory is kept between minus and plus this."""
    clip: PositiveFloat | None = 3
    """Likewise, the projected state."""
    skip_connections: bool = True
    """Each layer after the first adds its input to its output."""


class BiLMModel(Settings):
    characters: Characters = Characters()
    cell: Cell = "lstm"
    hidden: PositiveInt = 128
    """Units in each direction, and the width of the token layer."""
    layers: PositiveInt = 2
    learned_start: bool = False
    """Learn the state before a sentence. Otherwise it is zero."""
    dropout: Share = 0.0
    vocabulary: Annotated[int, Field(ge=3)] = 10000
    """Words that the softmax tells apart. The input reads any word by its spelling."""
    tied_words: bool = False
    """Add a word's row of the softmax to what its spelling gives. It helps on little text."""
    samples: PositiveInt | None = 256
    """Sampled words that compete with a batch's own targets in training. `null` is all words."""
    projection: Projection | None = None
    """Setting it gives ELMo's exact architecture, which can be exported but trains more slowly."""

    @property
    def width(self) -> int:
        """Of one direction's outputs."""
        return self.projection.size if self.projection else self.hidden

    @model_validator(mode="after")
    def _published_means_published(self) -> Self:
        if self.projection and (self.cell != "lstm" or self.tied_words or self.learned_start):
            raise ValueError(
                "`projection` is ELMo's exact architecture. Remove `cell`, `tied_words` and "
                "`learned_start`."
            )
        return self


class BiLMTraining(Pretraining):
    epochs: PositiveFloat = 1
    batch_tokens: PositiveInt = 1024
    evaluations_per_epoch: PositiveFloat = 5
    max_length: PositiveInt = 100
    """Longer sentences are trained on in pieces."""
    dev_sentences: PositiveInt | None = None
    """During training, score only this many, spread evenly over dev. Final scores use all."""


class BiLMSettings(Settings):
    corpus: Name
    """A name under `corpora`."""
    model: BiLMModel = BiLMModel()
    training: BiLMTraining = BiLMTraining()
    seed: Seed = 1


class Pretrained(Settings):
    path: Path = Field(alias="from")
    """An embedding, ELMo's files, a file of vectors, or a task's model to train further."""
    limit: PositiveInt | None = None
    """For a text file: read only its first words, which are the commonest."""
    zero_state: bool = False
    """For ELMo's files: start each sentence from zero, with no warm-up."""


class ContinuedTraining(BiLMTraining):
    learning_rate: PositiveFloat = 0.001
    evaluations_per_epoch: PositiveFloat = 2


class Continued(Settings):
    bilm: Name
    """A name under `bilm` or `pretrained`."""
    task: Name
    """Its training sentences are the text. Their labels are not read."""
    training: ContinuedTraining = ContinuedTraining()
    seed: Seed = 1


class Stacked(Settings):
    of: tuple[Name, Name]
    """Two embeddings to read side by side. For a third, name an earlier stack."""
