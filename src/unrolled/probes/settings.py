"""Settings for looking inside embeddings and translators."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.training import Training


class ProbeTraining(Training):
    epochs: PositiveFloat = 4


class LabelProbe(Settings):
    embedding: Name
    """The embedding whose layers the classifiers read."""
    task: Name
    """The task whose words and labels are used. It must be of the kind `labelling`."""
    training: ProbeTraining = ProbeTraining()
    """How each layer's classifier is trained."""
    seed: Seed = 1
    """The random seed of the classifiers' training."""


class SenseProbe(Settings):
    embedding: Name
    """The embedding in whose layers the senses are compared."""
    train: Name
    """The source that holds SemCor's tag files, as a name under `datasets` or `files`."""
    test: Name
    """The source that holds the test files `PART.data.xml` and `PART.gold.key.txt`."""
    part: Name = "ALL"
    """Which test set to score: the `PART` in those files' names."""


class Contexts(Settings):
    embedding: Name
    """The biLM whose top layer is compared."""
    beside: Name
    """Word vectors, whose nearest words are shown for comparison."""
    corpus: Name
    """The corpus whose training sentences are searched. The report quotes them."""
    queries: Annotated[dict[str, list[str]], Field(min_length=1)]
    """For each word to look up, your sentences that hold it."""
    count: PositiveInt = 3
    """How many nearest uses to show for each of your sentences."""
    search: PositiveInt = 2000
    """The most sentences to search for each word."""


class TranslatorProbe(Settings):
    variants: list[Name] = []
    """Translators, as names under `variants`. Each translates `sentences` for the report."""
    sentences: list[str] = []
    """Your own sentences in the source language."""
    attention: Name | None = None
    """A variant whose attention is drawn for the first four `sentences`."""
    encoder: Name | None = None
    """A variant whose encoder's vectors for the sentences of `groups` are drawn by PCA."""
    groups: list[
        Annotated[list[Annotated[list[str], Field(min_length=1)]], Field(min_length=2)]
    ] = []
    """For each panel of that figure, lists of sentences that mean the same, a colour to a list."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if bool(self.variants or self.attention) != bool(self.sentences):
            raise ValueError("`sentences` go with `variants` or `attention`. Give both or neither.")
        if bool(self.encoder) != bool(self.groups):
            raise ValueError("`groups` go with `encoder`. Give both or neither.")
        if not self.named():
            raise ValueError("has nothing to show. Give `variants`, `attention` or `encoder`.")
        return self

    def named(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.variants, self.attention, self.encoder])))


class Probes(Settings):
    labels: dict[Name, LabelProbe] = {}
    """Train a linear classifier of word labels, such as parts of speech, on each layer."""
    senses: dict[Name, SenseProbe] = {}
    """Tell word senses apart in each layer, by the nearest mean vector of a sense."""
    contexts: dict[Name, Contexts] = {}
    """Show the uses of a word in a corpus that are nearest to its use in your sentences."""
    translators: dict[Name, TranslatorProbe] = {}
    """Sample translations, attention maps and encoder states, for sentences of your own."""
