"""Settings for looking inside an embedding's layers."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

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


class Probes(Settings):
    labels: dict[Name, LabelProbe] = {}
    """A linear classifier on each layer."""
    senses: dict[Name, SenseProbe] = {}
    """The nearest sense centroid in each layer."""
    contexts: dict[Name, Contexts] = {}
    """A word's nearest uses in other sentences."""
