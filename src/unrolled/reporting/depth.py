"""Deep and narrow against shallow and wide, at a fixed number of weights."""

from pathlib import Path

from unrolled.reporting.canvas import colours_of, grid
from unrolled.reporting.markdown import cell, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.verdicts import verdict


def depth_figure(table: Table, out: Path) -> list[str]:
    """Shown if systems with one `budget` differ in their layers. Of two that don't, the first."""
    series: dict[tuple[int, bool], dict[int, str]] = {}
    for system, (first, *_) in table.details.items():
        if (shape := first["shape"]).get("budget"):
            key = (shape["budget"], shape["bidirectional"])
            series.setdefault(key, {}).setdefault(shape["layers"], system)
    depths = sorted({layers for systems in series.values() for layers in systems})
    if len(depths) < 2:
        return []
    figure, (ax,) = grid(1, 1, (7.5, 3.8))
    colours, rows, sentences = colours_of(str(budget) for budget, _ in sorted(series)), [], []
    for place, ((budget, both), systems) in enumerate(sorted(series.items())):
        ways, ordered = "bidirectional" if both else "left to right", sorted(systems.items())
        ax.errorbar(
            [layers + 0.04 * (place - (len(series) - 1) / 2) for layers, _ in ordered],
            [table.mean(system, table.lead) for _, system in ordered],
            [table.spread(system, table.lead) or 0 for _, system in ordered],
            fmt="o-" if both else "s--",
            c=colours[str(budget)],
            label=f"{budget:,}, {ways}",
            elinewidth=0.6,
        )
        units = {layers: table.details[system][0]["shape"]["hidden"] for layers, system in ordered}
        shown = {n: f"{cell(table, system, table.lead)} ({units[n]})" for n, system in ordered}
        rows.append([f"{budget:,}", ways, *(shown.get(layers, "") for layers in depths)])
        sentences.append(verdict(table, list(systems.values()), over=ordered[0][1]))
    ax.set(xlabel="layers", ylabel=" ".join(table.lead), xticks=depths)
    ax.set_title(table.title, fontsize="medium")
    figure.legend(frameon=False, title="weights", loc="outside right center")
    figure.savefig(out / f"depth-{table.task}.png", dpi=90)
    return [
        *(f"### {table.task}: test {table.metric} by layers", ""),
        *pipe_table(["weights", "reads", *map(str, depths)], rows, text_columns=2),
        "- In brackets are the units of a layer in one direction.",
        *(f"- {sentence}" for sentence in sentences if sentence),
        *("", f"![Score against depth](depth-{table.task}.png)", ""),
    ]
