"""The tables as Markdown."""

import re
from collections.abc import Iterable

from unrolled.reporting.summary import Column, Table


def render(study: str, sections: list[list[str]], commits: list[str], notes: list[str]) -> str:
    lines = [f"# Results of the {study} study", ""]
    if commits:
        lines += [f"Trained at commit {', '.join(commits)}.", ""]
    lines += [
        "Settings and weights are chosen on dev. With several seeds, a cell is their mean ± their "
        "standard deviation. Every score is in [results.csv](results.csv).",
        "",
        *bullets(notes),
    ]
    return "\n".join(lines + [line for section in sections for line in section])


def score_table(table: Table) -> list[str]:
    return [f"## {table.title}", "", *_rows(table), *bullets(table.notes)]


def pipe_table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> list[str]:
    """Columns after the first ``text_columns`` are aligned right."""
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return [*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), ""]


def bullets(notes: Iterable[str]) -> list[str]:
    lines = [f"- {escape(note)}" for note in notes]
    return [*lines, ""] if lines else []


def escape(text: str) -> str:
    """Make a user's text plain text on one line."""
    return re.sub(
        r"([\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.splitlines())
    )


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
    rows = []
    for system, values in table.values.items():
        runs = max(map(len, values.values()))
        rows.append([system, str(runs), *(_cell(table, system, column) for column in columns)])
        rows[-1] += ["" if gains[system] is None else f"{gains[system]:+.1f}"] * compared
    return pipe_table(header, rows)


def _cell(table: Table, system: str, column: Column) -> str:
    if column not in table.values[system]:
        return ""
    mean, spread = table.mean(system, column), table.spread(system, column)
    if column[1] == "questions":
        return f"{mean:,.0f}"
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"
