"""A study: one whole parameter file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from unrolled.errors import suggest
from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.data import CorpusSettings
from unrolled.settings.embeddings import BiLMSettings, Word2VecSettings
from unrolled.settings.loading import Problem, explain, load_yaml, refuse
from unrolled.settings.tasks import TaskSettings
from unrolled.settings.training import Compute

# Words that already mean something as a target or as a row of the tables.
RESERVED = (
    *("all", "fetch", "tokenize", "pretrain", "finetune", "report"),
    *("memorise", "copy", "analogy", "similarity", "language_model"),
)


class Pretrained(Settings):
    path: Path = Field(alias="from")
    """The folder of a word2vec model or a biLM, tracked by its content."""


class Grid(Settings):
    tasks: list[Name]
    """Names under `tasks`."""
    embeddings: list[Name]
    """`random`, and names under `word2vec`, `bilm` or `pretrained`."""
    seeds: Annotated[list[Seed], Field(min_length=1)]


class Variant(Settings):
    task: Name
    """A name under `tasks`."""
    embedding: Name
    seed: Seed = 1
    system: Name | None = None
    """Its name in the tables, by default its own. Variants that share one are averaged as seeds."""
    change: dict[Literal["model", "training", "decoding"], dict[str, Any]] = {}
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
    tasks: dict[Name, TaskSettings] = {}
    grid: Grid
    variants: dict[Name, Variant] = {}

    @property
    def sources(self) -> list[str]:
        return [*self.datasets, *self.files]

    @property
    def embeddings(self) -> list[str]:
        return ["random", *self.word2vec, *self.bilm, *self.pretrained]

    def varied(self, variant: Variant) -> TaskSettings:
        """The variant's task with its changes made."""
        task = self.tasks[variant.task].model_dump(exclude_unset=True)
        return TypeAdapter(TaskSettings).validate_python(_merged(task, variant.change))


def _merged(old: Any, new: Any) -> Any:
    """Settings merge key by key. Anything else, a table of filter widths too, is replaced whole."""
    if isinstance(old, dict) and isinstance(new, dict) and all(isinstance(k, str) for k in new):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def load_study(path: Path) -> Study:
    """Read and check a parameter file, or raise an error that lists all its faults by line."""
    study = load_yaml(path, Study)
    refuse(path, [*_unknown_names(study), *_repeated_names(study)])
    refuse(path, list(_bad_changes(study)))
    return study


def _unknown_names(study: Study) -> Iterator[Problem]:
    def check(where: tuple[str | int, ...], name: str, valid: list[str]) -> Iterator[Problem]:
        if name not in valid:
            yield where, f"this file defines no '{name}' to use here. {suggest(name, valid)}"

    for name, corpus in study.corpora.items():
        for text in corpus.text:
            yield from check(("corpora", name, "text"), text.source, study.sources)
    for section in ("word2vec", "bilm"):
        for name, model in getattr(study, section).items():
            yield from check((section, name, "corpus"), model.corpus, list(study.corpora))
    for name, task in study.tasks.items():
        yield from check(("tasks", name, "data", "source"), task.data.source, study.sources)
    for name in study.grid.tasks:
        yield from check(("grid", "tasks"), name, list(study.tasks))
    for name in study.grid.embeddings:
        yield from check(("grid", "embeddings"), name, study.embeddings)
    for name, variant in study.variants.items():
        yield from check(("variants", name, "task"), variant.task, list(study.tasks))
        yield from check(("variants", name, "embedding"), variant.embedding, study.embeddings)


def _repeated_names(study: Study) -> Iterator[Problem]:
    groups: list[tuple[list[Any], list[str]]] = [
        ([], ["datasets", "files"]),
        ([*RESERVED, "random"], ["word2vec", "bilm", "pretrained", "tasks", "variants"]),
    ]
    for taken, sections in groups:
        for section in sections:
            for name in getattr(study, section):
                if name in taken:
                    yield (section, name), f"the name '{name}' is taken. Choose another."
                taken.append(name)
    for key, values in study.grid:
        if len(set(values)) < len(values):
            yield ("grid", key), "lists a value twice. Remove one."
    grid = study.grid
    runs = {(t, e, s) for t in grid.tasks for e in grid.embeddings for s in grid.seeds}
    for name, variant in study.variants.items():
        run = (variant.task, variant.system or name, variant.seed)
        if run in runs:
            yield ("variants", name), "another run has its task, system and seed. Change one."
        runs.add(run)


def _bad_changes(study: Study) -> Iterator[Problem]:
    for name, variant in study.variants.items():
        try:
            study.varied(variant)
        except ValidationError as error:
            for where, message in explain(error, TaskSettings):
                yield ("variants", name, "change", *where), message
