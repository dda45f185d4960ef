"""Settings for looking inside embeddings and translators."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.training import Training


class ProbeTraining(Training):
    epochs: PositiveFloat = 4


class LabelProbe(Settings):
    embedding: Name
    task: Name
    """A `labelling` task, whose data is used."""
    training: ProbeTraining = ProbeTraining()
    seed: Seed = 1


class SenseProbe(Settings):
    embedding: Name
    train: Name
    """A source of SemCor's tag files."""
    test: Name
    """A source with `PART.data.xml` and `PART.gold.key.txt`."""
    part: Name = "ALL"


class Contexts(Settings):
    embedding: Name
    """A biLM."""
    beside: Name
    """Word vectors, whose nearest words are shown too."""
    corpus: Name
    """Its training sentences are searched, and the report quotes them."""
    queries: Annotated[dict[str, list[str]], Field(min_length=1)]
    """For each word, sentences that hold it."""
    count: PositiveInt = 3
    """Contexts to show for each sentence."""
    search: PositiveInt = 2000
    """The most sentences to search for each word."""


class TranslatorProbe(Settings):
    variants: list[Name] = []
    """Each translates `sentences`, for a page of samples."""
    sentences: list[str] = []
    attention: Name | None = None
    """A variant with attention, which is drawn for the first four `sentences`."""
    encoder: Name | None = None
    """A variant whose summaries of `groups` are drawn on their first two principal components."""
    groups: list[
        Annotated[list[Annotated[list[str], Field(min_length=1)]], Field(min_length=2)]
    ] = []
    """For each panel, lists of sentences. Those of one list mean the same, and share a colour."""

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
    """A linear classifier on each layer."""
    senses: dict[Name, SenseProbe] = {}
    """The nearest sense centroid in each layer."""
    contexts: dict[Name, Contexts] = {}
    """A word's nearest uses in other sentences."""
    translators: dict[Name, TranslatorProbe] = {}
    """Sample translations, attention maps and encoder states, for sentences of your own."""
