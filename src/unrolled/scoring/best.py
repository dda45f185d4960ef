"""The model that each task keeps: the one expected to win, unless another is surely better."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from unrolled.scoring.bootstrap import GAIN, Runs, SystemRuns, load_tallies, paired_gain, run_name
from unrolled.scoring.results import Results, run_folder
from unrolled.storage import read_json

ASKED, EXPECTED, SURELY_BETTER, BEST = "asked", "expected", "surely better", "best"


class Favourite(NamedTuple):
    """What a task is expected to keep, before anything is scored."""

    systems: Sequence[str] = ()  # of which the best is expected to win
    is_firm: bool = False  # the user asked for it
    final: Path | None = None  # where the first is trained on every label, if it is


class ScoredModel(NamedTuple):
    folder: Path  # with its weights
    stage: Path  # with its scores
    system: str
    seed: int | None
    fraction: float
    split: str  # that it is judged by: dev, or where there is none the folds' tests
    scores: dict[int | None, float]  # there, by fold
    reason: str = BEST

    def predictions(self) -> list[Path]:
        """The files of its test predictions, one for each fold."""
        folders = (run_folder(self.stage, self.system, self.fraction, f) for f in self.scores)
        return [(run if run.is_dir() else self.stage) / "test.jsonl" for run in folders]


def best_models(
    runs: dict[Path, Results], metrics: dict[str, str], favourites: Mapping[str, Favourite] = {}
) -> dict[str, ScoredModel]:
    kept = {}
    for task, metric in metrics.items():
        favourite = favourites.get(task, Favourite())
        if models := small_models(runs, task, metric, favourite):
            kept[task] = _kept(models, metric, favourite)
        elif (final := favourite.final) and favourite.systems:  # nothing is scored, or not yet
            system, reason = favourite.systems[0], ASKED if favourite.is_firm else EXPECTED
            seed = read_json(final / "origin.json")["seed"]
            kept[task] = ScoredModel(final, final, system, seed, 1, "test", {}, reason)
    return kept


def small_models(
    runs: dict[Path, Results], task: str, metric: str, favourite: Favourite
) -> list[ScoredModel]:
    """Those with the most labels, from the best system's best seed down."""
    of_task = [(folder, run) for folder, run in runs.items() if run.scores[0].task == task]
    models = [model for folder, run in of_task for model in _models(folder, run, metric, favourite)]
    most = max((model.fraction for model in models), default=0)
    models, scores = [m for m in models if m.fraction == most], defaultdict[str, list[float]](list)
    for model in models:
        scores[model.system] += model.scores.values()

    def rank(model: ScoredModel) -> tuple[float, float]:
        on_dev = next(iter(model.scores.values())) if model.split == "dev" else -(model.seed or 0)
        return fmean(scores[model.system]), on_dev

    return sorted(models, key=rank)[::-1]  # of equals, the last


def _kept(models: list[ScoredModel], metric: str, favourite: Favourite) -> ScoredModel:
    best, expected = models[0], next((m for m in models if m.system in favourite.systems), None)
    if expected is None:
        return best
    if favourite.is_firm:
        return expected._replace(reason=ASKED)
    rivals = len({model.system for model in models}) - 1
    if best.system != expected.system:
        one, over = (_side([m for m in models if m.system == s.system]) for s in (best, expected))
        if (gain := paired_gain(metric, one, over, rivals)) and gain.outcome == GAIN:
            return best._replace(reason=SURELY_BETTER)
    return expected._replace(reason=EXPECTED)


def _side(models: list[ScoredModel]) -> SystemRuns:
    runs: Runs = defaultdict(list)
    for model in models:
        tallies = load_tallies(model.stage)
        for fold in model.scores:
            if (name := run_name(model.system, model.fraction, fold, model.split)) in tallies:
                runs[fold].append(tallies[name])
    return SystemRuns(runs, trained=models[0].seed is not None)


def _models(stage: Path, run: Results, metric: str, favourite: Favourite) -> Iterator[ScoredModel]:
    """A stage's network, unless it reads a transformer, or the baseline that it saved."""
    first, saved = run.scores[0], []
    if "runs" in run.details and "published_bytes" not in run.details:
        is_elsewhere = "final" not in run.details and first.system in favourite.systems[:1]
        saved.append((favourite.final if favourite.final and is_elsewhere else stage, first.system))
    for model in run.details.get("saved", [])[:1]:
        saved.append((run_folder(stage, model["system"], 1, model["fold"]), model["system"]))
    split = "dev" if any(score.split == "dev" for score in run.scores) else "test"
    for place, system in saved:
        wanted = (system, split, metric, first.fraction)
        matching = (s for s in run.scores if (s.system, s.split, s.metric, s.fraction) == wanted)
        if scores := {score.fold: score.value for score in matching}:
            yield ScoredModel(place, stage, system, first.seed, first.fraction, split, scores)
