"""Train and dev curves, and the bar chart of what pretraining bought."""

from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unrolled.reporting.summary import Table
from unrolled.scoring.results import Results

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_FIXED = {"memorise": "#CCCCCC", "copy": "#CCCCCC", "random": "#666666"}
_FIXED |= {"word2vec": "#E69F00", "bilm": "#0072B2"}
_OTHERS = ["#009E73", "#CC79A7", "#D55E00", "#56B4E9"]


def curve_group(run: Results) -> str:
    """Runs whose losses can share an axis."""
    score = run.scores[0]
    if "dev_loss" not in run.curve[0]:
        return f"word vectors: {score.system}"
    return score.task + (f" ({score.labels})" if score.labels else "")


def draw_curves(runs: list[Results], path: Path) -> None:
    """Losses, and beside them the dev score, for each task."""
    groups: dict[str, list[Results]] = {}
    for run in runs:
        if run.curve:
            groups.setdefault(curve_group(run), []).append(run)
    panels = [
        (title, members, columns)
        for title, members in sorted(groups.items(), key=lambda group: -len(group[1][0].curve[0]))
        for columns in _panels(members[0])
    ]
    figure, axes = _grid(len(panels), 2, (4.6, 2.7))
    colours = _colours(run.scores[0].system for run in runs if run.curve)
    for ax, (title, members, columns) in zip(axes, panels, strict=True):
        for run in members:
            system, epochs = run.scores[0].system, [point["epoch"] for point in run.curve]
            for column in columns:
                dashed = column == "train_loss" and len(columns) > 1
                ax.plot(
                    epochs,
                    [point[column] for point in run.curve],
                    "--" if dashed else ".-",
                    color=colours[system],
                    label=None if dashed else system,
                )
        label = "loss (dashed: train)" if len(columns) > 1 else columns[0].replace("_", " ")
        ax.set(title=title, xlabel="epoch", ylabel=label)
        lines, names = ax.get_legend_handles_labels()
        once = dict(zip(names, lines, strict=True))
        ax.legend(once.values(), once.keys(), frameon=False, fontsize="small")
    figure.savefig(path, dpi=90)


def draw_gains(tables: list[Table], path: Path) -> None:
    """Each task's leading test score by system, with the gain over random embeddings."""
    tallest = max((len(table.values) for table in tables), default=0)
    figure, axes = _grid(len(tables), 3 if len(tables) != 4 else 2, (4.2, 1.3 + 0.35 * tallest))
    colours = _colours(system for table in tables for system in table.values)
    for ax, table in zip(axes, tables, strict=True):
        for system in table.values:
            mean, gain = table.mean(system, table.lead), table.gain(system)
            bars = ax.barh(
                system, mean, xerr=table.spread(system, table.lead), color=colours[system]
            )
            label = f"{mean:.1f}" + ("" if gain is None else f" ({gain:+.1f})")
            ax.bar_label(bars, [label], padding=3, fontsize="small")
        ax.invert_yaxis()
        ax.set_xlim(0, 1.35 * ax.get_xlim()[1])
        ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(100, ax.get_xlim()[1])])
        ax.set_xlabel(" ".join(table.lead))
        ax.set_title(table.title, fontsize="medium")
    figure.suptitle("What pretraining bought (in brackets: over random embeddings)")
    figure.savefig(path, dpi=90)


def _panels(run: Results) -> list[list[str]]:
    columns = list(run.curve[0])
    losses = [column for column in columns if column.endswith("_loss")]
    scores = [column for column in columns if column.startswith("dev_") and column not in losses]
    return [losses, scores[:1]] if scores else [losses]


def _grid(count: int, across: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    across = max(1, min(across, count))
    down = max(1, -(-count // across))
    figure = Figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
    axes = [figure.add_subplot(down, across, index + 1) for index in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _colours(systems: Iterable[str]) -> dict[str, str]:
    others = cycle(_OTHERS)
    return {system: _FIXED.get(system) or next(others) for system in dict.fromkeys(systems)}
