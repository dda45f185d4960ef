"""Label-efficiency curves: the test score against the fraction of the labels."""

from pathlib import Path

from unrolled.reporting.figures import colours_of, embedded, grid
from unrolled.reporting.markdown import bullets, paragraph, percent, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.tables import cell, gain_cell, verdict
from unrolled.reporting.verdicts import named


def label_curve(tables: list[Table], out: Path) -> list[str]:
    """``tables`` are one task's."""
    tables = sorted((table for table in tables if table.trained), key=lambda t: t.fraction)
    if len(tables) < 2:
        return []
    whole = tables[-1]
    systems = list(dict.fromkeys(s for table in reversed(tables[:-1]) for s in table.trained))
    figure, (ax,) = grid(1, 1, (6, 3.8))
    for system, colour in colours_of(systems).items():
        scored = {table.fraction: table for table in tables if system in table.values}
        means = [table.mean(system, table.lead) for table in scored.values()]
        spreads = [table.spread(system, table.lead) or 0 for table in scored.values()]
        ax.errorbar(list(scored), means, spreads, fmt="o-", c=colour, label=named(system))
    ax.set(xscale="log", xlabel="fraction of the training labels", ylabel=" ".join(whole.lead))
    drawn = [table.fraction for table in tables if set(systems) & set(table.values)]
    ax.set_xticks(drawn, list(map(percent, drawn)))
    ax.minorticks_off()
    ax.set_title(whole.title, fontsize="medium")
    ax.legend(frameon=False)

    compared = [s for s in systems if whole.baseline in systems and s != whole.baseline]
    header = ["labels", "sentences", "runs", *map(named, systems)]
    header += [f"{system} over {named(str(whole.baseline))}" for system in compared]
    rows = []
    for table in tables:
        first = next(iter(table.details), table.trained[0])
        sentences = f"{table.details[first][0]['examples']:,}" if first in table.details else ""
        runs = sorted({len(table.values[s][table.lead]) for s in systems if s in table.values})
        rows.append([percent(table.fraction), sentences, ", ".join(map(str, runs))])
        rows[-1] += [cell(table, s) for s in systems]
        rows[-1] += [gain_cell(table, s) if s in table.values else "" for s in compared]
    sentence = verdict(tables[0])
    return [
        *(f"### {whole.task}: test {whole.metric} by fraction of the labels", ""),
        *pipe_table(header, rows),
        *paragraph(sentence and f"With {percent(tables[0].fraction)}: i{sentence[1:]}"),
        *bullets([_method(tables[0])]),
        *embedded(figure, out / f"labels-{whole.task}.png", "Score against labels"),
    ]


def _method(fewest: Table) -> str:
    shrunk = {s: n for s, runs in fewest.details.items() if (n := runs[0].get("dev_examples"))}
    if fewest.is_cross_validated:
        return "Each fraction is of a fold's training labels. Fewer labels get more epochs."
    if not shrunk:
        return "Every fraction picks its weights on the whole dev set, and trains for more epochs."
    some = f"Each of {', '.join(map(named, shrunk))}"
    who = "Every system" if len(shrunk) == len(fewest.details) else some
    return (
        f"{who} picks its weights on the same fraction of dev: {max(shrunk.values()):,} examples "
        f"at {percent(fewest.fraction)}. Except for students, fewer labels get more epochs."
    )
