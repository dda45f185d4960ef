"""The tables as Markdown."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from unrolled.reporting.summary import Column, Table, named
from unrolled.reporting.verdicts import interval, verdict

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
METHOD = (
    "Settings and weights are chosen on dev, where there is one. With several seeds or folds, a "
    "cell is their mean ± their standard deviation. "
    "Square brackets hold a 95% interval, which counts the test "
    "sample, the noise of training, and the choice among a table's systems. It takes three runs."
)
_APART = "Whatever may quote the data is only in report.html, which git ignores."


def render(
    study: str, advice: list[str], body: list[str], commits: list[str], notes: list[str]
) -> str:
    lines = [f"# Results of the {study} study", "", *advice, *["## Method", ""] * bool(advice)]
    if commits:
        lines += [f"Trained at commit {', '.join(commits)}.", ""]
    lines += [f"{METHOD} Every score is in [results.csv](results.csv). {_APART}", ""]
    return "\n".join([*lines, *bullets(notes), *body])


def short_commit(commit: str) -> str:
    sha, dash, mark = commit.partition("-")
    return sha[:10] + dash + mark


def score_table(table: Table) -> list[str]:
    share = f", with {percent(table.fraction)} of the labels" * (table.fraction < 1)
    lines = [f"## {table.title}{share}", "", *_rows(table)]
    return [*lines, *paragraph(verdict(table)), *bullets(table.notes)]


def paragraph(text: str) -> list[str]:
    return [text, ""] if text else []


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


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
    compared = any(table.gain(system) is not None for system in table.values)
    header = ["system", "runs", *(" ".join(column) for column in columns)]
    header += [f"test {table.metric} over {named(str(table.baseline))}"] * compared
    rows = []
    for system, values in table.values.items():
        runs = max(map(len, values.values()))
        rows.append(
            [named(system), str(runs), *(cell(table, system, column) for column in columns)]
        )
        rows[-1] += [gain_cell(table, system)] * compared
    return pipe_table(header, rows)


def gain_cell(table: Table, system: str) -> str:
    if (gain := table.gain(system)) is None:
        return ""
    found = table.interval(system, str(table.baseline))
    return interval(found) if found else f"{gain:+.1f}"


def cell(table: Table, system: str, column: Column) -> str:
    if column not in table.values[system]:
        return ""
    mean, spread = table.mean(system, column), table.spread(system, column)
    if column[1] == "questions":
        return f"{mean:,.0f}"
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"
