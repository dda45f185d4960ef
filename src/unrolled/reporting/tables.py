"""Tables of scores, each with the sentence that says whether its gain is real."""

from unrolled.reporting.markdown import bullets, escape, paragraph, percent, pipe_table
from unrolled.reporting.settings import Overview
from unrolled.reporting.summary import OUTCOMES, Column, Table, compared, interval, named, subject


def score_table(table: Table) -> list[str]:
    lines = [f"## {titled(table)}", "", *_score_rows(table)]
    return [*lines, *paragraph(verdict(table)), *bullets(table.notes)]


def titled(table: Table) -> str:
    share = f", with {percent(table.fraction)} of the labels" if table.fraction < 1 else ""
    return table.title + share


def _score_rows(table: Table) -> list[str]:
    scored = dict.fromkeys(column for columns in table.values.values() for column in columns)
    columns = [
        (split, metric)
        for split, metric in scored
        if metric == table.metric
        or (split == "test" and not metric.endswith(("_precision", "_recall")))
    ]
    header = ["system", "runs", *(" ".join(column) for column in columns)]
    if has_gains := any(table.gain(system) is not None for system in table.values):
        header.append(f"test {table.metric} over {named(str(table.baseline))}")
    rows = []
    for system, values in table.values.items():
        runs = str(max(map(len, values.values())))
        rows.append([named(system), runs, *(cell(table, system, column) for column in columns)])
        if has_gains:
            rows[-1].append(gain_cell(table, system))
    return pipe_table(header, rows)


def verdict(table: Table, among: list[str] | None = None, over: str | None = None) -> str:
    """On the best of the systems. Empty if there is nothing to compare."""
    baseline = over or table.baseline
    others = [system for system in among or table.ours if system != baseline]
    if baseline is None or not others:
        return ""
    best, rivals = table.best(others), [baseline]
    # Besides the baseline, the best has to beat vectors that know no context: a probe's are layer0.
    if static := [s for s in others if s == "layer0" or table.pretrained.get(s) is False]:
        rivals.append(table.best(static))
    if not among:
        networks = [system for system in others if system in table.details]
        rivals += [table.best(networks)] if networks else []
        rivals += filter(None, [table.simple, *table.outside])
    gains = {rival: table.interval(best, rival) for rival in rivals if rival != best}
    clauses = [compared(gain, rival) for rival, gain in gains.items() if gain]
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return f"In test {table.metric}, {subject(best)} is {'; '.join(clauses)}." if clauses else ""


def cell(table: Table, system: str, column: Column | None = None) -> str:
    """By default, of the leading score."""
    if (column := column or table.lead) not in table.values.get(system, ()):
        return ""
    mean, spread = table.mean(system, column), table.spread(system, column)
    if column[1] == "questions":
        return f"{mean:,.0f}"
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"


def gain_cell(table: Table, system: str) -> str:
    if (gain := table.gain(system)) is None:
        return ""
    return _lead(table, system, str(table.baseline)) or f"{gain:+.1f}"


def overview(tables: list[Table], settings: Overview | None) -> list[str]:
    """Several tasks in one table, and apart from it what was published for them."""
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
        rows = []
        for task, scores in settings.published.items():
            rows.append([task, escape(scores.differs), f"{scores.baseline:g}"])
            rows[-1] += [f"{scores.pretrained:g}", _reduction(scores.pretrained, scores.baseline)]
        lines += [f"Published ({escape(settings.source)}):", ""]
        lines += pipe_table(header, rows, text_columns=2)
    return lines


def _row(table: Table, systems: list[str]) -> list[str]:
    row = [table.title, table.metric, *(cell(table, s) for s in ("random", *systems))]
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
    clauses = [f"{words} on {', '.join(tasks)}" for words, tasks in outcomes.items() if tasks]
    listed = "; it ".join(clauses)
    return f"Against {named(rival)}, what {system} brings {listed}." if listed else ""
