"""Scoring a task's predictions. Models and baselines go through the same code."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from unrolled.data.examples import Pair, Sentence, TaskData
from unrolled.data.tags import Span
from unrolled.job import CurvePoint
from unrolled.scoring.results import Results, Score
from unrolled.scoring.spans import exact_scores, overlap_scores
from unrolled.scoring.translations import TranslationScorer
from unrolled.storage import write_jsonl


class SpanJudge:
    def __init__(self, examples: list[Sentence], metric: str) -> None:
        self.gold = [sentence.spans for sentence in examples]
        self.metric = metric
        self.notes = ["f1 counts exact matches of ends and type, by conlleval's rules."]

    def score(self, predicted: list[list[Span]]) -> float:
        return self.all_scores(predicted)[self.metric]

    def all_scores(self, predicted: list[list[Span]]) -> dict[str, float]:
        overlap = overlap_scores(self.gold, predicted) if self.metric != "f1" else {}
        return overlap | exact_scores(self.gold, predicted)


class TranslationJudge:
    def __init__(self, examples: list[Pair], metric: str) -> None:
        self.scorer = TranslationScorer([pair.target for pair in examples])
        self.metric = metric
        self.notes = self.scorer.signatures()

    def score(self, predicted: list[str]) -> float:
        return self.scorer.score(self.metric, predicted)

    def all_scores(self, predicted: list[str]) -> dict[str, float]:
        return {metric: self.scorer.score(metric, predicted) for metric in self.scorer.metrics}


JUDGES: dict[str, Any] = {"tagging": SpanJudge, "translation": TranslationJudge}


def write_results(
    folder: Path,
    data: TaskData,
    task: str,
    system: str,
    seed: int | None,
    metric: str,
    predict: Callable[[list[Any]], list[Any]],
    curve: Sequence[CurvePoint] = (),
) -> None:
    """Predict dev and test, and store the predictions with their scores."""
    about, scores = data.about, []
    run = {"task": task, "dataset": about["dataset"], "system": system, "fold": about["fold"]}
    sizes = ", ".join(f"{count:,} {split}" for split, count in about["examples"].items())
    notes = [f"Sentences: {sizes}."]
    if labeller := about["labelled_by_model"]:
        run["labels"] = "model-labelled"
        notes.append(f"Model-labelled by {labeller}: the scores measure agreement with it.")
    notes += [
        f"{warning[0].upper()}{warning[1:]}: {n:,}." for warning, n in about["warnings"].items()
    ]
    for split in ("dev", "test"):
        examples = data.examples(split)
        predictions = predict(examples)
        rows = (vars(e) | {"predicted": p} for e, p in zip(examples, predictions, strict=True))
        write_jsonl(folder / f"{split}.jsonl", rows)
        judge = JUDGES[about["kind"]](examples, metric)
        for name, value in judge.all_scores(predictions).items():
            scores.append(Score(**run, seed=seed, split=split, metric=name, value=value))
    Results(scores, notes + judge.notes, list(curve)).save(folder)
