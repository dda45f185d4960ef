"""The stage that scores a task's baselines."""

from pathlib import Path

from unrolled.data.task_data import TaskData
from unrolled.job import Job
from unrolled.kinds import task_kind
from unrolled.scoring.results import run_folder
from unrolled.settings.tasks import Task
from unrolled.tasks.classification.tfidf import SYSTEM, Tfidf
from unrolled.tasks.evaluation import SCORED, Scoresheet
from unrolled.tasks.multilabel.linear import TfidfForEach


def score_baseline(
    job: Job, task: str, data_folder: Path, metric: str, tfidf: Task | None = None
) -> None:
    """``tfidf`` are the settings to save that baseline with, if it is asked for."""
    sheet = Scoresheet(job.output, task, metric, None)
    for data in TaskData(data_folder).folds():
        add_baseline(sheet, data)
        if tfidf and len({tuple(text.labels) for text in data.examples("train")}) > 1:
            _add_tfidf(sheet, data, tfidf)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    kind, scored = task_kind(data.about["kind"]), {split: data.examples(split) for split in SCORED}
    for system, predictions in kind.baselines(data.examples("train"), scored, sheet.metric):
        sheet.add(data, system, predictions)


def _add_tfidf(sheet: Scoresheet, data: TaskData, settings: Task) -> None:
    """The first fold's model is saved beside its predictions."""
    model = (TfidfForEach if settings.kind == "multilabel" else Tfidf)(data, settings)
    fold = data.about["fold"]
    sheet.add(data, SYSTEM, model.predictions)
    runs = sheet.results.details.setdefault("saved", [])
    if not runs:
        model.save(run_folder(sheet.folder, SYSTEM, 1, fold))
    runs.append({"system": SYSTEM, "fold": fold, "fraction": 1, **model.details})
