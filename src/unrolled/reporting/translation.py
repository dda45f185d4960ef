"""Translation: ladders, ensembles, rescoring, and scores by the length of the source."""

from pathlib import Path

import numpy as np

from unrolled.reporting.figures import colours_of, embedded, grid
from unrolled.reporting.markdown import bullets, paragraph, pipe_table
from unrolled.reporting.summary import Seconds, Table, summarize
from unrolled.reporting.tables import cell, titled, verdict
from unrolled.reporting.verdicts import Verdicts, interval, named
from unrolled.scoring.bootstrap import load_tallies
from unrolled.scoring.results import Results, run_folder
from unrolled.scoring.translations import METRICS, TranslationScorer, bleu_tokenizer
from unrolled.storage import read_jsonl

_P = (
    "p is by sacreBLEU's paired bootstrap of 1,000 resamples, on each system's first run. "
    "It leaves out the noise of training, so it is no verdict."
)
_RESCORED = {
    "first": "the list's first",
    "lm": "rescored with the language model",
    "translators": "rescored with the translators",
    "both": "rescored with both",
    "oracle": "oracle, which reads the references",
}
_BINS = 5


class Translations:
    def __init__(
        self, runs: dict[Path, Results], metrics: dict[str, str], spent: Seconds, verdicts: Verdicts
    ) -> None:
        self.runs = {f: run for f, run in runs.items() if run.scores[0].metric in METRICS}
        self.metrics, self.spent, self.verdicts = metrics, spent, verdicts

    def significance(self, table: Table) -> list[str]:
        """To stand under a task's main table."""
        if table.metric not in METRICS or table.baseline not in table.trained:
            return []
        others = (system for system in table.trained if system != table.baseline)
        listed = ", ".join(f"{s} {self._p(table, s, table.baseline)}" for s in others)
        return [f"p against {named(table.baseline)}: {listed}. {_P}", ""] if listed else []

    def ladder(self, table: Table, steps: dict[str, str]) -> list[str]:
        """Takes the place of the task's main table."""
        bottom = [system for system in table.values if system not in steps]
        rows, sentences = [], []
        for system in [*bottom, *(system for system in steps if system in table.values)]:
            below = steps.get(system) if steps.get(system) in table.values else None
            shape = table.details[system][0]["shape"] if system in table.details else {}
            before = table.details[below][0]["shape"] if below else shape
            changed = [f"{k}: {v}".lower() for k, v in shape.items() if v != before.get(k)]
            changes = ", ".join(change for change in changed if "weights" not in change)
            rows.append([named(system), named(below or ""), changes])
            rows[-1] += [f"{shape['weights'] / 1e6:.2f}M" if "weights" in shape else ""]
            rows[-1] += [self._seconds(table, system), *self._cells(table, system, below)]
        if bottom := [system for system in bottom if system in table.trained]:
            sentences = paragraph(verdict(table, over=bottom[0]))
        header = ["system", "builds on", "changes", "weights", "training time", *_header(table)]
        notes = ["A gain is over the system that the row builds on. Times are in core-seconds.", _P]
        return [
            *(f"## {table.title}", "", *pipe_table(header, rows, text_columns=3)),
            *(*sentences, *bullets([*notes, *table.notes])),
        ]

    def lengths(self, table: Table, systems: list[str], out: Path) -> list[str]:
        if not (systems := [system for system in systems if system in table.values]):
            return []
        tests = {system: self._test(table, system) for system in systems}
        examples = tests[systems[0]]
        words = np.array([len(row["source"].split()) for row in examples])
        edges = np.unique(np.quantile(words, np.linspace(0, 1, _BINS + 1)[1:], method="lower"))
        bins = [np.flatnonzero(edges.searchsorted(words) == index) for index in range(len(edges))]
        targets = [row["target"] for row in examples]
        tokenizer = bleu_tokenizer(targets)
        scorers = [TranslationScorer([targets[i] for i in rows], tokenizer) for rows in bins]
        ends = (sorted({words[rows].min(), words[rows].max()}) for rows in bins)
        labels = [" to ".join(map(str, pair)) for pair in ends]
        figure, (ax,) = grid(1, 1, (7.5, 3.8))
        cells = [["(sentences)", *(f"{len(rows):,}" for rows in bins)]]
        for system, colour in colours_of(systems).items():
            parts = ([tests[system][i]["predicted"] for i in rows] for rows in bins)
            scores = [s.score(table.metric, part) for s, part in zip(scorers, parts, strict=True)]
            ax.plot(labels, scores, "o-", c=colour, label=named(system))
            cells.append([named(system), *(f"{score:.1f}" for score in scores)])
        ax.set(xlabel="words in the source", ylabel=" ".join(table.lead), ylim=(0, None))
        ax.set_title(table.title, fontsize="medium")
        figure.legend(frameon=False, loc="outside right center")
        return [
            *(f"### {table.task}: test {table.metric} by words in the source", ""),
            *pipe_table(["system", *labels], cells),
            *embedded(figure, out / f"lengths-{table.task}.png", "Score against length"),
        ]

    def ensembles(self) -> list[str]:
        runs, lines = {f: run for f, run in self.runs.items() if "ensemble" in run.details}, []
        for table in self._tables(runs):
            shown = (run for run in runs.values() if run.scores[0].system in table.values)
            ensembles = [run.details["ensemble"] for run in shown]
            first = next(iter(table.values))
            rows = [
                [system, str(len(one["members"])), str(beam), *self._cells(table, system, first)]
                for one in ensembles
                for system, beam in one["beams"].items()
            ]
            notes = [f"{one['name']}: {', '.join(one['members'])}." for one in ensembles]
            lines += [f"## Ensembles for {titled(table)}", ""]
            lines += pipe_table(["system", "models", "beam", *_header(table)], rows)
            lines += paragraph(verdict(table, over=table.best(list(ensembles[0]["beams"]))))
            lines += bullets([f"Gains are over {first}.", _P, *notes])
        return lines

    def rescoring(self) -> list[str]:
        lines = []
        for folder, run in self.runs.items():
            if details := run.details.get("rescoring"):
                (table,) = self._tables({folder: run})
                systems = {row: f"{details['name']}-{row}" for row in _RESCORED}
                first, *tuned, _ = systems.values()
                rows = [
                    [system, _RESCORED[row], *self._cells(table, system, first)]
                    for row, system in systems.items()
                ]
                weights = ", ".join(f"{name} {weight:.3g}" for name, weight in details["weights"])
                notes = [
                    f"The lists are from {details['lists']}, with {details['candidates']:.1f} "
                    "candidates a sentence. Gains are over their first.",
                    f"Weights are tuned on dev, which flatters its scores. With both: {weights}.",
                ]
                lines += [f"## Rescoring for {table.title}", ""]
                lines += pipe_table(["system", "takes", *_header(table)], rows, text_columns=2)
                lines += [*paragraph(verdict(table, tuned, first)), *bullets([*notes, _P])]
        return lines

    def _tables(self, runs: dict[Path, Results]) -> list[Table]:
        tallied = [(run, load_tallies(folder)) for folder, run in runs.items()]
        return summarize(tallied, self.metrics, {}, self.verdicts)

    def _cells(self, table: Table, system: str, over: str | None) -> list[str]:
        columns = [("dev", table.metric), *(("test", metric) for metric in METRICS)]
        cells = [cell(table, system, column) for column in columns]
        if over is None or over == system or not (gain := table.interval(system, over)):
            return [*cells, "", ""]
        return [*cells, interval(gain), self._p(table, system, over)]

    def _p(self, table: Table, system: str, over: str) -> str:
        tests = [self._test(table, name) for name in (system, over)]
        outputs, baseline = ([row["predicted"] for row in test] for test in tests)
        scorer = TranslationScorer([row["target"] for row in tests[0]])
        return f"{scorer.p_value(table.metric, outputs, baseline):.3f}"

    def _first_run(self, table: Table, system: str) -> tuple[Path, Path]:
        """Its stage's folder, and that of its predictions."""
        folder, score = next(
            (folder, score)
            for folder, run in self.runs.items()
            for score in run.scores
            if (score.task, score.system, score.fraction) == (table.task, system, table.fraction)
        )
        later = run_folder(folder, system, score.fraction, score.fold)
        return folder, later if later.exists() else folder

    def _test(self, table: Table, system: str) -> list[dict[str, str]]:
        return read_jsonl(self._first_run(table, system)[1] / "test.jsonl")

    def _seconds(self, table: Table, system: str) -> str:
        folder = self._first_run(table, system)[0]
        grid_run = f"finetune@{table.task}-{system}-{folder.name.removeprefix('seed')}"
        spent = self.spent.get(f"finetune_variant@{folder.name}") or self.spent.get(grid_run)
        return f"{spent['training']:,.0f}" if spent else ""


def _header(table: Table) -> list[str]:
    scores = [f"dev {table.metric}", *(f"test {metric}" for metric in METRICS)]
    return [*scores, f"gain in test {table.metric}", "p"]
