"""Translation: ladders, ensembles, rescoring, scores by length, and the inside of translators."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.figure import Figure

from unrolled.reporting.figures import colours_of, embedded, grid, principal_plane
from unrolled.reporting.markdown import bullets, escape, paragraph, pipe_table
from unrolled.reporting.summary import Seconds, Table, Verdicts, interval, named, summarize
from unrolled.reporting.tables import cell, titled, verdict
from unrolled.reporting.tracked import tracked
from unrolled.scoring.bootstrap import load_tallies
from unrolled.scoring.results import Results, run_folder
from unrolled.scoring.translations import METRICS, TranslationScorer, bleu_tokenizer
from unrolled.storage import read_json, read_jsonl

if TYPE_CHECKING:  # the report needs no torch
    from unrolled.probes.translators import Inspection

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


def translators(folders: list[Path], out: Path) -> list[str]:
    """Samples, attention maps, and the encoder's summaries in a plane."""
    lines = []
    for folder in folders:
        probe, name = cast("Inspection", read_json(folder / "translators.json")), folder.name
        heading = [f"## Inside the translators: {name}", ""]
        lines += tracked(heading) if probe["summaries"] else heading
        if probe["translations"]:
            lines += _samples(probe)
        if probe["maps"]:
            lines += embedded(_attention(probe), out / f"attention-{name}.png", "Attention maps")
        if probe["summaries"]:
            path = out / f"summaries-{name}.png"
            lines += embedded(_summaries(probe), path, "The encoder's summaries")
            lines += tracked(bullets([_nearest(probe)]))
    return lines


def _samples(probe: "Inspection") -> list[str]:
    lines = []
    for index, sentence in enumerate(probe["sentences"]):
        rows = [[name, escape(texts[index])] for name, texts in probe["translations"].items()]
        lines += pipe_table(["source", escape(sentence)], rows, text_columns=2)
    return lines


def _attention(probe: "Inspection") -> Figure:
    figure, axes = grid(len(probe["maps"]), 2, (5, 4.6))
    for ax, drawn in zip(axes, probe["maps"], strict=True):
        ax.imshow(drawn["weights"], cmap="Blues", vmin=0, vmax=1)
        source, target = (_shown(drawn[side]) for side in ("source", "target"))
        ax.set_xticks(range(len(source)), source, rotation=90, size=9, parse_math=False)
        ax.set_yticks(range(len(target)), target, size=9, parse_math=False)
    figure.suptitle(f"Where {probe['attention']} attends (across) as it writes each piece (down)")
    return figure


def _shown(pieces: list[str]) -> list[str]:
    """A piece that goes on with a word gets a hyphen."""
    marked = [p[1:] if p[0] == "▁" else f"-{p}" if p[0].isalnum() else p for p in pieces[:-1]]
    return [*marked, "(end)"]


def _summaries(probe: "Inspection") -> Figure:
    """Points are numbered, because whole sentences would cover each other."""
    figure, axes = grid(len(probe["groups"]), 1, (9, 3.6))
    for ax, groups, summaries in zip(axes, probe["groups"], probe["summaries"], strict=True):
        colours = colours_of(map(str, range(len(groups))))
        members = [(colours[str(i)], text) for i, group in enumerate(groups) for text in group]
        points = principal_plane(np.array(summaries))
        for number, ((colour, text), point) in enumerate(zip(members, points, strict=True), 1):
            ax.scatter(point[0], point[1], s=24, c=colour, label=f"{number}. {text}")
            ax.annotate(str(number), point, (4, 3), textcoords="offset points", size=9)
        right = (1, 0.5)
        legend = ax.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=right)
        for label in legend.get_texts():
            label.set_parse_math(False)
        ax.margins(0.12)
        ax.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
    figure.suptitle(f"How {probe['encoder']} sums up sentences. One colour is one meaning.")
    return figure


def _nearest(probe: "Inspection") -> str:
    """In the full space, since a plane can make any two points look close."""
    right = []
    for groups, summaries in zip(probe["groups"], probe["summaries"], strict=True):
        meaning = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        vectors = np.array(summaries)
        distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
        np.fill_diagonal(distances, np.inf)
        right += (meaning[distances.argmin(1)] == meaning).tolist()
    return f"For {sum(right)} of {len(right)} sentences, the nearest summary has the same meaning."
