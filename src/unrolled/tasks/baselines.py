"""The stage that scores a task's baselines."""

from pathlib import Path

from unrolled.data.task_data import TaskData
from unrolled.job import Job
from unrolled.kinds import task_kind
from unrolled.tasks.evaluation import SCORED, Scoresheet


def score_baseline(job: Job, task: str, data_folder: Path, metric: str, **asked: bool) -> None:
    """``asked`` are the baselines that a kind gives only on request."""
    sheet = Scoresheet(job.output, task, metric, None)
    for data in TaskData(data_folder).folds():
        add_baseline(sheet, data, **asked)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData, **asked: bool) -> None:
    kind, scored = task_kind(data.about["kind"]), {split: data.examples(split) for split in SCORED}
    found = kind.baselines(data.examples("train"), scored, sheet.metric, **asked)
    for system, predictions in found:
        sheet.add(data, system, predictions)
