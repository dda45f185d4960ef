"""Each task's best small model, by dev."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from unrolled.scoring.results import Results, run_folder


class Model(NamedTuple):
    folder: Path  # which has the model of the first fold, and its predictions
    system: str
    seed: int | None
    fraction: float
    dev: list[float]  # for each fold


def best_models(runs: dict[Path, Results], metrics: dict[str, str]) -> dict[str, Model]:
    """Among the runs with the most labels: the system with the best mean, then its best seed."""
    found = {}
    for task, metric in metrics.items():
        own = [(folder, run) for folder, run in runs.items() if run.scores[0].task == task]
        models = [model for folder, run in own for model in _models(folder, run, metric)]
        most = max((model.fraction for model in models), default=0)
        models, by_system = (
            [m for m in models if m.fraction == most],
            defaultdict[str, list[float]](list),
        )
        for model in models:
            by_system[model.system] += model.dev
        if models:
            found[task] = max(
                reversed(models), key=lambda m: (fmean(by_system[m.system]), m.dev[0])
            )
    return found


def _models(folder: Path, run: Results, metric: str) -> Iterator[Model]:
    """A stage's network, unless it reads a transformer, or the baseline that it saved."""
    first, saved = run.scores[0], []
    if "runs" in run.details and "published_bytes" not in run.details:
        saved.append((folder, first.system))
    for one in run.details.get("saved", [])[:1]:
        saved.append((run_folder(folder, one["system"], 1, one["fold"]), one["system"]))
    for place, system in saved:
        wanted = (system, "dev", metric, first.fraction)
        if dev := [
            s.value for s in run.scores if (s.system, s.split, s.metric, s.fraction) == wanted
        ]:
            yield Model(place, system, first.seed, first.fraction, dev)
