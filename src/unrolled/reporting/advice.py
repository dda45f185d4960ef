"""What a report opens with: the answer, the model to use, its weak spots, and the next step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unrolled.data.corpus import Corpus
from unrolled.data.dataset import CLASSES, SILVER
from unrolled.data.task_files import SCORABLE
from unrolled.reporting.markdown import bullets, escape, paragraph, percent, pipe_table
from unrolled.reporting.predictions import Chosen
from unrolled.reporting.stages import BACK_TRANSLATED, STUDENT, TEACHER
from unrolled.reporting.summary import OUTCOMES, Table, named, subject
from unrolled.reporting.tables import cell, verdict
from unrolled.reporting.teaching import score_by_share
from unrolled.runtime.asking import USUAL_SHARE
from unrolled.scoring.best import ASKED, BEST, EXPECTED, SURELY_BETTER, ScoredModel
from unrolled.scoring.bootstrap import GAIN, LOSS, TOO_FEW, UNSURE, Estimate, paired_gain
from unrolled.tasks.task_data import TaskData

_ANSWERS = {
    GAIN: "{} pays",
    UNSURE: "No sure gain from {}",
    LOSS: "{} does harm",
    TOO_FEW: "Too few runs to tell whether {} pays",
}
_SILVER = {
    GAIN: "The silver labels pay",
    UNSURE: "There is no sure gain from the silver labels",
    LOSS: "The silver labels do harm, so remove them from the task's data",
    TOO_FEW: "The runs are too few to tell whether the silver labels pay",
}
_DESCRIPTIONS = {
    STUDENT: "a small network that learned from the teacher",
    TEACHER: "a large model that labels the raw text",
    BACK_TRANSLATED: "a translator that also learned from back-translated text",
    "random": "a network with no pretraining",
    "tfidf": "logistic regression on words and runs of letters",
}
_REASONS = {
    ASKED: "It is kept because the task's keep names it.",
    EXPECTED: "It is kept because it usually wins, and no other small model is surely better.",
    SURELY_BETTER: "It is kept because it is surely better than {favourite}, which usually wins.",
    BEST: "It is kept because it is the best small model on dev.",
}
_WIDE = 3  # points on either side of a score, past which the test set is too small to steer by
_NEAR_ZERO, _ENOUGH = 25, 3  # F1, and the gold labels that it takes to say so
_UNKNOWN = 0.1
_EXACT = ("f1", "accuracy", "macro_f1", "micro_f1")
_PLENTY = 5_000_000  # words of raw text


class Advice(NamedTuple):
    title: str
    answer: str
    use: str
    sentence: str
    header: list[str]
    rows: list[list[str]]  # a system each
    weak_spots: list[str]
    steps: list[str]

    def markdown(self) -> list[str]:
        lines = [f"## {self.answer}: {self.title}", ""]
        lines += [*paragraph(escape(self.use)), *paragraph(self.sentence)]
        if self.rows:
            lines += pipe_table(self.header, [list(map(escape, row)) for row in self.rows], 4)
        for title, items in (("Weak spots:", self.weak_spots), ("Next:", self.steps)):
            lines += [title, "", *bullets(items)] if items else []
        return lines


@dataclass
class Adviser:
    tables: list[Table]  # one task's that have a trained system, from the most labels down
    chosen: Chosen | None
    best_folder: Path
    roles: dict[str, str]  # of its systems, if some learn from labelled or translated raw text
    corpora: list[Path]  # that its embeddings were pretrained on
    folders: dict[str, Path]  # of its systems' models

    @property
    def table(self) -> Table:
        return self.tables[0]

    def advice(self) -> Advice:
        table, kept = self.table, self.chosen and self.chosen.model.system
        best = table.best(table.ours)
        wanted = "random", table.simple, *table.pretrained, *self.roles, best, kept
        rows = [
            [s, self._described(s), cell(table, s), str(self.folders.get(s, ""))]
            for s in dict.fromkeys(str(system) for system in wanted if system in table.ours)
        ]
        header = ["system", "what it is", f"test {table.metric}", "its model"]
        spots = list(self._weak_spots(self.chosen)) if self.chosen else []
        answer, sentence = self._answer()
        sentence = " ".join([sentence, *self._silver()])
        use, steps = self._use(), list(self._steps())
        return Advice(table.title, answer, use, sentence, header, rows, spots, steps)

    def _described(self, system: str) -> str:
        if twin := self.table.without_silver.get(system):
            return f"{subject(twin)} without the silver labels"
        if self.roles.get(system) in _DESCRIPTIONS:
            return _DESCRIPTIONS[self.roles[system]]
        if system in self.table.pretrained:
            reads = "vectors that depend on the sentence" if self.table.pretrained[system] else ""
            return f"a network on pretrained {reads or 'word vectors'}"
        if system in ("random", "tfidf"):
            return _DESCRIPTIONS[system]
        return "a network" if system in self.table.details else "a baseline that counts words"

    def _of_role(self, role: str) -> list[str]:
        return [system for system in self.table.ours if self.roles.get(system) == role]

    def _outcome(self, system: str, over: str | None) -> str:
        gain = self.table.interval(system, over) if over and over != system else None
        return gain.outcome if gain else ""

    def _answer(self) -> tuple[str, str]:
        """The headline, and the comparisons behind it. The rival is the best that does without."""
        table, taught = self.table, self._of_role(STUDENT) or self._of_role(BACK_TRANSLATED)
        what = "teaching" if self._of_role(STUDENT) else "back-translation"
        what, systems = (what, taught) if taught else ("pretraining", [*table.pretrained])
        teachers = self._of_role(TEACHER)
        rivals = [s for s in table.details if s not in (*systems, *teachers)] if taught else []
        rivals = [system for system in rivals if system not in table.without_silver]
        rivals += [s for s in ("random", table.simple) if s and s in table.ours]
        gain = None
        if systems and rivals:
            best = table.favourite if table.favourite in systems else table.best(systems)
            gain = table.interval(best, rival := table.best(rivals))
        if not gain:
            return f"Best: {named(table.best(table.ours))}", verdict(table)
        said = [_in_words(best, gain, f"{subject(rival)}, the best system without {what}")]
        others = [table.best(teachers)] if teachers and taught else []
        for other in (*others, *table.outside):
            if lead := table.interval(best, other):
                said.append(_in_words(best, lead, other))
        answer = _ANSWERS[gain.outcome].format(what).capitalize()
        if rival == table.simple and gain.outcome in (LOSS, UNSURE):
            answer = f"{rival} beats {what}" if gain.outcome == LOSS else f"{answer} over {rival}"
        return answer, " ".join(said)

    def _silver(self) -> Iterator[str]:
        for without, twin in self.table.without_silver.items():
            if twin in self.table.values and (gain := self.table.interval(twin, without)):
                said = _in_words(named(twin), gain, "the same system without them")
                yield f"{_SILVER[gain.outcome]}: {said}"

    def _use(self) -> str:
        if not self.chosen or (system := self.chosen.model.system) not in self.table.tallies:
            return ""
        table, model, score = self.table, self.chosen.model, self.table.estimate(system)
        said = f"Use {self.best_folder.as_posix()}: {self._described(system)} ({system}). "
        said += _REASONS[model.reason].format(favourite=table.favourite or "the student") + " "
        said += f"Its test {table.metric} is {score.value:.1f}"
        if score.outcome == TOO_FEW:
            said += ", from too few runs for an interval."
        else:
            low, high = max(0, score.low), min(100, score.high)
            said += f", with a 95% interval of {low:.1f} to {high:.1f}."
        if len(model.scores) > 1:
            said += f" That is the mean of {len(model.scores)} folds."
        if table.is_cross_validated:
            said += " The model itself has learned from every label, so expect it to do better."
        return said

    def _weak_spots(self, chosen: Chosen) -> Iterator[str]:
        table, system = self.table, chosen.model.system
        columns = [("test", table.metric.replace("f1", part)) for part in ("precision", "recall")]
        if table.metric.endswith("f1") and set(columns) <= set(table.values.get(system, ())):
            precision, recall = (table.mean(system, column) for column in columns)
            if recall < 0.85 * precision:
                yield f"It misses much: recall is {recall:.0f} and precision {precision:.0f}."
        exact = chosen.by_label.items() if table.metric in _EXACT else ()
        if poor := [(label, n.f1) for label, n in exact if n.f1 < _NEAR_ZERO and n.gold >= _ENOUGH]:
            listed = ", ".join(f"{label} (F1 {f1:.0f})" for label, f1 in poor[:5])
            more = f", and {len(poor) - 5} more" if len(poor) > 5 else ""
            yield f"It has hardly learned {listed}{more}."
        if (unknown := chosen.unknown_share()) > _UNKNOWN:
            yield f"{unknown:.0%} of the test's words are in none of its vocabularies."

    def _steps(self) -> Iterator[str]:
        table = self.table
        networks = [s for s in table.contenders if s in table.seeded and s in table.tallies]
        if not networks:
            return
        best = table.best([s for s in networks if self.roles.get(s) != TEACHER] or networks)
        score = table.estimate(best)
        if score.outcome == TOO_FEW:
            yield "More runs: a verdict needs three seeds or folds. Add them to the grid's seeds."
        if curved := [s for s in networks if any(s in t.tallies for t in self.tables[1:])]:
            yield from self._more_labels(best if best in curved else table.best(curved))
        if teachers := self._of_role(TEACHER):
            teacher = table.best(teachers)
            if self._outcome(best, teacher) == LOSS:
                yield f"More raw text for {teacher} to label: {named(best)} is still behind it."
                yield from self._asking(best)
        elif back := self._of_role(BACK_TRANSLATED):
            if self._outcome(table.best(back), "random") == GAIN:
                yield "More raw text in the target language: back-translating some already helps."
        else:
            yield from self._more_text()
            if self.chosen and self.chosen.kind.teachable:
                yield "A teacher and its student: try unrolled init with --teacher auto."
            if self.chosen and self.chosen.kind.back_translates:
                yield "Raw text in the target language: unrolled init sets up back-translation."
        if self.chosen and self.chosen.model.system in table.tallies:
            score = table.estimate(self.chosen.model.system)
        if score.of_test > _WIDE:
            more = "More labels to test on: these" if table.is_cross_validated else ""
            yield (
                f"{more or 'A larger test set: its examples'} alone leave "
                f"{score.of_test:.0f} points of doubt on either side. "
                "Four times as many examples would halve that."
            )

    def _asking(self, student: str) -> Iterator[str]:
        curve, kept = score_by_share(self.table, student), self.chosen and self.chosen.model.system
        if kept == student and curve.get(USUAL_SHARE, 0) > curve[0]:
            yield (
                f"Let it ask its teacher: with help on {percent(USUAL_SHARE)} of the words, it "
                f"scores {curve[USUAL_SHARE]:.1f} in place of {curve[0]:.1f}. Run unrolled export "
                f"{self.best_folder.as_posix()} FOLDER --int8 --with-teacher."
            )

    def _more_labels(self, system: str) -> Iterator[str]:
        """The error is taken to go on falling as a power of the number of labels."""
        whole, *fewer = (table for table in self.tables if system in table.tallies)
        for part in fewer:
            gain = paired_gain(whole.metric, whole.runs(system), part.runs(system), len(fewer))
            if not gain or gain.outcome != GAIN:
                continue
            error = 100 - whole.mean(system, whole.lead)
            doublings = math.log2(whole.fraction / part.fraction)
            shrinks = (error / (error + gain.value)) ** (1 / doublings)
            yield (
                f"More labels: twice as many would add about {error * (1 - shrinks):.1f} points, "
                f"if the curve goes on. From {percent(part.fraction)} to {percent(whole.fraction)} "
                f"of them, {subject(system)} gained {gain.value:.1f}."
            )
            return

    def _more_text(self) -> Iterator[str]:
        table = self.table
        words = max((len(Corpus(folder).split("train")[0]) for folder in self.corpora), default=0)
        if not (pretrained := list(table.pretrained)):
            yield "Raw text to pretrain on, which this study lacks."
        elif 0 < words < _PLENTY and self._outcome(table.best(pretrained), "random") == GAIN:
            yield f"More raw text: pretraining on only {words:,} words already helps the network."


def unscored(task: str, best_folder: Path, model: ScoredModel, data: TaskData) -> Advice:
    given, checked = data.about.get("unchecked", {}), data.about["examples"]["train"]
    sources = {
        "the names of the classes": CLASSES in given,
        f"{given.get(SILVER, 0):,} examples whose labels no person checked": SILVER in given,
        f"{checked:,} checked examples": checked,
    }
    use = (
        f"Nobody knows yet how good {best_folder.as_posix()} is, and its confidences are not "
        f"calibrated. It is the system called {model.system}, which learned from "
        f"{' and '.join(source for source, is_given in sources.items() if is_given)}."
    )
    sentence = f"A score takes at least {SCORABLE} checked examples that were picked by chance."
    steps = [
        f"Get the first texts to label: unrolled suggest {best_folder.as_posix()} TEXT -n 100",
        "Correct them, put the file with the task's training files (inputs/labels/train in a "
        "project of init's), and run snakemake again. They then score the model, and improve it.",
    ]
    return Advice(task, "Nothing has been scored", use, sentence, [], [], [], steps)


def _in_words(system: str, gain: Estimate, other: str) -> str:
    side = "ahead of" if gain.value >= 0 else "behind"
    said = f"{system} is {abs(gain.value):.1f} points {side} {other}"
    if gain.outcome == TOO_FEW:
        return f"{said}, from too few runs to tell."
    ends = f"{gain.low:+.1f} to {gain.high:+.1f}"
    return f"{said}. That {OUTCOMES[gain.outcome]}: the 95% interval is {ends}."
