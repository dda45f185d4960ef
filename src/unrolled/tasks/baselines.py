"""The stage that scores a task's baselines."""

from pathlib import Path

from unrolled.data.task_data import TaskData
from unrolled.job import Job
from unrolled.kinds import task_kind
from unrolled.tasks.evaluation import SCORED, Scoresheet


def score_baseline(job: Job, task: str, data_folder: Path, metric: str) -> None:
    sheet = Scoresheet(job.output, task, metric, None)
    for data in TaskData(data_folder).folds():
        add_baseline(sheet, data)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    kind, scored = task_kind(data.about["kind"]), {split: data.examples(split) for split in SCORED}
    for system, predictions in kind.baselines(data.examples("train"), scored, sheet.metric):
        sheet.add(data, system, predictions)
