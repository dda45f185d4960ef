"""How well confidences match the share of right answers, and what abstaining buys."""

from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from unrolled.reporting.figures import embedded, grid
from unrolled.reporting.markdown import bullets, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.verdicts import named
from unrolled.tasks.calibration import BINS, calibration_error

_THRESHOLDS = (0, 0.5, 0.7, 0.9)
_KINDS: dict[Literal["own", "calibrated"], tuple[str, str]] = {
    "own": ("as trained", "#999999"),
    "calibrated": ("calibrated", "#0072B2"),
}
_FEW = 10  # predictions in a bin, below which its point is noise
_METHOD = (
    "The error is the expected calibration error over ten equal bins, as the mean of the runs. "
    "Under a threshold are the share of predictions that --threshold keeps, and how many of "
    "those are right."
)


def reliability(table: Table, chosen: str, out: Path) -> list[str]:
    if not table.confidence:
        return []
    rows = []
    for system, runs in table.confidence.items():
        errors = (fmean(calibration_error(run[kind]) for run in runs) for kind in _KINDS)
        rows.append([named(system), *(f"{error:.3f}" for error in errors)])
        bins = np.sum([run["calibrated"] for run in runs], 0)
        for threshold in _THRESHOLDS:
            kept, _, right = bins[round(threshold * BINS) :].sum(0)
            share = f"{kept / max(1, bins[:, 0].sum()):.0%}: " if threshold else ""
            rows[-1].append(f"{share}{100 * right / kept:.1f}" if kept else "")
    header = ["system", "error as trained", "error calibrated", "right"]
    header += [f"from {threshold}" for threshold in _THRESHOLDS[1:]]
    figure = _draw(table, chosen if chosen in table.confidence else table.best([*table.confidence]))
    return [
        *(f"### {table.task}: confidence on test", ""),
        *pipe_table(header, rows),
        *bullets([_METHOD]),
        *embedded(figure, out / f"reliability-{table.task}.png", "Share right against confidence"),
    ]


def _draw(table: Table, system: str) -> Figure:
    figure, (ax,) = grid(1, 1, (4.6, 4))
    ax.plot([0, 1], [0, 1], ":", c="#CCCCCC")
    for kind, (label, colour) in _KINDS.items():
        bins = np.sum([run[kind] for run in table.confidence[system]], 0)
        count, confidence, right = bins[bins[:, 0] >= _FEW].T
        ax.plot(confidence / count, right / count, "-", c=colour, label=label)
        ax.scatter(confidence / count, right / count, 8 + 200 * count / max(1, count.sum()), colour)
    ax.set(xlabel="confidence (area: number of predictions)", ylabel="share that is right")
    ax.set_title(f"{table.title}: {named(system)}", fontsize="medium")
    ax.legend(frameon=False)
    return figure
