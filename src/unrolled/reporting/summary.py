"""Scores gathered over seeds and folds, and their comparisons: in words and in verdicts.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from unrolled.kinds import TASKS
from unrolled.scoring import bootstrap
from unrolled.scoring.bootstrap import Estimate, Runs, SystemRuns, Tallies
from unrolled.scoring.results import Reliability, Results, RunDetails, ScopeShares, is_warning
from unrolled.storage import write_json
from unrolled.tasks.kind import task_kind

OUTCOMES = {
    bootstrap.GAIN: "is a real gain",
    bootstrap.UNSURE: "could be chance",
    bootstrap.LOSS: "is a real loss",
    bootstrap.TOO_FEW: "rests on too few runs to tell",
}
Column = tuple[str, str]  # split, metric
Seconds = Mapping[str, dict[str, float]]  # of a core, by stage and then by activity
UNTRAINED = tuple(dict.fromkeys(task_kind(name).baseline.system for name in TASKS))
_SIMPLE = {"tfidf", *(system for name in TASKS for system in task_kind(name).baseline_systems)}


class Compared(NamedTuple):
    task: str
    dataset: str
    metric: str
    fraction: float
    system: str
    over: str


Verdicts = dict[Compared, Estimate]  # every comparison that a report makes


def save_verdicts(verdicts: Verdicts, path: Path) -> None:
    entries = []
    for between, gain in verdicts.items():
        figures = {"gain": gain.value, "low": gain.low, "high": gain.high}
        entry = between._asdict() | {"runs": gain.runs}
        entry |= {name: round(figure, 3) for name, figure in figures.items()}
        entries.append(entry | {"outcome": gain.outcome, "trained": gain.trained})
    write_json(path, {"verdicts": entries})


def interval(gain: Estimate) -> str:
    """With too few runs there is none, since it would leave out the noise of training."""
    is_too_few = gain.outcome == bootstrap.TOO_FEW
    ends = gain.outcome if is_too_few else f"{gain.low:+.1f}, {gain.high:+.1f}"
    return f"{gain.value:+.1f} [{ends}]"


def compared(gain: Estimate, over: str, lower_is_better: bool = False) -> str:
    shown = gain._replace(value=-gain.value) if lower_is_better else gain
    figure = f"{shown.value:+.1f}" if gain.outcome == bootstrap.TOO_FEW else interval(shown)
    return f"{figure} against {named(over)}, which {OUTCOMES[gain.outcome]}"


def subject(system: str) -> str:
    return "the network with no pretraining" if system == "random" else system


def named(system: str) -> str:
    """As the reader sees it."""
    return "no pretraining" if system == "random" else system


def combines(run: Results) -> bool:
    """Such runs have tables of their own, apart from the task's."""
    return bool({"ensemble", "rescoring"} & set(run.details))


@dataclass
class Table:
    """One task on one data set, with one fraction of its labels."""

    task: str
    dataset: str
    labels: str
    metric: str  # the one that leads
    verdicts: Verdicts
    fraction: float = 1
    chosen_baseline: str = ""
    # The systems that show what pretraining is worth, each with whether it reads context.
    pretrained: dict[str, bool] = field(default_factory=dict)
    # These three are by system.
    values: dict[str, dict[Column, list[float]]] = field(default_factory=dict)
    tallies: dict[str, Runs] = field(default_factory=dict)
    details: dict[str, list[RunDetails]] = field(default_factory=dict)  # one for each run
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set
    warnings: dict[str, None] = field(default_factory=dict)  # about the data, which they may quote
    seeded: set[str] = field(default_factory=set)  # systems that have noise of training
    outside: dict[str, None] = field(default_factory=dict)  # other tools' predictions
    confidence: dict[str, list[Reliability]] = field(default_factory=dict)  # bins for each run
    scopes: dict[str, list[ScopeShares]] = field(default_factory=dict)  # likewise
    # The systems that leave the silver labels out, each with its twin that has them.
    without_silver: dict[str, str] = field(default_factory=dict)
    favourite: str = ""  # the system that was expected to win, and so owes nothing to picking
    _gains: dict[tuple[str, str], Estimate | None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.task} on {self.dataset}" + (f" ({self.labels})" if self.labels else "")

    @property
    def lead(self) -> Column:
        return "test", self.metric

    @property
    def is_cross_validated(self) -> bool:
        """With folds and no dev."""
        has_dev = any(split == "dev" for columns in self.values.values() for split, _ in columns)
        return not has_dev and any(len(folds) > 1 for folds in self.tallies.values())

    @property
    def trained(self) -> list[str]:
        return [system for system in self.values if system not in UNTRAINED]

    @property
    def ours(self) -> list[str]:
        """Trained here, and not by another tool."""
        return [system for system in self.trained if system not in self.outside]

    @property
    def contenders(self) -> list[str]:
        """Ours, less those that only show what their twins gain from silver labels."""
        return [system for system in self.ours if system not in self.without_silver]

    @property
    def simple(self) -> str | None:
        """The best on dev of the baselines that learn, such as `tfidf`."""
        simple = [system for system in self.ours if system in _SIMPLE]
        return self.best(simple) if simple else None

    @property
    def baseline(self) -> str | None:
        wanted = [self.chosen_baseline] if self.chosen_baseline else ["random", *UNTRAINED]
        if wanted[0] == "random" and self.trained == ["random"]:
            wanted.pop(0)
        return next((system for system in wanted if system in self.values), None)

    def best(self, systems: list[str]) -> str:
        """On dev, or on test where a task has none. Of equals, or with neither, the last."""
        has_dev = any(("dev", self.metric) in columns for columns in self.values.values())
        is_tested = self.is_cross_validated or (self.details and not has_dev)
        dev = self.lead if is_tested else ("dev", self.metric)
        scored = [system for system in reversed(systems) if dev in self.values[system]]
        return max(scored, key=lambda system: self.mean(system, dev), default=systems[-1])

    def mean(self, system: str, column: Column) -> float:
        return fmean(self.values[system][column])

    def spread(self, system: str, column: Column) -> float | None:
        """The sample standard deviation, where there are several runs."""
        values = self.values[system][column]
        return stdev(values) if len(values) > 1 else None

    def gain(self, system: str) -> float | None:
        """Over the baseline, on the leading test score."""
        if self.baseline in (None, system) or system in UNTRAINED:
            return None
        return self.lead_over(system, str(self.baseline))

    def lead_over(self, system: str, over: str) -> float:
        return self.mean(system, self.lead) - self.mean(over, self.lead)

    def runs(self, system: str) -> SystemRuns:
        return SystemRuns(self.tallies.get(system, {}), system in self.seeded)

    def estimate(self, system: str) -> Estimate:
        """Of its leading test score."""
        candidates = 1 if system == self.favourite else max(1, len(self.seeded))
        return bootstrap.mean_score(self.metric, self.runs(system), candidates)

    def interval(self, system: str, over: str) -> Estimate | None:
        """Any row may be picked, so a gain allows for all the others, unless it was foretold."""
        if over not in self.values:
            return None
        if (system, over) not in self._gains:
            leads = system == self.favourite and self.lead_over(system, over) > 0
            rivals = 1 if leads else max(1, len(self.seeded - {over}))
            gain = bootstrap.paired_gain(self.metric, self.runs(system), self.runs(over), rivals)
            self._gains[system, over] = gain
            if gain:
                where = self.task, self.dataset, self.metric, self.fraction
                self.verdicts[Compared(*where, system, over)] = gain
        return self._gains[system, over]


def summarize(
    runs: list[tuple[Results, dict[str, Tallies]]],
    metrics: dict[str, str],
    baselines: Mapping[str, str],
    verdicts: Verdicts,
) -> list[Table]:
    """``metrics`` gives each supervised task its leading metric. Those tasks come first."""
    tables: dict[tuple[str, str, float], Table] = {}
    for run, tallies in runs:
        details = {(r["fold"], r["fraction"]): r for r in run.details.get("runs", [])}
        saved = {(r["fold"], r["system"]): r for r in run.details.get("saved", [])}
        for score in run.scores:
            task, system = score.task, score.system
            fraction = score.fraction if task in metrics else 1
            metric, baseline = metrics.get(task, score.metric), baselines.get(task, "")
            new = Table(task, score.dataset, score.labels, metric, verdicts, fraction, baseline)
            table = tables.setdefault((task, score.dataset, fraction), new)
            columns = table.values.setdefault(system, {})
            columns.setdefault((score.split, score.metric), []).append(score.value)
            for note in run.notes:
                (table.warnings if is_warning(note) else table.notes)[note] = None
            if score.seed is not None or combines(run) or system.startswith("mlp_"):
                table.seeded.add(system)
            if run.details.get("outside"):
                table.outside[system] = None
            if (score.split, score.metric) == table.lead:
                if (name := bootstrap.run_name(system, fraction, score.fold)) in tallies:
                    folds = table.tallies.setdefault(system, {})
                    folds.setdefault(score.fold, []).append(tallies[name])
                if network := details.get((score.fold, fraction)):
                    table.details.setdefault(system, []).append(network)
                model = network or saved.get((score.fold, system), {})
                if bins := model.get("confidence"):
                    table.confidence.setdefault(system, []).append(bins)
                if shares := model.get("scope"):
                    table.scopes.setdefault(system, []).append(shares)
    for table in tables.values():  # baselines first, however they were run
        first = [system for system in (*UNTRAINED, "random") if system in table.values]
        table.values = {system: table.values[system] for system in (*first, *table.values)}
        table.details = {s: table.details[s] for s in table.values if s in table.details}
    order = {task: index for index, task in enumerate(metrics)}
    return sorted(tables.values(), key=lambda t: (order.get(t.task, len(order)), -t.fraction))
