"""The gradient study: Jacobian norms and recall, both by distance."""

from pathlib import Path
from typing import Any

import numpy as np

from unrolled.reporting.figures import colours_of, grid
from unrolled.reporting.markdown import bullets, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.tracked import tracked
from unrolled.storage import read_json

_SHOWN = (1e-14, 1e6)
_ROUNDING = 1 + 1e-6


def jacobians(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for path in (folder / "jacobians.json" for folder in folders):
        if path.exists():
            content, image = read_json(path), f"jacobians-{path.parent.name}.png"
            _draw_jacobians(content["distances"], content["series"], out / image)
            bounded = [series for series in content["series"] if series["bound"]]
            under = [
                norm <= bound * _ROUNDING
                for series in bounded
                for norm, bound in zip(series["largest"], series["bound"], strict=True)
            ]
            notes = ["Each point is the median over places in the dev text."]
            notes += [
                "The bound, (‖U‖ · max f′) to the power of the distance, is for one Elman layer. "
                f"The largest norm is within it at {sum(under)} of {len(under)} points."
            ] * bool(under)
            lines += ["## How far a gradient reaches", "", f"![Jacobian norms]({image})", ""]
            lines += bullets(notes)
    return tracked(lines)


def recall(tables: list[Table], out: Path) -> list[str]:
    table = next((t for t in tables if (t.task, t.dataset) == ("recall", "synthetic")), None)
    if table is None:
        return []
    runs = {
        system: {int(metric.rpartition("_")[2]): found for (_, metric), found in columns.items()}
        for system, columns in table.values.items()
    }
    distances = sorted({distance for found in runs.values() for distance in found})
    figure, (ax,) = grid(1, 1, (7.5, 3.8))
    colours = colours_of(runs)
    for index, (system, found) in enumerate(runs.items()):
        places = np.array(list(found)) * 1.035 ** (index - len(runs) / 2)  # so that ties show
        means = [np.mean(values) for values in found.values()]
        ax.plot(places, means, "o-", markersize=4, color=colours[system], label=system)
    ax.set(xscale="log", xlabel="distance", ylabel="test accuracy", ylim=(0, 104))
    ax.set_xticks(distances, [str(distance) for distance in distances])
    ax.minorticks_off()
    figure.legend(frameon=False, fontsize="small", loc="outside right center")
    figure.savefig(out / "recall.png", dpi=90)
    rows = [[s, *(_spread(found.get(d, [])) for d in distances)] for s, found in runs.items()]
    return [
        *("## Long-range recall", "", "![Recall by distance](recall.png)", ""),
        *pipe_table(["system", *map(str, distances)], rows),
        *bullets(table.notes),
    ]


def _spread(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(f"{value:.0f}" for value in values)
    return f"{np.mean(values):.0f} ± {np.std(values, ddof=1):.0f}"


def _draw_jacobians(distances: list[int], series: list[dict[str, Any]], path: Path) -> None:
    figure, axes = grid(2, 2, (5.2, 4))
    colours = colours_of(one["system"] for one in series)
    for ax, weights in zip(axes, ("untrained", "trained"), strict=True):
        ax.set(title=weights, xlabel="distance t − k", yscale="log", ylim=_SHOWN)
        for one in (one for one in series if one["weights"] == weights):
            colour = colours[one["system"]]
            ax.plot(distances, one["median"], ".-", color=colour, label=one["system"])
            if one["bound"]:
                ax.plot(distances, np.minimum(one["bound"], 1e99), ":", color=colour)
    axes[0].set_ylabel(r"norm of $\partial h_t / \partial h_k$ (dotted: bound)")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, loc="outside right center")
    figure.savefig(path, dpi=90)
