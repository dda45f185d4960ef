"""Scores gathered over seeds."""

from dataclasses import dataclass, field
from statistics import fmean, stdev

from unrolled.scoring.results import Results

Column = tuple[str, str]  # split, metric


@dataclass
class Table:
    """One task on one data set."""

    task: str
    dataset: str
    labels: str
    metric: str  # the one that leads
    values: dict[str, dict[Column, list[float]]] = field(default_factory=dict)  # by system
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set

    @property
    def title(self) -> str:
        return f"{self.task} on {self.dataset}" + (f" ({self.labels})" if self.labels else "")

    @property
    def lead(self) -> Column:
        return "test", self.metric

    def mean(self, system: str, column: Column) -> float:
        return fmean(self.values[system][column])

    def spread(self, system: str, column: Column) -> float | None:
        """The sample standard deviation, where there are several runs."""
        values = self.values[system][column]
        return stdev(values) if len(values) > 1 else None

    def gain(self, system: str) -> float | None:
        """Over random embeddings, on the leading test score."""
        if "random" not in self.values or system in ("random", "memorise", "copy"):
            return None
        return self.mean(system, self.lead) - self.mean("random", self.lead)


def summarize(runs: list[Results], metrics: dict[str, str]) -> list[Table]:
    """``metrics`` gives each supervised task its leading metric. Those tasks come first."""
    tables: dict[tuple[str, str], Table] = {}
    for run in runs:
        for score in run.scores:
            metric = metrics.get(score.task, score.metric)
            new = Table(score.task, score.dataset, score.labels, metric)
            table = tables.setdefault((score.task, score.dataset), new)
            columns = table.values.setdefault(score.system, {})
            columns.setdefault((score.split, score.metric), []).append(score.value)
            table.notes |= dict.fromkeys(run.notes)
    return sorted(tables.values(), key=lambda table: table.task not in metrics)
