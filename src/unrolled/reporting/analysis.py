"""What lies behind a task's scores.

Errors, sweeps, a biLM's layers, doubtful labels, and the score against depth and against labels.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from unrolled.reporting.figures import colours_of, embedded, grid
from unrolled.reporting.markdown import bullets, escape, paragraph, percent, pipe_table
from unrolled.reporting.summary import Table, named, subject
from unrolled.reporting.tables import cell, gain_cell, verdict
from unrolled.reporting.tracked import tracked
from unrolled.runtime.predictor import Record
from unrolled.scoring.results import NOTHING, WRONG_ENDS
from unrolled.storage import read_json

_Part = Literal["types", "phrases", "confusion"]
_SHOWN, _LONGEST = 5, 100
_SUSPECT = ["text", "given", "model"]


def errors(table: Table) -> list[str]:
    systems = [system for system, runs in table.details.items() if "errors" in runs[0]]
    if not systems:
        return []
    best, rows = table.best(systems), []
    runs = len(table.details[best])
    suffixes: dict[_Part, str] = {"types": "", "phrases": " in training"}
    for part, suffix in suffixes.items():
        pooled = {system: _pooled(table, system, part) for system in systems}
        for name, counts in sorted(pooled[best].items()):
            rows.append([escape(name) + suffix, f"{counts['gold'] / runs:,.0f}"])
            rows[-1] += [_f1(pooled[system][name]) for system in systems]
    confusion = _pooled(table, best, "confusion")
    types = sorted(_pooled(table, best, "types"))
    columns = [*types, WRONG_ENDS, NOTHING]
    matrix = [
        [escape(gold), *(f"{n / runs:,.1f}" if (n := confusion[gold][c]) else "" for c in columns)]
        for gold in [*types, NOTHING]
    ]
    return [
        *(f"### {table.task}: test f1 by kind of span", ""),
        *pipe_table(["spans", "gold", *map(named, systems)], rows),
        *bullets(["A phrase is seen if the same words were a span, of any type, in training."]),
        *(f"What {subject(best)} predicts for each gold span, as the mean of its runs:", ""),
        *pipe_table(["gold", *map(escape, columns)], matrix),
    ]


def span_types(tables: list[Table]) -> Iterator[dict[str, str | int]]:
    """Test counts for each type of span, summed over a system's runs."""
    for table in tables:
        for system in (system for system, runs in table.details.items() if "errors" in runs[0]):
            for label, counts in sorted(_pooled(table, system, "types").items()):
                spans, f1 = {k: counts[k] for k in ("gold", "predicted", "right")}, _f1(counts)
                yield {"task": table.task, "system": system, "type": label, **spans, "f1": f1}


def _pooled(table: Table, system: str, part: _Part) -> dict[str, Counter[str]]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for run in table.details[system]:
        for name, counts in run["errors"][part].items():
            totals[name].update(counts)
    return totals


def _f1(counts: Counter[str]) -> str:
    spans = counts["predicted"] + counts["gold"]
    return f"{200 * counts['right'] / spans:.1f}" if spans else ""


def sweeps(table: Table) -> list[str]:
    """Each trial's mean dev score by system, and how many runs chose it."""
    cells: dict[str, dict[str, list[tuple[float, bool]]]] = {}
    for system, runs in table.details.items():
        for trials in (run["sweep"] for run in runs if "sweep" in run):
            best = np.argmax([score for _, score in trials])
            for index, (change, score) in enumerate(trials):
                words = (f"{k} {v}" for part in change.values() for k, v in part.items())
                row = cells.setdefault(escape(", ".join(words)), {})
                row.setdefault(system, []).append((score, bool(index == best)))
    if not cells:
        return []
    systems = list(dict.fromkeys(system for row in cells.values() for system in row))

    def shown(trials: list[tuple[float, bool]]) -> str:
        scores, chosen = np.array(trials).T
        return f"{scores.mean():.1f} ({chosen.sum():.0f})"

    rows = [[k, *(shown(row[s]) if s in row else "" for s in systems)] for k, row in cells.items()]
    return [
        *(f"### {table.task}: dev {table.metric} in the sweep", ""),
        *pipe_table(["settings", *map(named, systems)], rows),
        *bullets(["In brackets is the number of runs that chose these settings."]),
    ]


def mixes(tables: list[Table], out: Path) -> list[str]:
    """The learned weight of each biLM layer, as the mean of a system's runs."""
    means: dict[str, NDArray[np.float64]] = {}  # each (layers,)
    for table in tables:
        for system, runs in table.details.items():
            for index, weights in enumerate(zip(*(run["mixes"] for run in runs), strict=False)):
                name = f"{table.task}, {system}" + (f" ({index + 1})" if index else "")
                means[name] = np.mean([w for w in weights if len(w) == len(weights[0])], 0)
    if not means:
        return []
    figure, (ax,) = grid(1, 1, (7, 1.3 + 0.35 * len(means)))
    left = np.zeros(len(means))
    for depth in range(max(map(len, means.values()))):
        shares = [weights[depth] if depth < len(weights) else 0 for weights in means.values()]
        colour = ("#CCCCCC", "#56B4E9", "#E69F00", "#009E73", "#CC79A7")[depth % 5]
        bars = ax.barh(list(means), shares, left=left, color=colour, label=f"layer {depth}")
        ax.bar_label(bars, [f"{s:.2f}" if s > 0.06 else "" for s in shares], label_type="center")
        left += shares
    ax.invert_yaxis()
    ax.set(xlim=(0, 1), xlabel="learned weight; layer 0 has no context")
    figure.legend(frameon=False, loc="outside right center")
    image = embedded(figure, out / "mixes.png", "Weights by layer")
    return ["## The learned mix of the biLM's layers", "", *image]


def contexts(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for probe in (read_json(folder / "contexts.json") for folder in folders):
        for word in probe["words"]:
            near = escape(", ".join(word["neighbours"])) or "none, since it lacks the word"
            lines += [f'## The nearest uses of "{escape(word["word"])}"', ""]
            lines += [f"In {probe['beside']}, every use has the same neighbours: {near}.", ""]
            rows = [
                ["" if rank else escape(query["query"]), escape(sentence)]
                for query in word["queries"]
                for rank, sentence in enumerate(query["nearest"] or [""])
            ]
            column = f"nearest of {word['searched']:,} in the top layer of {probe['embedding']}"
            lines += pipe_table(["sentence", column], rows, text_columns=2)
    return lines


def audits(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for folder in folders:
        audit = read_json(folder / "audit.json")
        task, folds = audit["task"], audit["folds"]
        if audit["examples"]:
            lines += tracked([f"## Labels to check: {task}", ""])
            lines += _suspects(audit, folds, folder / "suspects.csv", "training", "train")
        phrases = [
            [_cell(row["phrase"]), _cell(", ".join(f"{k} {n}" for k, n in row["labels"].items()))]
            for row in audit["phrases"][:_SHOWN]
        ]
        if phrases:
            lines += ["These are labelled in more than one way, which may be right:", ""]
            lines += pipe_table(["phrase", "labels"], phrases, text_columns=2)
        if silver := audit.get("silver"):
            lines += tracked([f"## Silver labels to check first: {task}", ""])
            lines += _suspects(silver, folds, folder / "silver.csv", "silver", "silver")
    return lines


def _suspects(found: Record, folds: int, listed: Path, called: str, file: str) -> list[str]:
    rows = [[_cell(row[key]) for key in _SUSPECT] for row in found["suspects"][:_SHOWN]]
    note = (
        f"In {folds} folds, models that had not seen them would label "
        f"{found['disputed']:,} of the {found['examples']:,} {called} examples otherwise. "
        f"Often the model is the one that is wrong. {escape(listed.as_posix())} has the first "
        f"{len(found['suspects']):,}, each with its number in the prepared {file}.jsonl."
    )
    return [
        *(pipe_table(_SUSPECT, rows, text_columns=3) if rows else []),
        *tracked(bullets([note])),
    ]


def _cell(text: str) -> str:
    return escape(f"{text[:_LONGEST]}…" if len(text) > _LONGEST else text)


def depth_figure(table: Table, out: Path) -> list[str]:
    """Shown if systems with one `budget` differ in their layers. Of two that don't, the first."""
    series: dict[tuple[int, bool], dict[int, str]] = {}
    for system, (first, *_) in table.details.items():
        if budget := (shape := first["shape"]).get("budget"):
            key = (budget, shape["bidirectional"])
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
        shown = {n: f"{cell(table, system)} ({units[n]})" for n, system in ordered}
        rows.append([f"{budget:,}", ways, *(shown.get(layers, "") for layers in depths)])
        sentences.append(verdict(table, list(systems.values()), over=ordered[0][1]))
    ax.set(xlabel="layers", ylabel=" ".join(table.lead), xticks=depths)
    ax.set_title(table.title, fontsize="medium")
    figure.legend(frameon=False, title="weights", loc="outside right center")
    return [
        *(f"### {table.task}: test {table.metric} by layers", ""),
        *pipe_table(["weights", "reads", *map(str, depths)], rows, text_columns=2),
        "- In brackets are the units of a layer in one direction.",
        *(f"- {sentence}" for sentence in sentences if sentence),
        *("", *embedded(figure, out / f"depth-{table.task}.png", "Score against depth")),
    ]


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
        *bullets([_curve_method(tables[0])]),
        *embedded(figure, out / f"labels-{whole.task}.png", "Score against labels"),
    ]


def _curve_method(fewest: Table) -> str:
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
