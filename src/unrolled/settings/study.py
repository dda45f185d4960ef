"""A study: one whole parameter file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.data import CorpusSettings
from unrolled.settings.embeddings import (
    BiLMSettings,
    Continued,
    Pretrained,
    Stacked,
    Word2VecSettings,
)
from unrolled.settings.gradients import Jacobians, Recall
from unrolled.settings.language import Adapted, LanguageModelSettings, Mixture, Samples
from unrolled.settings.probes import Probes
from unrolled.settings.report import Report
from unrolled.settings.tasks import Averaged, TaskSettings
from unrolled.settings.training import Compute
from unrolled.settings.translation import Ensemble, Rescoring


class Grid(Settings):
    tasks: list[Name]
    """Names under `tasks`."""
    embeddings: list[Name]
    """`random`, and names under `word2vec`, `bilm`, `pretrained`, `continued` or `stacks`."""
    seeds: Annotated[list[Seed], Field(min_length=1)]


class Variant(Settings):
    task: Name
    """A name under `tasks`."""
    embedding: Name
    seed: Seed = 1
    system: Name | None = None
    """Its name in the tables, by default its own. Variants that share one are averaged as seeds."""
    change: dict[Literal["model", "training", "decoding", "fractions", "sweep", "refit"], Any] = {}
    """Settings that replace the task's."""


class Study(Settings):
    format: Literal[1] = 1
    """The version of this file's layout."""
    name: Name
    """Names the study's folders and its MLflow experiment."""
    compute: Compute
    datasets: list[Name]
    """Folders of `data/catalog` to fetch."""
    files: dict[Name, Path] = {}
    """Your own files or folders, each under a name."""
    corpora: dict[Name, CorpusSettings] = {}
    word2vec: dict[Name, Word2VecSettings] = {}
    bilm: dict[Name, BiLMSettings] = {}
    pretrained: dict[Name, Pretrained] = {}
    continued: dict[Name, Continued] = {}
    """BiLMs that go on pretraining on a task's training text."""
    stacks: dict[Name, Stacked] = {}
    tasks: dict[Name, TaskSettings] = {}
    grid: Grid
    variants: dict[Name, Variant] = {}
    averaged: dict[Name, Averaged] = {}
    """Baselines for classification: an MLP on the mean of the words' vectors."""
    ensembles: dict[Name, Ensemble] = {}
    """Translators that search together."""
    rescoring: dict[Name, Rescoring] = {}
    """N-best lists, ranked anew with weights that are tuned on dev."""
    probes: Probes = Probes()
    language_models: dict[Name, LanguageModelSettings] = {}
    adapted: dict[Name, Adapted] = {}
    """Language models that go on learning from dev or test while they score it."""
    mixtures: dict[Name, Mixture] = {}
    """Interpolations, with weights fitted on dev."""
    samples: dict[Name, Samples] = {}
    """Generated text for the report."""
    jacobians: dict[Name, Jacobians] = {}
    recall: dict[Name, Recall] = {}
    report: Report = Report()

    @property
    def sources(self) -> list[str]:
        return [*self.datasets, *self.files]

    @property
    def embeddings(self) -> list[str]:
        made = [*self.word2vec, *self.bilm, *self.pretrained, *self.continued, *self.stacks]
        return ["random", *made]

    def parts(self, embedding: str) -> list[str]:
        """The embeddings that a stack is made of in the end. Any other is its own only part."""
        stack = self.stacks.get(embedding)
        return [part for name in stack.of for part in self.parts(name)] if stack else [embedding]

    def systems(self, task: str) -> list[str]:
        """Those that are trained on a task."""
        named = [v.system or name for name, v in self.variants.items() if v.task == task]
        return named + self.grid.embeddings * (task in self.grid.tasks)

    def corpus_of(self, model: str) -> str:
        """For a language model or an adapted one."""
        trained = self.adapted[model].model if model in self.adapted else model
        return self.language_models[trained].corpus

    def mixed(self, name: str) -> dict[str, list[str]]:
        """A mixture's rows, each with its members."""
        mixture = self.mixtures[name]
        rows = [[one, *mixture.models] for one in mixture.each]
        return {"+".join(row): row for row in rows} or {name: mixture.models}

    def varied(self, variant: Variant) -> TaskSettings:
        """The variant's task with its changes made."""
        return self.tasks[variant.task].changed(variant.change)
