"""What a report opens with: the answer, the model to use, its weak spots, and the next step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unrolled.data.corpus import Corpus
from unrolled.reporting.chosen import Chosen
from unrolled.reporting.markdown import bullets, cell, escape, paragraph, percent
from unrolled.reporting.summary import Table, named
from unrolled.reporting.teaching import BACK_TRANSLATED, STUDENT, TEACHER, student_verdict
from unrolled.reporting.verdicts import subject, verdict
from unrolled.scoring.bootstrap import GAIN, LOSS, TOO_FEW, UNSURE, paired_gain

_ANSWERS = {
    GAIN: "{} pays",
    UNSURE: "No sure gain from {}",
    LOSS: "{} does harm",
    TOO_FEW: "Too few runs to tell whether {} pays",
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
    scores: str
    sentence: str
    weak_spots: list[str]
    steps: list[str]

    def markdown(self) -> list[str]:
        lines = [f"## {self.answer}: {self.title}", ""]
        lines += [
            *paragraph(escape(self.use)),
            *paragraph(f"{self.scores} {self.sentence}".strip()),
        ]
        for title, found in (("Weak spots:", self.weak_spots), ("Next:", self.steps)):
            lines += [title, "", *bullets(found)] if found else []
        return lines


@dataclass
class Adviser:
    tables: list[Table]  # one task's that have a trained system, from the most labels down
    chosen: Chosen | None
    best_folder: Path
    roles: dict[str, str]  # of its systems, if some learn from labelled or translated raw text
    corpora: list[Path]  # that its embeddings were pretrained on

    @property
    def table(self) -> Table:
        return self.tables[0]

    def advice(self) -> Advice:
        table = self.table
        wanted = ("random", table.simple, *table.pretrained, *self.roles, table.best(table.own))
        shown = dict.fromkeys(str(system) for system in wanted if system in table.own)
        scores = ", ".join(f"{named(s)} {cell(table, s, table.lead)}" for s in shown)
        spots = list(self._weak_spots(self.chosen)) if self.chosen else []
        sentence = student_verdict(table, self.roles) or verdict(table)
        found = self._answer(), self._use(), f"Test {table.metric}: {scores}.", sentence
        return Advice(table.title, *found, spots, list(self._steps()))

    def _of_role(self, role: str) -> list[str]:
        return [system for system in self.table.own if self.roles.get(system) == role]

    def _outcome(self, system: str, over: str | None) -> str:
        gain = self.table.interval(system, over) if over and over != system else None
        return gain.outcome if gain else ""

    def _answer(self) -> str:
        """Nothing pays that a simple baseline does as well as."""
        table, taught = self.table, self._of_role(STUDENT) or self._of_role(BACK_TRANSLATED)
        what = "teaching" if self._of_role(STUDENT) else "back-translation"
        what, systems = (what, taught) if taught else ("pretraining", [*table.pretrained])
        best = table.best(systems or table.own)
        over_simple = self._outcome(best, table.simple)
        if over_simple == LOSS:
            return f"{table.simple} beats {what}"
        rivals = [s for s in table.details if s not in (*systems, *self._of_role(TEACHER))]
        outcome = self._outcome(best, table.best(rivals) if taught and rivals else "random")
        if not systems or not outcome:
            return f"Best on dev: {named(table.best(table.own))}"
        if outcome in (GAIN, UNSURE) and over_simple == UNSURE:
            return f"No sure gain from {what} over {table.simple}"
        return _ANSWERS[outcome].format(what).capitalize()

    def _use(self) -> str:
        if not self.chosen or (system := self.chosen.model.system) not in self.table.tallies:
            return ""
        found = self.table.estimate(system)
        ends = f"[{max(0, found.low):.1f}, {min(100, found.high):.1f}]"
        ends = "from too few runs for an interval" if found.outcome == TOO_FEW else ends
        return (
            f"Use {self.best_folder.as_posix()}, which is {subject(system)}, the best small model "
            f"on dev. Its test {self.table.metric} is {found.value:.1f} {ends}."
        )

    def _weak_spots(self, chosen: Chosen) -> Iterator[str]:
        table, system = self.table, chosen.model.system
        sides = [("test", table.metric.replace("f1", side)) for side in ("precision", "recall")]
        if table.metric.endswith("f1") and all(
            side in table.values.get(system, ()) for side in sides
        ):
            precision, recall = (table.mean(system, side) for side in sides)
            if recall < 0.85 * precision:
                yield f"It misses much: recall is {recall:.0f} and precision {precision:.0f}."
        exact = chosen.by_label.items() if table.metric in _EXACT else ()
        if poor := [(k, own) for k, own in exact if own.f1 < _NEAR_ZERO and own.gold >= _ENOUGH]:
            listed = ", ".join(f"{label} (F1 {own.f1:.0f})" for label, own in poor[:5])
            more = f", and {len(poor) - 5} more" * (len(poor) > 5)
            yield f"It has hardly learned {listed}{more}."
        if (unknown := chosen.unknown_share()) > _UNKNOWN:
            yield f"{unknown:.0%} of the test's words are in none of its vocabularies."

    def _steps(self) -> Iterator[str]:
        table = self.table
        if not (networks := [s for s in table.own if s in table.seeded and s in table.tallies]):
            return
        best = table.best([s for s in networks if self.roles.get(s) != TEACHER] or networks)
        found = table.estimate(best)
        if found.outcome == TOO_FEW:
            yield "More runs: a verdict needs three seeds or folds. Add them to the grid's seeds."
        if curved := [s for s in networks if any(s in t.tallies for t in self.tables[1:])]:
            yield from self._more_labels(best if best in curved else table.best(curved))
        if teachers := self._of_role(TEACHER):
            teacher = table.best(teachers)
            if self._outcome(best, teacher) == LOSS:
                yield f"More raw text for {teacher} to label: {named(best)} is still behind it."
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
            found = table.estimate(self.chosen.model.system)
        if found.of_test > _WIDE:
            yield (
                f"A larger test set: this one alone leaves {found.of_test:.0f} points of doubt on "
                "either side. Four times as many examples would halve that."
            )

    def _more_labels(self, system: str) -> Iterator[str]:
        """The error is taken to go on falling as a power of the number of labels."""
        whole, *fewer = (table for table in self.tables if system in table.tallies)
        gains = [
            paired_gain(whole.metric, whole.side(system), t.side(system), len(fewer)) for t in fewer
        ]
        found = ((part, gain) for part, gain in zip(fewer, gains, strict=True) if gain)
        for part, gain in (pair for pair in found if pair[1].outcome == GAIN):
            error = 100 - whole.mean(system, whole.lead)
            shrinks = (error / (error + gain.value)) ** (
                1 / math.log2(whole.fraction / part.fraction)
            )
            yield (
                f"More labels: twice as many would add about {error * (1 - shrinks):.1f} points, "
                f"if the curve goes on. From {percent(part.fraction)} to {percent(whole.fraction)} "
                f"of them, {subject(system)} gained {gain.value:.1f}."
            )
            return

    def _more_text(self) -> Iterator[str]:
        table = self.table
        words = max((len(Corpus(folder).split("train")[0]) for folder in self.corpora), default=0)
        if not table.pretrained:
            yield "Raw text to pretrain on, which this study lacks."
        elif (
            0 < words < _PLENTY and self._outcome(table.best([*table.pretrained]), "random") == GAIN
        ):
            yield f"More raw text: pretraining on only {words:,} words already helps the network."
