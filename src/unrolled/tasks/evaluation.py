"""Scoring a stage's runs. Models, baselines and probes go through the same code."""

from pathlib import Path
from typing import Any

import numpy as np

from unrolled.data.dataset import CLASSES, SILVER
from unrolled.data.examples import row_of
from unrolled.data.groups import independent
from unrolled.scoring.bootstrap import Tallies, run_name, save_tallies
from unrolled.scoring.results import Results, Score, run_folder
from unrolled.storage import write_jsonl
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.task_data import TaskData

SCORED = ("dev", "test")


class Scoresheet:
    """The first run's predictions go in the stage's folder, and the others' under ``runs/``."""

    def __init__(self, folder: Path, task: str, metric: str, seed: int | None) -> None:
        self.folder, self.task, self.metric, self.seed = folder, task, metric, seed
        self.results = Results([])
        self.tallies: dict[str, Tallies] = {}

    def add(
        self,
        data: TaskData,
        system: str,
        predictions: dict[str, list[Any]],
        fraction: float = 1,
        seed: int | None = None,
    ) -> None:
        """``predictions`` are for test, and for dev if the system has any."""
        about, first = data.about, not self.tallies
        seed = self.seed if seed is None else seed  # a fold may have its own
        run = {"task": self.task, "dataset": about["dataset"], "system": system, "seed": seed}
        run |= {"fraction": fraction, "fold": about["fold"]}
        run["labels"] = "model-labelled" if about["labelled_by_model"] else ""
        folder = self.folder if first else run_folder(self.folder, system, fraction, about["fold"])
        folder.mkdir(parents=True, exist_ok=True)
        for split in filter(predictions.get, SCORED):
            examples, predicted = data.examples(split), predictions[split]
            rows = (row_of(e) | {"predicted": p} for e, p in zip(examples, predicted, strict=True))
            write_jsonl(folder / f"{split}.jsonl", rows)
            scorer = metric_of(about["kind"], examples, self.metric)
            for metric, value in scorer.all_scores(predicted).items():
                self.results.scores.append(Score(**run, split=split, metric=metric, value=value))
            counts = np.array(scorer.counts(predicted), np.float64)
            units = [counts[group].sum(0) for group in independent(examples)]
            self.tallies[run_name(system, fraction, about["fold"], split)] = np.stack(units)
        if first:
            self.results.notes.extend([*_about(about), *scorer.notes])

    def save(self) -> None:
        self.results.save(self.folder)
        save_tallies(self.folder, self.tallies)


def _about(about: dict[str, Any]) -> list[str]:
    sizes = ", ".join(f"{count:,} {split}" for split, count in about["examples"].items() if count)
    unit = task_kind(about["kind"]).unit
    folds = about.get("of_folds") or len(about.get("folds", []))
    notes = [f"{unit}{f' in the first of {folds} folds' if folds else ''}: {sizes}."]
    given = about.get("unchecked", {})
    if SILVER in given:
        notes.append(f"There are also {given[SILVER]:,} silver examples, which are never scored.")
    if CLASSES in given:
        notes.append("The names of the classes, and any descriptions, are learned as examples.")
    if labeller := about["labelled_by_model"]:
        notes.append(f"Model-labelled by {labeller}: the scores measure agreement with it.")
    warnings = about["warnings"].items()
    return notes + [f"{warning[0].upper()}{warning[1:]}: {n:,}." for warning, n in warnings]
