"""A task's predictions on test: scores by label, confusions, examples and their confidence."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from unrolled.data.examples import example_of
from unrolled.reporting.figures import embedded, grid
from unrolled.reporting.markdown import bullets, escape, pipe_table
from unrolled.reporting.summary import Table, named, subject
from unrolled.scoring.best import ScoredModel
from unrolled.storage import read_json, read_jsonl
from unrolled.tasks.calibration import BINS, calibration_error
from unrolled.tasks.comparison import Line
from unrolled.tasks.kind import task_kind

_SHOWN = 10
_THRESHOLDS = (0, 0.5, 0.7, 0.9)
_KINDS: dict[Literal["own", "calibrated"], tuple[str, str]] = {
    "own": ("as trained", "#999999"),
    "calibrated": ("calibrated", "#0072B2"),
}
_FEW = 10  # predictions in a bin, below which its point is noise
_CALIBRATION = (
    "The error is the expected calibration error over ten equal bins, as the mean of the runs. "
    "Under a threshold are the share of predictions that --threshold keeps, and how many of "
    "those are right."
)
_SCOPE = {
    True: "The threshold best tells held-out texts from your texts that are out of scope. "
    "Each half of those was judged by the threshold that the other half gave.",
    False: "The threshold is set to keep 95% of held-out texts. To see what it rejects, "
    "name a file of texts that fit no class under the task's data, as out_of_scope.",
}


class Counts(NamedTuple):
    gold: int
    predicted: int
    right: int

    @property
    def precision(self) -> float:
        return 100 * self.right / max(1, self.predicted)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(1, self.gold + self.predicted)


class Chosen:
    def __init__(self, model: ScoredModel) -> None:
        self.model, self.kind = model, task_kind(read_json(model.folder / "model.json")["kind"])
        self.rows = [row for path in model.predictions() for row in read_jsonl(path)]
        rows = [dict(row) for row in self.rows]
        self.predicted = [row.pop("predicted") for row in rows]
        self.test = [example_of(self.kind.example, row) for row in rows]

    @cached_property
    def by_label(self) -> dict[str, Counts]:
        """From the worst to the best. Empty for a kind that gives no labels."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        labelled = self.predicted if self.kind.gives_labels else []
        for gold, predicted in map(self.kind.marks, self.test, labelled):
            right = [mark for mark in predicted if mark in gold]
            for what, marks in zip(Counts._fields, (gold, predicted, right), strict=True):
                for mark in marks:
                    totals[mark.label][what] += 1
        counts = {k: Counts(*(n[what] for what in Counts._fields)) for k, n in totals.items()}
        return dict(sorted(counts.items(), key=lambda item: (item[1].f1, item[0])))

    def confusions(self) -> list[tuple[tuple[str, str], int]]:
        """Of whole texts' labels: gold and predicted, the commonest first."""
        if "labels" in self.kind.answer:  # no label stands in another's place
            return []
        pairs = zip((example.label for example in self.test), self.predicted, strict=True)
        return Counter(pair for pair in pairs if pair[0] != pair[1]).most_common()

    def unknown_share(self) -> float:
        """Of the test's words, those that none of the model's vocabularies has."""
        folder, known = self.model.folder, set[str]()
        embedding = sorted((folder / "embedding").rglob("*.json"))
        if not self.kind.gives_labels or any(path.name == "tokenizer.json" for path in embedding):
            return 0
        for path in (p for p in [folder / "vocabulary.json", *embedding] if p.stem == "vocabulary"):
            content = read_json(path)
            known.update(word.lower() for word in content.get("words") or content["terms"])
        words = [word for example in self.test for part in example.sentences for word in part]
        return sum(word.lower() not in known for word in words) / max(1, len(words))


def class_scores(task: str, chosen: Chosen | None) -> list[str]:
    if not chosen or not (rows := list(class_rows(task, chosen))):
        return []
    columns = ["gold", "precision", "recall", "f1"]
    worst = [[escape(str(row["class"])), *(str(row[k]) for k in columns)] for row in rows[:_SHOWN]]
    pairs = [[*map(escape, pair), str(n)] for pair, n in chosen.confusions()[:_SHOWN]]
    note = f"From the one run of {named(chosen.model.system)} that is in best/."
    if len(rows) > _SHOWN:
        note += f" These are the weakest {_SHOWN} of {len(rows)}, which are all in classes.csv."
    return [
        *(f"### {task}: test scores by class", ""),
        *pipe_table(["class", *columns], worst),
        *(pipe_table(["gold", "taken for", "times"], pairs, text_columns=2) if pairs else []),
        *bullets([note]),
    ]


def class_rows(task: str, chosen: Chosen) -> Iterator[dict[str, str | float]]:
    for label, counts in chosen.by_label.items() if not chosen.kind.tokenized else ():
        scores = {key: round(getattr(counts, key), 1) for key in ("precision", "recall", "f1")}
        row = {"task": task, "system": chosen.model.system, "class": label}
        yield {**row, **counts._asdict(), **scores}


class Examples(NamedTuple):
    task: str
    system: str
    total: int
    mistaken: int
    wrong: list[list[Line]]
    right: list[list[Line]]


def examples(task: str, chosen: Chosen, count: int) -> Examples:
    """Drawn at random, so that they are no better than the rest."""
    kind, system, rows = chosen.kind, subject(chosen.model.system), list(chosen.rows)
    random.Random(0).shuffle(rows)
    wrong, right = [], []
    for lines in map(kind.compared, rows):
        marks = {part.mark for _, parts in lines for part in parts}
        if "wrong" in marks:
            wrong.append(lines)
        elif "right" in marks or not kind.tokenized:
            right.append([line for line in lines if line[0] != "gold"])
    return Examples(task, system, len(rows), len(wrong), wrong[:count], right[: count // 2])


def reliability(table: Table, chosen: str, out: Path) -> list[str]:
    """How well confidences match the share of right answers, and what abstaining buys."""
    if not table.confidence:
        return []
    rows = []
    for system, runs in table.confidence.items():
        errors = (fmean(calibration_error(run[kind]) for run in runs) for kind in _KINDS)
        rows.append([named(system), *(f"{error:.3f}" for error in errors)])
        bins = np.sum([run["calibrated"] for run in runs], 0)
        for threshold in _THRESHOLDS:
            kept, _, right = bins[round(threshold * BINS) :].sum(0)
            share = f"{kept / max(1, bins[:, 0].sum()):.0%}: " if threshold else ""
            rows[-1].append(f"{share}{100 * right / kept:.1f}" if kept else "")
    header = ["system", "error as trained", "error calibrated", "right"]
    header += [f"from {threshold}" for threshold in _THRESHOLDS[1:]]
    shown = chosen if chosen in table.confidence else table.best([*table.confidence])
    figure = _reliability_figure(table, shown)
    return [
        *(f"### {table.task}: confidence on test", ""),
        *pipe_table(header, rows),
        *bullets([_CALIBRATION]),
        *embedded(figure, out / f"reliability-{table.task}.png", "Share right against confidence"),
    ]


def out_of_scope(table: Table) -> list[str]:
    rows = []
    for system, runs in table.scopes.items():
        rejected = [run["rejected"] for run in runs if "rejected" in run]
        rows.append([named(system), f"{fmean(run['kept'] for run in runs):.1f}%"])
        rows[-1].append(f"{fmean(rejected):.1f}%" if rejected else "not measured")
    if not rows:
        return []
    header = ["system", "test texts kept", "texts out of scope rejected"]
    note = _SCOPE[any("rejected" in runs[0] for runs in table.scopes.values())]
    return [f"### {table.task}: out of scope", "", *pipe_table(header, rows), *bullets([note])]


def _reliability_figure(table: Table, system: str) -> Figure:
    figure, (ax,) = grid(1, 1, (4.6, 4))
    ax.plot([0, 1], [0, 1], ":", c="#CCCCCC")
    for kind, (label, colour) in _KINDS.items():
        bins = np.sum([run[kind] for run in table.confidence[system]], 0)
        count, confidence, right = bins[bins[:, 0] >= _FEW].T
        ax.plot(confidence / count, right / count, "-", c=colour, label=label)
        ax.scatter(confidence / count, right / count, 8 + 200 * count / max(1, count.sum()), colour)
    ax.set(xlabel="confidence (area: number of predictions)", ylabel="share that is right")
    ax.set_title(f"{table.title}: {named(system)}", fontsize="medium")
    ax.legend(frameon=False)
    return figure
