"""The tables as Markdown."""

import re

from unrolled.reporting.summary import Column, Table


def render(study: str, tables: list[Table], commits: list[str]) -> str:
    lines = [f"# Results of the {study} study", ""]
    if commits:
        lines += [f"Trained at commit {', '.join(commits)}.", ""]
    lines += [
        "Settings and weights are chosen on dev. With several seeds, a cell is their mean ± their "
        "standard deviation. Every score is in [results.csv](results.csv).",
        "",
    ]
    for table in tables:
        lines += [f"## {table.title}", "", *_rows(table), ""]
        if table.notes:
            lines += [*(f"- {_escape(note)}" for note in table.notes), ""]
    return "\n".join(lines)


def _rows(table: Table) -> list[str]:
    found = dict.fromkeys(column for columns in table.values.values() for column in columns)
    columns = [
        (split, metric)
        for split, metric in found
        if metric == table.metric
        or (split == "test" and not metric.endswith(("_precision", "_recall")))
    ]
    gains = {system: table.gain(system) for system in table.values}
    compared = any(gain is not None for gain in gains.values())
    header = ["system", "runs", *(" ".join(column) for column in columns)]
    header += [f"test {table.metric} over random"] * compared
    rows = [header, ["---"] + ["---:"] * (len(header) - 1)]
    for system, values in table.values.items():
        runs = max(map(len, values.values()))
        rows.append([system, str(runs), *(_cell(table, system, column) for column in columns)])
        rows[-1] += ["" if gains[system] is None else f"{gains[system]:+.1f}"] * compared
    return [f"| {' | '.join(row)} |" for row in rows]


def _cell(table: Table, system: str, column: Column) -> str:
    if column not in table.values[system]:
        return ""
    mean, spread = table.mean(system, column), table.spread(system, column)
    if column[1] == "questions":
        return f"{mean:,.0f}"
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"


def _escape(text: str) -> str:
    """Notes can quote a user's labels."""
    return re.sub(r"([\\`*_\[\]<>&|~$])", r"\\\1", text)
