"""Settings that shape the report and nothing else. Changing them retrains no model."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat

from unrolled.settings.base import Name, Settings


class Comparison(Settings):
    title: str
    systems: Annotated[list[str], Field(min_length=1)]
    """Language models, adapted models and mixtures, in the order of the rows."""
    mixed_with: Name | None = None
    """Adds a column for the mixtures called `SYSTEM+THIS`."""
    published: dict[str, PositiveFloat] = {}
    """Test perplexities from elsewhere, by system. They get columns of their own."""
    source: str = ""
    """Where the published figures are from."""
    figure: bool = False
    """Draw the systems' train and dev curves, and their gradient norms."""
    notes: list[str] = []
    """Sentences to print under the table."""


class Neighbours(Settings):
    embedding: Name
    """A name under `word2vec`."""
    words: list[str] = []
    """Each is listed with its nearest words."""
    pairs: list[list[tuple[str, str]]] = []
    """Each list of word pairs is drawn on its first two principal components."""


class Published(Settings):
    baseline: float
    pretrained: float
    differs: str = ""
    """How its data or scoring differs from ours."""


class Overview(Settings):
    tasks: Annotated[list[Name], Field(min_length=1)]
    """Each gets a row, with a column for `random` and for each embedding."""
    published: dict[Name, Published] = {}
    """Scores from elsewhere, by task. They get a table of their own."""
    source: str = ""
    """Where the published figures are from."""


class Report(Settings):
    notes: list[str] = []
    """Sentences to print above the tables."""
    examples: NonNegativeInt = 6
    """Test errors that `report.html` shows for a task, and half as many right. 0 quotes no text."""
    overview: Overview | None = None
    """One table of several tasks, above the others."""
    baselines: dict[Name, Name] = {}
    """For a task, the system that gains are measured from. Left out, `random` or its baseline."""
    ladders: dict[Name, dict[Name, Name]] = {}
    """For a translation task, each system with the one that it builds on and is measured from."""
    lengths: dict[Name, Annotated[list[Name], Field(min_length=1)]] = {}
    """For a translation task, the systems to draw by the length of the source."""
    tables: dict[Name, Comparison] = {}
    """Tables of language models. Those that none lists get a table for each corpus."""
    neighbours: Neighbours | None = None
