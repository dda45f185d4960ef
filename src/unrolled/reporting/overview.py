"""Several tasks in one table, and apart from it what was published for them."""

from unrolled.reporting.markdown import bullets, cell, escape, gain_cell, paragraph, pipe_table
from unrolled.reporting.settings import Overview
from unrolled.reporting.summary import Table, named
from unrolled.reporting.verdicts import OUTCOMES, interval


def overview(tables: list[Table], settings: Overview | None) -> list[str]:
    if settings is None:
        return []
    tables = [table for task in settings.tasks for table in tables if table.task == task]
    in_context = {system: does for table in tables for system, does in table.pretrained.items()}
    systems = list(in_context)
    pairs = [(a, b) for a in systems for b in systems if in_context[a] and not in_context[b]]
    header = ["task", "test score", named("random"), *systems]
    header += [f"{system}: {part}" for system in systems for part in ("gain", "error reduction")]
    header += [f"{system} over {rival}" for system, rival in pairs]
    rows = [_row(table, systems) + [_lead(table, *pair) for pair in pairs] for table in tables]
    lines = ["## What pretraining buys", "", *pipe_table(header, rows, text_columns=2)]
    compared = [(system, "random") for system in systems] + pairs
    lines += paragraph(" ".join(filter(None, (_verdict(tables, *pair) for pair in compared))))
    lines += bullets(
        ["Gains are over no pretraining. Error reduction is the gain's share of its error."]
    )
    if settings.published:
        header = ["task", "how it differs from ours", "baseline", "pretrained", "error reduction"]
        rows = [
            [task, escape(one.differs), f"{one.baseline:g}", f"{one.pretrained:g}"]
            for task, one in settings.published.items()
        ]
        for row, one in zip(rows, settings.published.values(), strict=True):
            row.append(_reduction(one.pretrained, one.baseline))
        lines += [f"Published ({escape(settings.source)}):", ""]
        lines += pipe_table(header, rows, text_columns=2)
    return lines


def _row(table: Table, systems: list[str]) -> list[str]:
    row = [table.title, table.metric]
    row += [cell(table, s, table.lead) if s in table.values else "" for s in ("random", *systems)]
    for system in systems:
        if system in table.values and table.baseline == "random":
            means = (table.mean(name, table.lead) for name in (system, "random"))
            row += [gain_cell(table, system), _reduction(*means)]
        else:
            row += ["", ""]
    return row


def _lead(table: Table, system: str, rival: str) -> str:
    gain = table.interval(system, rival)
    return interval(gain) if gain else ""


def _reduction(score: float, baseline: float) -> str:
    return f"{(score - baseline) / (100 - baseline):.1%}" if baseline < 100 else ""


def _verdict(tables: list[Table], system: str, rival: str) -> str:
    outcomes: dict[str, list[str]] = {words: [] for words in OUTCOMES.values()}
    for table in tables:
        if gain := table.interval(system, rival):
            outcomes[OUTCOMES[gain.outcome]].append(table.task)
    found = [f"{words} on {', '.join(tasks)}" for words, tasks in outcomes.items() if tasks]
    return f"Against {named(rival)}, what {system} brings {'; it '.join(found)}." if found else ""
