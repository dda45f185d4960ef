"""Settings that shape the report and nothing else. Changing them retrains no model."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat

from unrolled.settings.base import Name, Settings


class Comparison(Settings):
    title: str
    """The heading of the table."""
    systems: Annotated[list[str], Field(min_length=1)]
    """Language models, adapted models and mixtures, in the order of the rows."""
    mixed_with: Name | None = None
    """A model that mixtures share. It adds a column for the mixtures called `SYSTEM+MODEL`."""
    published: dict[str, PositiveFloat] = {}
    """Test perplexities from elsewhere, by system. They get columns of their own."""
    source: str = ""
    """Where the published perplexities are from. It is required with `published`."""
    figure: bool = False
    """Draw the systems' train and dev curves, and their gradient norms."""
    notes: list[str] = []
    """Sentences to print under the table."""


class Neighbours(Settings):
    embedding: Name
    """The word vectors to search, as a name under `word2vec`."""
    words: list[str] = []
    """The words to list, each with its nearest words."""
    pairs: list[list[tuple[str, str]]] = []
    """Each list of word pairs is drawn on its first two principal components."""


class Published(Settings):
    baseline: float
    """The published score without pretraining."""
    pretrained: float
    """The published score with pretraining."""
    differs: str = ""
    """How the publication's data or scoring differs from this study's."""


class Overview(Settings):
    tasks: Annotated[list[Name], Field(min_length=1)]
    """The tasks to show. Each gets a row, with a column for `random` and for each embedding."""
    published: dict[Name, Published] = {}
    """Scores from elsewhere, by task. They get a table of their own."""
    source: str = ""
    """Where the published scores are from. It is required with `published`."""


class Report(Settings):
    notes: list[str] = []
    """Sentences to print above the tables."""
    examples: NonNegativeInt = 6
    """Test errors to quote for a task, with half as many right answers. 0 quotes no text at all."""
    overview: Overview | None = None
    """One table of several tasks, above the others."""
    baselines: dict[Name, Name] = {}
    """By task: the system that gains are measured from. Left out, `random` or else a baseline."""
    ladders: dict[Name, dict[Name, Name]] = {}
    """By translation task: each system, mapped to the one that its gain is measured from."""
    lengths: dict[Name, Annotated[list[Name], Field(min_length=1)]] = {}
    """By translation task: the systems whose score is drawn against the length of the source."""
    tables: dict[Name, Comparison] = {}
    """Tables of language models. Models that no table lists get one table for each corpus."""
    neighbours: Neighbours | None = None
    """Show some words' nearest neighbours in a set of word vectors."""
