"""The part of a parameter file that all features share. Each adds sections of its own."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, model_validator

from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.data import CorpusSettings, Encoding
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute

RANDOM = "random"  # the embedding that is none
Changeable = Literal[
    "model",
    "training",
    "decoding",
    "fractions",
    "sweep",
    "refit",
    "shrink_dev",
    "keep_models",
    "picking",
]


class Grid(Settings):
    tasks: list[Name]
    """Names under `tasks`."""
    embeddings: list[Name]
    """`random`, and names under `word2vec`, `bilm`, `transformers`, `stacks` and the like."""
    seeds: Annotated[list[Seed], Field(min_length=1)]


class Variant(Settings):
    task: Name
    """A name under `tasks`."""
    embedding: Name
    seed: Seed = 1
    seeds: list[Seed] = []
    """In place of `seed`: it is trained once with each."""
    system: Name | None = None
    """Its name in the tables, by default its own. Variants that share one are averaged as seeds."""
    change: dict[Changeable, Any] = {}
    """Settings that replace the task's."""

    @model_validator(mode="before")
    @classmethod
    def _starts_with_its_seeds(cls, value: Any) -> Any:
        seeds = value.get("seeds") if isinstance(value, dict) else None
        return value | {"seed": seeds[0]} if seeds and isinstance(seeds, list) else value

    @property
    def every_seed(self) -> list[int]:
        return list(dict.fromkeys(self.seeds or [self.seed]))


class Pretrained(Settings):
    path: Path = Field(alias="from")
    """An embedding, ELMo's files, a file of vectors, or a task's model to train further."""
    limit: PositiveInt | None = None
    """For a file of vectors: read only its first words, which are the commonest."""
    zero_state: bool = False
    """For ELMo's files: start each sentence from zero, with no warm-up."""
    encoding: Encoding = "utf-8"
    """For a file of vectors or of names."""
    word_list: bool = False
    """The file is a table of names and their types. See docs/labelling.md."""


class Study(Settings):
    embedding_sections: ClassVar[tuple[str, ...]] = ()  # those whose entries are embeddings

    format: Literal[1] = 1
    """The version of this file's layout."""
    name: Name
    """Names the study's folders and its MLflow experiment."""
    compute: Compute = Compute()
    datasets: list[Name] = []
    """Folders of `data/catalog` to fetch."""
    files: dict[Name, Path] = {}
    """Your own files or folders, each under a name."""
    corpora: dict[Name, CorpusSettings] = {}
    pretrained: dict[Name, Pretrained] = {}
    tasks: dict[Name, Task] = {}
    grid: Grid
    variants: dict[Name, Variant] = {}

    @property
    def sources(self) -> list[str]:
        return [*self.datasets, *self.files]

    @property
    def embeddings(self) -> list[str]:
        return [RANDOM, *(name for key in self.embedding_sections for name in getattr(self, key))]

    def parts(self, embedding: str) -> list[str]:
        """The embeddings that one is made of in the end. Most are their own only part."""
        return [embedding]

    def named_runs(self) -> dict[tuple[str, str], Variant]:
        """By their section and name."""
        return {("variants", name): variant for name, variant in self.variants.items()}

    def runs(self) -> list[Variant]:
        """The variants, and the grid with its first seed. Each has its `system` filled in."""
        found = self.named_runs().items()
        named = [run.model_copy(update={"system": run.system or name}) for (_, name), run in found]
        grid, seed = product(self.grid.tasks, self.grid.embeddings), self.grid.seeds[0]
        return [*(Variant(task=t, embedding=e, seed=seed, system=e) for t, e in grid), *named]

    def systems(self, task: str) -> list[str]:
        """Those that are trained on a task."""
        return [str(run.system) for run in self.runs() if run.task == task]

    def tasks_of(self, kind: str) -> list[str]:
        return [name for name, task in self.tasks.items() if task.kind == kind]

    def starts_warm(self, variant: Any) -> bool:
        """Whether it goes on from a task's saved model."""
        ready = self.pretrained.get(variant.embedding)
        return ready is not None and (ready.path / "embedding").is_dir()

    def varied(self, variant: Variant) -> Task:
        """The variant's task with its changes made."""
        return self.tasks[variant.task].changed(variant.change)
