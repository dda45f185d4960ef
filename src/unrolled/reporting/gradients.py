"""The gradient study: Jacobian norms and recall, both by distance."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from unrolled.gradients.stages import NormSeries
from unrolled.reporting.figures import colours_of, embedded, grid
from unrolled.reporting.markdown import bullets, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.tracked import tracked
from unrolled.storage import read_json

_SHOWN = (1e-14, 1e6)
_ROUNDING = 1 + 1e-6


def jacobians(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for folder in (folder for folder in folders if (folder / "jacobians.json").exists()):
        content = read_json(folder / "jacobians.json")
        under = [
            norm <= bound * _ROUNDING
            for series in content["series"]
            for norm, bound in zip(series["largest"], series["bound"] or (), strict=False)
        ]
        notes = ["Each point is the median over places in the dev text."]
        if under:
            notes.append(
                "The bound, (‖U‖ · max f′) to the power of the distance, is for one Elman layer. "
                f"The largest norm is within it at {sum(under)} of {len(under)} points."
            )
        figure = _jacobian_figure(content["distances"], content["series"])
        image = embedded(figure, out / f"jacobians-{folder.name}.png", "Jacobian norms")
        lines += ["## How far a gradient reaches", "", *image, *bullets(notes)]
    return tracked(lines)


def recall(tables: list[Table], out: Path) -> list[str]:
    table = next((t for t in tables if (t.task, t.dataset) == ("recall", "synthetic")), None)
    if table is None:
        return []
    runs = {
        system: {int(metric.rpartition("_")[2]): scores for (_, metric), scores in columns.items()}
        for system, columns in table.values.items()
    }
    distances = sorted({distance for scores in runs.values() for distance in scores})
    figure, (ax,) = grid(1, 1, (7.5, 3.8))
    colours = colours_of(runs)
    for index, (system, scores) in enumerate(runs.items()):
        places = np.array(list(scores)) * 1.035 ** (index - len(runs) / 2)  # so that ties show
        means = [np.mean(values) for values in scores.values()]
        ax.plot(places, means, "o-", markersize=4, color=colours[system], label=system)
    ax.set(xscale="log", xlabel="distance", ylabel="test accuracy", ylim=(0, 104))
    ax.set_xticks(distances, [str(distance) for distance in distances])
    ax.minorticks_off()
    figure.legend(frameon=False, fontsize="small", loc="outside right center")
    rows = [[s, *(_spread(scores.get(d, [])) for d in distances)] for s, scores in runs.items()]
    return [
        *("## Long-range recall", "", *embedded(figure, out / "recall.png", "Recall by distance")),
        *pipe_table(["system", *map(str, distances)], rows),
        *bullets(table.notes),
    ]


def _spread(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(f"{value:.0f}" for value in values)
    return f"{np.mean(values):.0f} ± {np.std(values, ddof=1):.0f}"


def _jacobian_figure(distances: list[int], series: list[NormSeries]) -> Figure:
    figure, axes = grid(2, 2, (5.2, 4))
    colours = colours_of(norms["system"] for norms in series)
    for ax, weights in zip(axes, ("untrained", "trained"), strict=True):
        ax.set(title=weights, xlabel="distance t − k", yscale="log", ylim=_SHOWN)
        for norms in (norms for norms in series if norms["weights"] == weights):
            colour = colours[norms["system"]]
            ax.plot(distances, norms["median"], ".-", color=colour, label=norms["system"])
            if norms["bound"]:
                ax.plot(distances, np.minimum(norms["bound"], 1e99), ":", color=colour)
    axes[0].set_ylabel(r"norm of $\partial h_t / \partial h_k$ (dotted: bound)")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, loc="outside right center")
    return figure
