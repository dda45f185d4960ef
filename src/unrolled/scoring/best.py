"""Each task's best small model, by dev."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from unrolled.scoring.results import Results


def best_models(runs: dict[Path, Results], metrics: dict[str, str]) -> dict[str, Path]:
    """Among the runs with the most labels: the system with the best mean, then its best seed."""
    found = {}
    for task, metric in metrics.items():
        own = {f: r for f, r in runs.items() if r.scores[0].task == task and "runs" in r.details}
        own = {folder: run for folder, run in own.items() if "published_bytes" not in run.details}
        most = max((run.scores[0].fraction for run in own.values()), default=0)
        by_system, kept = defaultdict[str, list[float]](list), {}
        for folder, run in own.items():
            wanted = ("dev", metric, most)
            if dev := [s.value for s in run.scores if (s.split, s.metric, s.fraction) == wanted]:
                by_system[run.scores[0].system] += dev
                kept[folder] = (
                    run.scores[0].system,
                    dev[0],
                )  # the folder has the first fold's model
        if kept:
            ranks = {f: (fmean(by_system[system]), dev) for f, (system, dev) in kept.items()}
            found[task] = max(reversed(ranks), key=ranks.__getitem__)
    return found
