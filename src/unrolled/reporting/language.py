"""Language models: their tables, with costs and published figures, and their samples."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unrolled.language.scores import load_tokens, mixed
from unrolled.reporting.figures import embedded, training_figure
from unrolled.reporting.markdown import bullets, escape, paragraph, pipe_table
from unrolled.reporting.settings import Comparison
from unrolled.reporting.summary import Compared, Seconds, Verdicts, compared
from unrolled.scoring.bootstrap import SystemRuns, paired_gain
from unrolled.scoring.results import Results, Score
from unrolled.storage import read_json

_ADAPTS = "**adapts at test time**"
_STAGES = ("train_language_model", "adapt", "train_bilm")
_HALF = "is a biLM's left-to-right half, which starts each sentence afresh."
_BLOCK = 500  # tokens of running text that a bootstrap keeps together


@dataclass
class _Row:
    folder: Path
    run: Results
    score: Score
    perplexity: dict[str, float] = field(default_factory=dict)  # by split
    seconds: dict[str, float] = field(default_factory=dict)  # by activity


class LanguageModels:
    """Trained, adapted and mixed language models, by system. A biLM's row is its forward half."""

    def __init__(self, runs: dict[Path, Results], seconds: Seconds, verdicts: Verdicts) -> None:
        self.verdicts = verdicts
        self.rows: dict[str, _Row] = {}
        self.bilms = {name.partition("@")[2] for name in seconds if name.startswith("train_bilm@")}
        for folder, run in runs.items():
            for score in run.scores:
                names = (f"{stage}@{score.system}" for stage in _STAGES)
                stage = next((name for name in names if name in seconds), "")
                wanted = "forward_perplexity" if score.system in self.bilms else "perplexity"
                if score.metric == wanted and (stage or "weights" in run.details):
                    new = _Row(folder, run, score, seconds=seconds.get(stage, {}))
                    self.rows.setdefault(score.system, new).perplexity[score.split] = score.value

    def tables(self, asked: dict[str, Comparison], out: Path) -> list[str]:
        shown = {s for table in asked.values() for s in table.systems}
        shown |= {f"{s}+{table.mixed_with}" for table in asked.values() for s in table.systems}
        rest: dict[tuple[str, str], list[str]] = {}
        for system, row in self.rows.items():
            if system not in shown:
                rest.setdefault((row.score.dataset, self._counted(system)), []).append(system)
        lines = []
        for name, table in asked.items():
            lines += self._table(table)
            runs = [self.rows[s].run for s in table.systems if self.rows[s].run.curve]
            if table.figure and runs:
                figure = training_figure(table.title, runs)
                lines += embedded(figure, out / f"training-{name}.png", "Training curves")
        for (dataset, _), systems in rest.items():
            if not self.bilms.issuperset(systems):  # they also have a table of their own
                ordered = sorted(systems, key=lambda system: system in self.bilms)
                title = f"Language models on {dataset}"
                lines += self._table(Comparison(title=title, systems=ordered))
        return lines

    def _table(self, table: Comparison) -> list[str]:
        cells = [self._cells(system, table) for system in table.systems]
        header = [key for key in cells[0] if any(row[key] for row in cells)]
        alike = len({self._counted(system) for system in table.systems}) == 1
        notes = [self._counted(table.systems[0])]
        if not alike:
            notes = [f"{system}: {self._counted(system)}" for system in table.systems]
            notes.append("These rows count different tokens, so they do not compare.")
        notes += [note for system in table.systems for note in self._notes(system)]
        notes.append("Times are in core-seconds. Training leaves out the scoring of dev.")
        if table.published:
            notes.append(f"Published figures: {table.source}.")
        return [
            *(f"## {escape(table.title)}", ""),
            *pipe_table(header, [[row[key] for key in header] for row in cells]),
            *paragraph(self._verdict(table.systems) if alike else ""),
            *bullets([*table.notes, *dict.fromkeys(notes)]),
        ]

    def _verdict(self, systems: list[str]) -> str:
        """The best on dev against the first row."""
        first, *others = systems
        if not others:
            return ""
        best = min(others, key=lambda system: self.rows[system].perplexity["dev"])
        gain = paired_gain("perplexity", self._runs(first), self._runs(best))  # how far it falls
        if gain is None or not abs(gain.value) + gain.margin < 1e5:
            return ""
        score = self.rows[best].score
        between = Compared(score.task, score.dataset, "perplexity", score.fraction, best, first)
        self.verdicts[between] = gain
        return f"In test perplexity, {best} is {compared(gain, first, lower_is_better=True)}."

    def _runs(self, system: str) -> SystemRuns:
        weights = self._weights(system)
        members = np.stack([load_tokens(self.rows[name].folder)["test"] for name in weights])
        scores = mixed(members, np.array(list(weights.values()), np.float64))
        blocks = np.array_split(scores, min(len(scores), max(20, len(scores) // _BLOCK)))
        tallies = np.array([(block.sum(dtype=np.float64), len(block)) for block in blocks])
        is_neural = any(self.rows[name].run.curve for name in self._trained(system))
        return SystemRuns({None: [tallies]}, is_neural)

    def _cells(self, system: str, table: Comparison) -> dict[str, str]:
        mixture = f"{system}+{table.mixed_with}"
        row, both = self.rows[system], self.rows.get(mixture)
        trained = [self.rows[name] for name in self._trained(system)]
        training = sum(member.seconds.get("training", 0) for member in trained)
        epochs = row.run.curve[-1]["epoch"] if row.run.curve else None
        testing = sum(self.rows[name].seconds.get("test", 0) for name in self._weights(system))
        parameters = sum(member.run.details.get("parameters", 0) for member in trained)
        with_other = f"**{_perplexity(both.perplexity['test'])}**" if both else ""
        if both and both.score.adapts and not row.score.adapts:
            with_other += f" ({_ADAPTS})"
        return {
            "system": f"{system} ({_ADAPTS})" if row.score.adapts else system,
            "fraction of text": f"{row.score.fraction:.0%}" if row.score.fraction < 1 else "",
            "weights": f"{parameters / 1e6:.2f}M" if parameters else "",
            "training time": _seconds(training),
            "an epoch": _seconds(training / epochs) if epochs else "",
            "test time": _seconds(testing),
            "dev": _perplexity(row.perplexity["dev"]),
            "test": f"**{_perplexity(row.perplexity['test'])}**",
            "published": _figure(table.published.get(system)),
            f"test with {table.mixed_with}": with_other,
            f"published with {table.mixed_with}": _figure(table.published.get(mixture)),
        }

    def _weights(self, system: str) -> dict[str, float]:
        return self.rows[system].run.details.get("weights", {}).get(system, {system: 1})

    def _trained(self, system: str) -> list[str]:
        """The trained models behind a row, each once."""
        members = self._weights(system)
        return list(dict.fromkeys(self.rows[m].run.details.get("of", m) for m in members))

    def _counted(self, system: str) -> str:
        """The sentence on a row's vocabulary and tokens. Rows compare if they share it."""
        return self.rows[self._trained(system)[0]].run.notes[0]

    def _notes(self, system: str) -> list[str]:
        details, weights = self.rows[system].run.details, self._weights(system)
        notes = [f"{system} {_HALF}"] if system in self.bilms else []
        if system not in weights:
            shares = ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())
            notes.append(f"{system} mixes {shares}.")
        if "of" in details:
            fitted = (f"{k.replace('_', ' ')} {v:.2g}" for k, v in details["fitted"].items())
            notes.append(f"{system} adapts {details['of']}. Fitted on dev: {', '.join(fitted)}.")
        return notes


def samples(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for path in (folder / "samples.json" for folder in folders):
        if path.exists():
            content = read_json(path)
            lines += [f"## Text written by {content['model']}", ""]
            for sample in content["samples"]:
                how = sample["sampling"]
                label = ", ".join(f"{key} {value:g}" for key, value in how.items())
                label = "Greedy" if how.get("temperature") == 0 else label or "temperature 1"
                if sample["prompt"]:
                    label += f', after "{escape(sample["prompt"])}"'
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", sample["text"]))])
                lines += [f"{label}:", "", f"{fence}text", sample["text"], fence, ""]
    return lines


def _perplexity(value: float) -> str:
    """Characters need a second decimal, and a run that blew up an exponent."""
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 1e5 else f"{value:.1e}"


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.1f}"


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:g}"
