"""Settings for language models, and for what is done with them once they are trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import Fraction, Name, Seed, Settings, Share
from unrolled.settings.training import Cell, Pretraining


class Modelled(Settings):
    corpus: Name
    """The text that the language model learns and is scored on, as a name under `corpora`."""
    vocabulary: Annotated[int, Field(ge=3)] = 50000
    """The most symbols that are told apart, counting the end mark and the unknown word."""
    min_count: PositiveInt = 2
    """Rarer training words are the unknown word, which is how its probability is learned."""
    fraction: Fraction = 1
    """Train on this share of the lines, from the start. The vocabulary is the whole text's."""


class KneserNeySettings(Modelled):
    kind: Literal["kneser_ney"]
    """The type of language model. See docs/language-models.md#models."""
    order: PositiveInt = 5
    """The length of the longest n-grams that are counted."""


class NeuralShape(Settings):
    hidden: PositiveInt = 200
    """Units in each layer."""
    layers: PositiveInt = 1
    """The number of hidden layers."""
    word_size: PositiveInt | None = None
    """The width of the word table. Left out, it is `hidden`."""
    output: Literal["sampled", "full", "class", "adaptive"] = "sampled"
    """How the softmax is trained. Perplexity is exact with each of them."""
    samples: PositiveInt = 512
    """For `sampled`: how many sampled words compete with a batch's targets."""
    classes: PositiveInt = 100
    """For `class`: how many classes the words are put in, by frequency."""
    cutoffs: list[PositiveInt] = [1000, 4000, 16000]
    """For `adaptive`: the frequency ranks at which a narrower cluster starts."""
    tied: bool = True
    """The word table is also the softmax's weights."""
    dropout: Share = 0.2
    """The dropout rate on the input of each layer and of the softmax."""
    embedding_dropout: Share = 0.0
    """The probability that a word is read as zeros throughout a training batch."""
    spelling: bool = False
    """Add the vectors of a word's character n-grams to its own, which helps rare words."""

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
    """How many of the preceding words it reads."""


class RecurrentModel(NeuralShape):
    cell: Cell = "lstm"
    """The recurrent cell of the language model. See docs/models.md#cells."""
    residual: bool = True
    """Each layer of the language model, after the first, adds its input to its output."""
    learned_start: bool = False
    """Learn the state before the start of the text. Otherwise it is zero."""
    variational: bool = False
    """`dropout` keeps one mask for all the steps of a batch."""
    weight_dropout: Share = 0.0
    """The dropout rate on the recurrent weights, with one mask for each batch."""


class StreamTraining(Pretraining):
    epochs: PositiveFloat = 4
    batch_tokens: PositiveInt = 1024
    learning_rate: PositiveFloat = 0.008
    betas: tuple[Share, Share] = (0.7, 0.999)  # a rare word's row needs a long memory
    weight_decay: NonNegativeFloat = 0.1
    steps: PositiveInt = 32
    """Backpropagation through time is cut after this many tokens. The state is carried on."""


class FeedForwardSettings(Modelled):
    kind: Literal["feed_forward"]
    """The type of language model. See docs/language-models.md#models."""
    model: FeedForwardModel = FeedForwardModel()
    """The shape of the language model's network."""
    training: StreamTraining = StreamTraining()
    """How the language model is trained."""
    seed: Seed = 1
    """The random seed of the language model's training."""


class RecurrentSettings(Modelled):
    kind: Literal["recurrent"]
    """The type of language model. See docs/language-models.md#models."""
    model: RecurrentModel = RecurrentModel()
    """The shape of the language model's network."""
    training: StreamTraining = StreamTraining()
    """How the language model is trained."""
    seed: Seed = 1
    """The random seed of the language model's training."""


NeuralSettings = FeedForwardSettings | RecurrentSettings
LanguageModelSettings = Annotated[KneserNeySettings | NeuralSettings, Field(discriminator="kind")]


class Dynamic(Settings):
    steps: PositiveInt = 20
    """How many words are scored, and then learned from, at a time."""
    learning_rates: Annotated[list[PositiveFloat], Field(min_length=1)] = [3e-5, 6e-5, 12e-5]
    """The learning rates to try. The one that does best on the start of dev is used."""
    decay: Share = 0.004
    """How far the weights fall back towards the trained ones at each update."""
    tuning_tokens: PositiveInt = 8000
    """How many tokens of dev the learning rates are compared on."""


class Adapted(Settings):
    model: Name
    """The model to adapt: a feed-forward or recurrent one under `language_models`."""
    cache: PositiveInt | None = None
    """How many recent words a neural cache holds. Its sharpness and weight are fitted on dev."""
    dynamic: Dynamic | None = None
    """Dynamic evaluation: learn from the text that has been scored. `{}` takes the defaults."""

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
    """Below 1 favours likely words more, and above 1 less. 0 always takes the likeliest."""
    top_k: PositiveInt | None = None
    """Draw from this many of the likeliest words."""
    top_p: Fraction = 1
    """Draw from the fewest words that hold this much probability (nucleus sampling)."""


class Samples(Settings):
    model: Name
    """The model that writes, as a name under `language_models`."""
    prompts: Annotated[list[str], Field(min_length=1)] = [""]
    """The beginnings that it continues. By default there is one, which is empty."""
    sampling: Annotated[list[Sampling], Field(min_length=1)] = [Sampling(top_p=0.9)]
    """Each prompt is continued in each of these ways."""
    length: PositiveInt = 40
    """How many words or characters to write after each prompt."""
    seed: Seed = 1
    """The random seed by which words are drawn."""
