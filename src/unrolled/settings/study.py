"""The part of a parameter file that all features share. Each adds sections of its own."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, model_validator

from unrolled.settings.base import Encoding, Name, Seed, Settings
from unrolled.settings.data import CorpusSettings
from unrolled.settings.tasks import Part, Task
from unrolled.settings.training import Compute

RANDOM = "random"  # the embedding that is none
Changeable = Literal[
    Part, "fractions", "sweep", "refit", "shrink_dev", "keep_models", "picking", "use_silver"
]


class Grid(Settings):
    tasks: list[Name]
    """The tasks to train, as names under `tasks`."""
    embeddings: list[Name]
    """`random`, and names under `word2vec`, `bilm`, `transformers`, `stacks` and the like."""
    seeds: Annotated[list[Seed], Field(min_length=1)]
    """Each task is trained with each embedding once for each of these seeds."""


class Variant(Settings):
    task: Name
    """The task to train, as a name under `tasks`."""
    embedding: Name
    """The embedding that it reads: `random`, or any other name that `grid.embeddings` takes."""
    seed: Seed = 1
    """The random seed of its training."""
    seeds: list[Seed] = []
    """Several seeds, in place of `seed`. It is trained once with each."""
    system: Name | None = None
    """Its row in the tables. Left out, its own name. Variants that share a row are averaged."""
    change: dict[Changeable, Any] = {}
    """Settings that replace the task's for this variant, as in `{model: {cell: gru}}`."""

    @model_validator(mode="before")
    @classmethod
    def _starts_with_its_seeds(cls, value: object) -> object:
        if isinstance(value, dict) and isinstance(seeds := value.get("seeds"), list) and seeds:
            return value | {"seed": seeds[0]}
        return value

    @property
    def every_seed(self) -> list[int]:
        return list(dict.fromkeys(self.seeds or [self.seed]))


class Pretrained(Settings):
    path: Path = Field(alias="from")
    """The path of an embedding, ELMo's files, a file of vectors, or a model to train further."""
    limit: PositiveInt | None = None
    """For a file of vectors: read only its first words, which are the commonest."""
    zero_state: bool = False
    """For ELMo's files: start each sentence from zero, with no warm-up."""
    encoding: Encoding = "utf-8"
    """The encoding of a file of vectors or of a word list."""
    word_list: bool = False
    """The file is a table of names and their types. See docs/labelling.md#a-word-list."""


class Study(Settings):
    embedding_sections: ClassVar[tuple[str, ...]] = ()  # those whose entries are embeddings

    format: Literal[1] = 1
    """The version of this file's layout."""
    name: Name
    """Names the study's folders and its MLflow experiment."""
    compute: Compute = Compute()
    """How the machine is used: the device, threads, checkpoints and cache."""
    datasets: list[Name] = []
    """Data sets to fetch, as names of folders in `data/catalog`. See docs/data.md#the-catalog."""
    files: dict[Name, Path] = {}
    """Your own files or folders, each under a name."""
    corpora: dict[Name, CorpusSettings] = {}
    """Raw text on which embeddings and language models are trained."""
    pretrained: dict[Name, Pretrained] = {}
    """Embeddings and models that were trained elsewhere. See docs/pretraining.md."""
    tasks: dict[Name, Task] = {}
    """Labelled data, each with the network to train on it and the score to judge it by."""
    grid: Grid
    """The main comparison: every combination of these tasks, embeddings and seeds is trained."""
    variants: dict[Name, Variant] = {}
    """Single trainings outside the grid, which may change their task's settings."""

    @property
    def sources(self) -> list[str]:
        return [*self.datasets, *self.files]

    @property
    def embeddings(self) -> list[str]:
        return [RANDOM, *(name for key in self.embedding_sections for name in getattr(self, key))]

    def parts(self, embedding: str) -> list[str]:
        """The embeddings that one is made of in the end. Most are their own only part."""
        return [embedding]

    def raw_text_for(self, embedding: str) -> list[str]:
        """The names under `unlabelled` of the text that its students learn from."""
        return []

    def raw_text_of(self, variant: Variant) -> str | None:
        """The name under `unlabelled` of the text that a teacher labels."""
        return None

    def named_runs(self) -> dict[tuple[str, str], Variant]:
        """By their section and name."""
        return {("variants", name): variant for name, variant in self.variants.items()}

    def runs(self) -> list[Variant]:
        """The variants, and the grid with its first seed. Each has its `system` filled in."""
        runs = self.named_runs().items()
        named = [run.model_copy(update={"system": run.system or name}) for (_, name), run in runs]
        grid, seed = product(self.grid.tasks, self.grid.embeddings), self.grid.seeds[0]
        return [*(Variant(task=t, embedding=e, seed=seed, system=e) for t, e in grid), *named]

    def systems(self, task: str) -> list[str]:
        """Those that are trained on a task."""
        return [str(run.system) for run in self.runs() if run.task == task]

    def tasks_of(self, kind: str) -> list[str]:
        return [name for name, task in self.tasks.items() if task.kind == kind]

    def starts_warm(self, embedding: str) -> bool:
        """Whether a run that reads it goes on from a task's saved model."""
        ready = self.pretrained.get(embedding)
        return ready is not None and (ready.path / "embedding").is_dir()

    def varied(self, variant: Variant) -> Task:
        """The variant's task with its changes made."""
        return self.tasks[variant.task].changed(variant.change)
