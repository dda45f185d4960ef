"""The layout and colours that all figures share, and the figures of curves and of gains."""

from collections.abc import Iterable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from unrolled.reporting.summary import UNTRAINED, Table, named
from unrolled.scoring.results import Results

# Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell apart.
_FIXED = dict.fromkeys(UNTRAINED, "#CCCCCC")
_FIXED["random"] = "#666666"
_OTHERS = ["#E69F00", "#0072B2"]
_OTHERS += ["#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#882255", "#999933", "#332288"]


def grid(count: int, across: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    across = max(1, min(across, count))
    down = max(1, -(-count // across))
    figure = Figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
    axes = [figure.add_subplot(down, across, index + 1) for index in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def embedded(figure: Figure, path: Path, caption: str) -> list[str]:
    """Saves the figure, and gives the Markdown that shows it."""
    figure.savefig(path, dpi=90)
    return [f"![{caption}]({path.name})", ""]


def colours_of(systems: Iterable[str]) -> dict[str, str]:
    others = cycle(_OTHERS)
    return {system: _FIXED.get(system) or next(others) for system in dict.fromkeys(systems)}


def principal_plane(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    """(rows, width) to (rows, 2): the places on the first two principal components."""
    u, spread, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=True)
    return np.asarray(u[:, :2] * spread[:2])


def curve_group(run: Results) -> str:
    """Runs whose losses can share an axis."""
    score = run.scores[0]
    if "dev_loss" not in run.curve[0] and "runs" not in run.details:
        return f"word vectors: {run.details.get('algorithm', score.system)}"
    return score.task + (f" ({score.labels})" if score.labels else "")


def draw_curves(runs: list[Results], path: Path, titles: dict[str, str] | None = None) -> None:
    """Losses, and beside them the dev score, for each task. ``titles`` regroups some systems."""
    groups: dict[str, list[Results]] = {}
    for run in runs:
        if run.curve:
            title = curve_group(run)
            if title == "language_model":
                title = (titles or {}).get(run.scores[0].system, title)
            groups.setdefault(title, []).append(run)
    titled = sorted(groups, key=lambda title: -len(groups[title][0].curve[0]))
    panels = [(title, columns) for title in titled for columns in _panels(groups[title][0])]
    figure, axes = grid(len(panels), 2, (5.2, 2.7))
    for ax, (title, columns) in zip(axes, panels, strict=True):
        members = groups[title]
        colours = colours_of(run.scores[0].system for run in members)
        for run in members:
            system, epochs = run.scores[0].system, [point["epoch"] for point in run.curve]
            for column in columns:
                dashed = column == "train_loss" and len(columns) > 1
                style, name = ("--", None) if dashed else (".-", named(system))
                values = [point[column] for point in run.curve]
                ax.plot(epochs, values, style, color=colours[system], label=name)
        label = "loss (dashed: train)" if len(columns) > 1 else columns[0].replace("_", " ")
        ax.set(xlabel="epoch", ylabel=label)
        ax.set_title(title, fontsize="medium", parse_math=False)
        lines, names = ax.get_legend_handles_labels()
        once = dict(zip(names, lines, strict=True))
        if columns == _panels(members[0])[-1]:  # one legend for a group, clear of its lines
            legend = partial(ax.legend, frameon=False, fontsize="x-small", loc="center left")
            legend(once.values(), once.keys(), bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=90)


def draw_gains(tables: list[Table], path: Path) -> None:
    """Each task's leading test score by system, with the gain over its baseline."""
    tallest = max((len(table.values) for table in tables), default=0)
    figure, axes = grid(len(tables), 3 if len(tables) != 4 else 2, (4.2, 1.3 + 0.35 * tallest))
    colours = colours_of(system for table in tables for system in table.values)
    for ax, table in zip(axes, tables, strict=True):
        for system in table.values:
            mean, gain = table.mean(system, table.lead), table.gain(system)
            spread = table.spread(system, table.lead)
            bars = ax.barh(named(system), mean, xerr=spread, color=colours[system])
            label = f"{mean:.1f}" + ("" if gain is None else f" ({gain:+.1f})")
            ax.bar_label(bars, [label], padding=3, fontsize="small")
        ax.invert_yaxis()
        ax.set_xlim(0, 1.35 * ax.get_xlim()[1])
        ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(100, ax.get_xlim()[1])])
        over = f" (over {named(table.baseline)})" if table.baseline else ""
        ax.set_xlabel(" ".join(table.lead) + over)
        ax.set_title(table.title, fontsize="medium")
    figure.suptitle("The systems side by side")
    figure.savefig(path, dpi=90)


def training_figure(title: str, runs: list[Results]) -> Figure:
    """Train and dev perplexity, and beside them the gradient's norm."""
    figure, (fit, norms) = grid(2, 2, (5, 3.6))
    colours = colours_of(run.scores[0].system for run in runs)
    for run in runs:
        curve = {key: np.array([point[key] for point in run.curve]) for key in run.curve[0]}
        system, epochs = run.scores[0].system, curve["epoch"]
        fit.plot(epochs, np.exp(curve["train_loss"].clip(max=99)), "--", color=colours[system])
        fit.plot(epochs, curve["dev_perplexity"], ".-", color=colours[system], label=system)
        norms.plot(epochs, curve["gradient_norm"], ".-", color=colours[system])
    fit.set(xlabel="epoch", ylabel="perplexity (solid: dev; dashed: train)", yscale="log")
    lowest = min(point["dev_perplexity"] for run in runs for point in run.curve)
    if fit.get_ylim()[1] > 100 * lowest:  # a run that blew up leaves by the top
        fit.set_ylim(0.8 * min(np.min(line.get_ydata()) for line in fit.lines), 100 * lowest)
    norms.set(xlabel="epoch", ylabel="largest gradient norm, before clipping", yscale="log")
    fit.legend(frameon=False, fontsize="small")
    figure.suptitle(title, parse_math=False)
    return figure


def _panels(run: Results) -> list[list[str]]:
    columns = list(run.curve[0])
    losses = [column for column in columns if column.endswith("_loss")]
    scores = [column for column in columns if column.startswith("dev_") and column not in losses]
    return [losses, scores[:1]] if scores else [losses]
