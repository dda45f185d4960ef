"""What a run leaves for the tables: ``metrics.json`` and ``curve.csv``."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NotRequired, TypedDict

from unrolled.declaration import CurvePoint, Job
from unrolled.settings.tasks import Change
from unrolled.storage import read_json, write_json

SPEED = "predicting a million words"  # among the core seconds of a stage's record
WRONG_ENDS, NOTHING = "(wrong ends)", "(nothing)"  # beside the types of span, in a confusion
_COVERAGE = 10  # percent


@dataclass(frozen=True, kw_only=True)
class Score:
    """One row of ``results.csv``."""

    task: str
    dataset: str
    system: str
    fraction: float = 1
    fold: int | None = None
    seed: int | None = None
    split: str
    metric: str
    value: float
    labels: str = ""  # "model-labelled" where a model made the gold labels
    adapts: bool = False  # the model learns from the text while it is scored


class Shape(TypedDict, total=False):
    """Of a network. A translator's has all the keys of its `model` besides."""

    layers: int
    bidirectional: bool
    budget: int | None
    hidden: int
    weights: int


class Reliability(TypedDict):
    """For each tenth of confidence: the predictions, their summed confidence, the right ones."""

    own: list[list[float]]
    calibrated: list[list[float]]


class SpanErrors(TypedDict):
    types: Mapping[str, Mapping[str, int]]  # right, predicted and gold spans
    phrases: Mapping[str, Mapping[str, int]]  # likewise, for those seen and unseen in training
    confusion: Mapping[str, Mapping[str, int]]  # by the gold type, and then the predicted one


class TaughtWords(TypedDict):
    words: int  # that a teacher labelled
    own: int  # those of them that are the task's training text
    removed: int  # sentences, for being in dev or test
    pool: NotRequired[int]  # words that a first student read, to pick those that it doubts


class ScopeShares(TypedDict):
    kept: float  # percent of the test texts, which are taken to be in scope
    rejected: NotRequired[float]  # percent of the texts that were given as out of scope


class RunDetails(TypedDict, total=False):
    """One model, of one fold and one fraction of the labels."""

    system: str  # of a saved baseline
    fold: int | None
    fraction: float
    examples: int
    epochs: float
    shape: Shape
    confidence: Reliability
    errors: SpanErrors
    mixes: list[list[float]]  # the weights of each biLM's layers
    dev_examples: int  # if it chose on only a part of dev
    picked: list[int]  # the training examples, if they were suggested
    sweep: list[tuple[Change, float]]  # each trial with its dev score
    taught: TaughtWords
    scope: ScopeShares
    unchecked: dict[str, int]  # the `silver` examples and the `classes` that it was given
    recased: dict[str, float]  # a student's test score in "lower case" and in "capitals"
    asking: list[tuple[float, float]]  # shares of the words that its teacher reads, with the score


class OutOfFold(TypedDict, total=False):
    """What a model that had no dev takes from its folds."""

    thresholds: dict[str, float]  # by label
    calibration: dict[str, float]
    least_likeness: float


class EnsembleDetails(TypedDict):
    name: str
    members: list[str]
    beams: dict[str, int]  # by system


class RescoringDetails(TypedDict):
    name: str
    lists: str  # where they are from
    candidates: float  # for a sentence, on average
    weights: list[tuple[str, float]]  # of each feature


class Details(TypedDict, total=False):
    """What a stage says besides its scores. Each kind of stage has only its own keys."""

    # Of a task
    runs: list[RunDetails]  # the networks that were scored
    saved: list[RunDetails]  # the baselines that are models. The first was saved.
    final: RunDetails  # the network that learned from every label
    task: str  # of that network, which has no score to name it
    teachers: list[str]  # the embeddings that its teachers read
    out_of_fold: OutOfFold
    published_bytes: int  # of the transformers that it reads
    outside: bool  # the predictions are another tool's
    ensemble: EnsembleDetails
    rescoring: RescoringDetails
    # Of a language model
    parameters: int
    of: str  # the model that it adapts
    fitted: dict[str, float]  # the settings of that, from dev
    weights: dict[str, dict[str, float]]  # for each mixture, its members' shares
    # Of word vectors
    algorithm: str
    size: int
    words: int  # in the training text


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    notes: list[str] = field(default_factory=list)  # to stand beside the scores
    curve: list[CurvePoint] = field(default_factory=list)
    details: Details = field(default_factory=lambda: Details())

    def save(self, folder: Path) -> None:
        scores = [asdict(score) for score in self.scores]
        content = {"scores": scores, "notes": self.notes, "details": self.details}
        write_json(folder / "metrics.json", content)
        if self.curve:
            with (folder / "curve.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, list(self.curve[0]), lineterminator="\n")
                writer.writeheader()
                writer.writerows(self.curve)

    @classmethod
    def load(cls, folder: Path) -> "Results":
        content = read_json(folder / "metrics.json")
        curve = []
        if (path := folder / "curve.csv").exists():
            rows = csv.DictReader(path.read_text().splitlines())
            curve = [{key: float(value) for key, value in row.items()} for row in rows]
        scores = [Score(**score) for score in content["scores"]]
        return cls(scores, content["notes"], curve, content.get("details", {}))


def meaningful(scores: list[Score]) -> list[Score]:
    """Of English questions that word vectors know too few words of, only the coverage is left."""
    few = {s.dataset for s in scores if s.metric == "coverage" and s.value < _COVERAGE}
    return [score for score in scores if score.dataset not in few or score.metric == "coverage"]


def is_warning(note: str) -> bool:
    """Whether a note repeats one of the prepared data's warnings, which may quote the data."""
    return bool(re.fullmatch(r"(?s)[^a-z].*: [\d,]+\.", note))


def run_key(fraction: float, fold: int | None) -> str:
    return f"{fraction:g}" if fold is None else f"{fraction:g}-fold{fold}"


def run_folder(stage: Path, system: str, fraction: float, fold: int | None) -> Path:
    """Where a stage keeps the predictions of a run after its first."""
    return stage / "runs" / f"{system}-{run_key(fraction, fold)}"


def model_folder_of(stage: Path, fraction: float, fold: int | None) -> Path:
    """Where `keep_models` puts the model of a run after the first."""
    return stage / "models" / run_key(fraction, fold)


def model_of_run(stage: Path, fraction: float, fold: int | None) -> Path:
    """Where a stage that keeps its models has that of a run."""
    details = Results.load(stage).details
    first = details.get("final") or details["runs"][0]
    is_first = (first["fraction"], first.get("fold")) == (fraction, fold)
    return stage if is_first else model_folder_of(stage, fraction, fold)


def results_in(folders: list[Path], unscored: bool = False) -> dict[Path, Results]:
    """Of those stages' outputs that have scores, and of their further seeds.

    A model of every label has none, and is among them only with ``unscored``.
    """
    every = (seed for folder in folders for seed in (folder, *sorted(folder.glob("seed[0-9]*"))))
    loaded = {seed: Results.load(seed) for seed in every if (seed / "metrics.json").exists()}
    return {folder: results for folder, results in loaded.items() if results.scores or unscored}


def seed_folder(stage: Path, seed: int) -> Path:
    """A stage with several seeds has the first in its own folder, and each other in one below."""
    return stage / f"seed{seed}" if (stage / f"seed{seed}").is_dir() else stage


def each_seed(job: Job, seeds: Sequence[int]) -> Iterator[tuple[Job, int]]:
    yield job, seeds[0]
    for seed in seeds[1:]:
        (output := job.output / f"seed{seed}").mkdir(exist_ok=True)
        scratch = job.scratch / f"seed{seed}"
        yield replace(job, output=output, scratch=scratch, log=lambda point: None), seed
