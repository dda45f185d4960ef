"""How a stage is declared, and the job that its function is handed.

The graph, the Snakemake rules and ``dvc.yaml`` all come from the declarations.
Paths and keys are templates. ``{study}`` is the study's name, ``{name}`` that of an entry in the
stage's section, and ``{item.KEY}`` one of that entry's settings.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from unrolled.kinds import imported
from unrolled.settings.loading import Problem
from unrolled.settings.study import Study, Variant

S = TypeVar("S", bound=Study)
Names = str | Path | Sequence["Names"] | Mapping[str, "Names"] | None
Inputs = Path | list["Inputs"] | dict[str, "Inputs"] | None  # as a stage's function is given them
CurvePoint = dict[str, float]  # "step", "epoch", and whatever was measured there
WHOLE_FILE = ""  # as a parameter key
GRID = "grid"  # the section whose entries are all its tasks with all its embeddings and seeds
# Corrections that several stages share.
WORDS_SCREENED = "no identifier or rare word is stored"
COPIES_GROUPED = "copies of a text count once in an interval"


@dataclass(frozen=True)
class Entry(Generic[S]):
    """What one stage is about."""

    study: S
    name: str
    item: Any
    earlier: Sequence["Stage"] = ()  # only for a stage that reads the whole file

    def fill(self, template: str) -> str:
        return template.format(study=self.study.name, name=self.name, item=self.item)

    def tags(self, task: str, system: str = "", seed: int = 0) -> dict[str, str]:
        """For MLflow. Left out, the system has the entry's name."""
        return {"task": task, "system": system or self.name, "seed": str(seed)}


class Some(NamedTuple):
    """An input that no template can name. DVC waits for all of ``folder``.

    ``pick`` gives the name below it of what is read, a list or a mapping of names, or None.
    """

    folder: str
    pick: Callable[[Entry[Any]], Names]


class Trained(NamedTuple):
    """What the origins of a stage's task models say, besides what its scores tell."""

    task: str
    system: str
    seed: int | None = None
    teachers: Sequence[str] = ()  # names under `variants`
    teacher_embeddings: Sequence[str] = ()  # of teachers that the stage trains and does not keep


def settings_alone(at: Entry[S]) -> dict[str, object]:
    return {"settings": at.item}


def name_and_settings(at: Entry[S]) -> dict[str, object]:
    return {"name": at.name, "settings": at.item}


@dataclass(frozen=True, kw_only=True)
class StageKind(Generic[S]):
    name: str
    summary: str
    function: str  # "module:name", called with a Job, the inputs and the arguments
    version: int = 1  # rises when the same recipe would give another result
    corrected: str = ""  # what its version does better than the last, for `unrolled status`
    affects: Callable[[Entry[S]], bool] = lambda at: True  # others keep the version before
    # The version of each kind of task, if the stage's also rises with that of its task.
    task_versions: Callable[[], Mapping[str, int]] | None = None
    section: str = ""  # one stage for each of its entries, or without one a single stage
    keys: tuple[str, ...] | None = None  # the parameters that it reads; by default its entry
    inputs: Mapping[str, str | Some] = field(default_factory=dict)
    output: str  # a folder
    assignments: str = ""  # a file of split assignments, in git, which it reads and adds to
    arguments: Callable[[Entry[S]], Mapping[str, object]] = settings_alone
    # What changes the result besides the arguments' values: keys that count by being written.
    overrides: Callable[[Entry[S]], object] = lambda at: None
    # All but "" are also given `compute`. "device" and "training" take threads and a GPU, and
    # the result of "training" alone depends on the precision.
    compute: Literal["", "one core", "device", "training"] = ""
    workers: Callable[[Entry[S]], int] | None = None  # processes, of a stage without a device
    # Jobs in which Snakemake does its work beforehand, each given a `Job.shard`.
    shards: Callable[[Entry[S]], int] | None = None
    priority: int = 0
    downloads: bool = False  # so it runs on a cluster's login node, which reaches the network
    tags: Callable[[Entry[S]], dict[str, str]] | None = None  # make it an MLflow run
    can_track_afterwards: bool = False  # its run waits, unless `compute.tracking` is live
    needs_runs: bool = False  # so each finished stage is logged to MLflow before it begins
    trains: Callable[[Entry[S]], Trained] | None = None  # its task models get an origin.json
    copies: bool = False  # its output is the user's own files
    # If it reads only such files, it is tried before anything trains, without these arguments.
    tried_without: tuple[str, ...] | None = None
    report: str = ""  # "module:name", given such stages' outputs and the report's folder
    in_git: bool = False  # git keeps its output, not DVC
    editable: bool = False  # users add to its output, and it carries that over from `job.last`
    unversioned: tuple[str, ...] = ()  # files of its output that a fresh clone lacks

    @property
    def parameter_keys(self) -> tuple[str, ...]:
        entry = (f"{self.section}.{{name}}",) if self.section else ()
        keys = entry if self.keys is None else self.keys
        return (*keys, "compute") if self.compute == "training" else keys

    @property
    def version_flag(self) -> str:
        """For the command line, where DVC sees it."""
        by_kind = self.task_versions() if self.task_versions else {}
        risen = (f"{name}={version}" for name, version in by_kind.items() if version > 1)
        return f" --version {','.join([str(self.version), *risen])}"

    def entries(self, study: S) -> dict[str, object]:
        if self.section == GRID:
            cells = product(study.grid.tasks, study.grid.embeddings, study.grid.seeds)
            runs = (Variant(task=t, embedding=e, seed=s, system=e) for t, e, s in cells)
            return {f"{run.task}-{run.embedding}-{run.seed}": run for run in runs}
        section = attrgetter(self.section)(study) if self.section else [""]
        return {name: name for name in section} if isinstance(section, list) else dict(section)


@dataclass(frozen=True)
class Stage:
    """One step of a study. Its paths start from the project's root."""

    kind: StageKind[Any]
    entry: Entry[Study]

    @property
    def name(self) -> str:
        """As DVC spells it."""
        return "@".join(filter(None, [self.kind.name, self.entry.name]))

    @cached_property
    def output(self) -> Path:
        return Path(self.entry.fill(self.kind.output))

    @property
    def record(self) -> Path:
        return Path("records", self.entry.study.name, f"{self.name}.json")

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(self.entry.fill, self.kind.parameter_keys))

    @property
    def version(self) -> int:
        version = self.kind.version if self.kind.affects(self.entry) else self.kind.version - 1
        if not self.kind.task_versions:
            return version
        task = self.entry.study.tasks[getattr(self.entry.item, "task", self.entry.name)]
        return version + self.kind.task_versions()[task.kind] - 1

    @cached_property
    def arguments(self) -> dict[str, object]:
        """All that its function is given, besides the job."""
        compute = {"compute": self.entry.study.compute} if self.kind.compute else {}
        return {**self._read, **self.kind.arguments(self.entry), **compute}

    @cached_property
    def inputs(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(_paths(self._read)))

    def inputs_for(self, argument: str) -> list[Path]:
        return list(_paths(self._read[argument]))

    def run(self, job: "Job", arguments: Mapping[str, object] | None = None) -> None:
        imported(self.kind.function)(job, **(self.arguments if arguments is None else arguments))

    def arguments_reading(self, places: Mapping[Path, Path]) -> dict[str, object]:
        """With some of its inputs in other places."""
        return self.arguments | {
            name: _located(paths, lambda path: places.get(path, path))
            for name, paths in self._read.items()
        }

    @property
    def task(self) -> str:
        """The one that it trains or scores a system for, if any."""
        return str(self.arguments.get("task") or "")

    @property
    def tags(self) -> dict[str, str]:
        return self.kind.tags(self.entry) if self.kind.tags else {}

    @property
    def shards(self) -> int:
        return self.kind.shards(self.entry) if self.kind.shards else 1

    @property
    def processes(self) -> int:
        """That train it together."""
        return getattr(getattr(self.entry.item, "training", None), "processes", 1)

    @cached_property
    def _read(self) -> dict[str, Inputs]:
        at = self.entry
        return {
            name: Path(at.fill(source))
            if isinstance(source, str)
            else _located(source.pick(at), Path(at.fill(source.folder)).joinpath)
            for name, source in self.kind.inputs.items()
        }


def _located(names: Names, place: Callable[[Path], Path]) -> Inputs:
    if isinstance(names, str | Path):
        return place(Path(names))
    if isinstance(names, Mapping):
        return {key: _located(name, place) for key, name in names.items()}
    return None if names is None else [_located(name, place) for name in names]


def _paths(inputs: Inputs) -> Iterator[Path]:
    if isinstance(inputs, Path):
        yield inputs
    else:
        for part in inputs.values() if isinstance(inputs, dict) else inputs or ():
            yield from _paths(part)


@dataclass(frozen=True, kw_only=True)
class Feature(Generic[S]):
    """Stages that belong together, with their sections of the parameter file and its checks."""

    name: str  # of its file of rules
    summary: str
    sections: type[S]  # a subclass of Study that adds them. Optional ones must be mappings.
    stages: Sequence[StageKind[S]]
    references: Callable[[S], Iterable[Problem]] = lambda study: ()  # names that lead nowhere
    conflicts: Callable[[S], Iterable[Problem]] = lambda study: ()  # asked once there are none


@dataclass(frozen=True)
class Job:
    output: Path  # an empty folder, published when the stage succeeds
    scratch: Path  # survives a kill, and is only ever seen with the same recipe
    title: str = ""
    log: Callable[[CurvePoint], None] = lambda point: None
    # Processor time by activity. It goes in the stage's record, so that outputs repeat exactly.
    core_seconds: dict[str, float] = field(default_factory=dict)
    cache: Path | None = None  # scratch that all studies share; left out, the job's own serves
    last: Path | None = None  # where the stage's last output is, if it has had one
    shard: tuple[int, int] | None = None  # i and n: do the i-th of n shares, in `scratch` alone

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        started = time.process_time()
        yield
        spent = time.process_time() - started
        self.core_seconds[activity] = self.core_seconds.get(activity, 0) + spent
