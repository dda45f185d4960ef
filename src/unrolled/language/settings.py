"""Settings for language models, and for what is done with them once they are trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import Fraction, Name, Seed, Settings, Share
from unrolled.settings.training import Cell, Pretraining


class Modelled(Settings):
    corpus: Name
    """A name under `corpora`."""
    vocabulary: Annotated[int, Field(ge=3)] = 50000
    """The most symbols that are told apart, counting the end mark and the unknown word."""
    min_count: PositiveInt = 2
    """Rarer training words are the unknown word, which is how its probability is learned."""
    fraction: Fraction = 1
    """Train on this share of the lines, from the start. The vocabulary is the whole text's."""


class KneserNeySettings(Modelled):
    kind: Literal["kneser_ney"]
    order: PositiveInt = 5


class NeuralShape(Settings):
    hidden: PositiveInt = 200
    """Units in each layer."""
    layers: PositiveInt = 1
    word_size: PositiveInt | None = None
    """The width of the word table. Left out, it is `hidden`."""
    output: Literal["sampled", "full", "class", "adaptive"] = "sampled"
    """How the softmax is trained. Perplexity is exact with each of them."""
    samples: PositiveInt = 512
    """For `sampled`: words that compete with a batch's own targets."""
    classes: PositiveInt = 100
    """For `class`: how many classes the words are put in, by frequency."""
    cutoffs: list[PositiveInt] = [1000, 4000, 16000]
    """For `adaptive`: the frequency ranks at which a narrower cluster starts."""
    tied: bool = True
    """The softmax's rows are the word table."""
    dropout: Share = 0.2
    """On the input of each layer and of the softmax."""
    embedding_dropout: Share = 0.0
    """The chance that a word is blanked wherever it is read in a batch."""
    spelling: bool = False
    """While it trains, words share part of their vectors with those that are spelt alike."""

    @model_validator(mode="after")
    def _fits_output(self) -> Self:
        if self.spelling and not (self.tied and self.output in ("sampled", "full")):
            raise ValueError("`spelling` needs `tied: true`, and `output: sampled` or `full`.")
        if self.output == "adaptive" and self.tied:
            raise ValueError("an adaptive softmax has no word table to share. Set `tied: false`.")
        if self.cutoffs != sorted(set(self.cutoffs)):
            raise ValueError("`cutoffs` must rise. Put them in order, each once.")
        return self


class FeedForwardModel(NeuralShape):
    window: PositiveInt = 4
    """Words of context."""


class RecurrentModel(NeuralShape):
    cell: Cell = "lstm"
    residual: bool = True
    """Each layer after the first adds its input to its output."""
    learned_start: bool = False
    """Learn the state before the first word. Otherwise it is zero."""
    variational: bool = False
    """`dropout` keeps one mask for all the steps of a batch."""
    weight_dropout: Share = 0.0
    """On the recurrent weights, with one mask for a batch."""


class StreamTraining(Pretraining):
    epochs: PositiveFloat = 4
    batch_tokens: PositiveInt = 1024
    learning_rate: PositiveFloat = 0.008
    betas: tuple[Share, Share] = (0.7, 0.999)  # a rare word's row needs a long memory
    weight_decay: NonNegativeFloat = 0.1
    steps: PositiveInt = 32
    """Where backpropagation through time is cut. The state itself is carried on."""


class FeedForwardSettings(Modelled):
    kind: Literal["feed_forward"]
    model: FeedForwardModel = FeedForwardModel()
    training: StreamTraining = StreamTraining()
    seed: Seed = 1


class RecurrentSettings(Modelled):
    kind: Literal["recurrent"]
    model: RecurrentModel = RecurrentModel()
    training: StreamTraining = StreamTraining()
    seed: Seed = 1


NeuralSettings = FeedForwardSettings | RecurrentSettings
LanguageModelSettings = Annotated[KneserNeySettings | NeuralSettings, Field(discriminator="kind")]


class Dynamic(Settings):
    steps: PositiveInt = 20
    """Words that are scored, and then learned from, at a time."""
    learning_rates: Annotated[list[PositiveFloat], Field(min_length=1)] = [
        0.00003,
        0.00006,
        0.00012,
    ]
    """The best on the start of dev is used."""
    decay: Share = 0.004
    """How far the weights fall back towards the trained ones at each update."""
    tuning_tokens: PositiveInt = 8000
    """How much of dev the rates are compared on."""


class Adapted(Settings):
    model: Name
    """A neural model under `language_models`."""
    cache: PositiveInt | None = None
    """How many recent words a neural cache holds. Its sharpness and weight are fitted on dev."""
    dynamic: Dynamic | None = None
    """Go on learning from the text that has been scored. `{}` takes the defaults."""

    @model_validator(mode="after")
    def _adapts(self) -> Self:
        if not self.cache and not self.dynamic:
            raise ValueError("adapts in no way. Add `cache: 2000`, `dynamic: {}` or both.")
        return self


class Mixture(Settings):
    models: Annotated[list[Name], Field(min_length=1)]
    """Names under `language_models` or `adapted`, with one corpus and vocabulary."""
    each: list[Name] = []
    """Mix `models` with each of these in turn. A row is then named like `lstm+kn5`."""


class Sampling(Settings):
    temperature: NonNegativeFloat = 1.0
    """0 is greedy."""
    top_k: PositiveInt | None = None
    """Draw from this many of the likeliest words."""
    top_p: Fraction = 1
    """Draw from the fewest words that hold this much probability (nucleus sampling)."""


class Samples(Settings):
    model: Name
    """A name under `language_models`."""
    prompts: Annotated[list[str], Field(min_length=1)] = [""]
    sampling: Annotated[list[Sampling], Field(min_length=1)] = [Sampling(top_p=0.9)]
    """Each prompt is continued in each of these ways."""
    length: PositiveInt = 40
    """Words or characters to write."""
    seed: Seed = 1
