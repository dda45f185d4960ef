"""What a run leaves for the tables: ``metrics.json`` and ``curve.csv``."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from unrolled.declaration import CurvePoint, Job
from unrolled.storage import read_json, write_json

SPEED = "predicting a million words"  # among the core seconds of a stage's record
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


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    notes: list[str] = field(default_factory=list)  # to stand beside the scores
    curve: list[CurvePoint] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # a model's size, fitted weights, ...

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
    return f"{fraction:g}" + f"-fold{fold}" * (fold is not None)


def run_folder(stage: Path, system: str, fraction: float, fold: int | None) -> Path:
    """Where a stage keeps the predictions of a run after its first."""
    return stage / "runs" / f"{system}-{run_key(fraction, fold)}"


def model_folder_of(stage: Path, fraction: float, fold: int | None) -> Path:
    """Where `keep_models` puts the model of a run after the first."""
    return stage / "models" / run_key(fraction, fold)


def results_in(folders: list[Path], unscored: bool = False) -> dict[Path, Results]:
    """Of those stages' outputs that have scores, and of their further seeds.

    A model of every label has none, and is among them only with ``unscored``.
    """
    every = (own for folder in folders for own in (folder, *sorted(folder.glob("seed[0-9]*"))))
    found = {own: Results.load(own) for own in every if (own / "metrics.json").exists()}
    return {folder: results for folder, results in found.items() if results.scores or unscored}


def seed_folder(stage: Path, seed: int) -> Path:
    """A stage with several seeds has the first in its own folder, and each other in one below."""
    return stage / f"seed{seed}" if (stage / f"seed{seed}").is_dir() else stage


def each_seed(job: Job, seeds: Sequence[int]) -> Iterator[tuple[Job, int]]:
    yield job, seeds[0]
    for seed in seeds[1:]:
        (output := job.output / f"seed{seed}").mkdir(exist_ok=True)
        scratch = job.scratch / f"seed{seed}"
        yield replace(job, output=output, scratch=scratch, log=lambda point: None), seed
