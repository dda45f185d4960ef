"""The stage that scores a task's baselines."""

from pathlib import Path

from unrolled.declaration import Job
from unrolled.kinds import imported
from unrolled.scoring.results import RunDetails, run_folder
from unrolled.settings.tasks import Task
from unrolled.tasks import calibration
from unrolled.tasks.classification.tfidf import SYSTEM, Tfidf
from unrolled.tasks.evaluation import SCORED, Scoresheet
from unrolled.tasks.kind import task_kind
from unrolled.tasks.task_data import TaskData


def score_baseline(
    job: Job, task: str, data_folder: Path, metric: str, tfidf: Task | None = None
) -> None:
    """``tfidf`` are the settings to save that baseline with, if it is asked for."""
    sheet = Scoresheet(job.output, task, metric, None)
    data = TaskData(data_folder)
    for fold in data.folds():
        add_baseline(sheet, fold)
    trains = (fold.examples("train") for fold in data.folds())
    if tfidf and all(len({tuple(text.labels) for text in own}) > 1 for own in trains):
        _add_tfidf(sheet, data, tfidf)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    kind, scored = task_kind(data.about["kind"]), {split: data.examples(split) for split in SCORED}
    for system, predictions in kind.baselines(data.examples("train"), scored, sheet.metric):
        sheet.add(data, system, predictions)


def tfidf_on(data: TaskData, settings: Task) -> Tfidf:
    return imported(task_kind(settings.kind).tfidf)(data, settings)


def _add_tfidf(sheet: Scoresheet, data: TaskData, settings: Task) -> None:
    """The model that is saved has every label, or else is the first fold's."""
    runs, judged = sheet.results.details.setdefault("saved", []), []
    folder = run_folder(sheet.folder, SYSTEM, 1, data.about["fold"])
    if data.has_every_label:
        tfidf_on(data, settings).save(folder)
        runs.append({"system": SYSTEM, "fold": None, "fraction": 1})
    for fold in data.folds():
        model = tfidf_on(fold, settings)
        sheet.add(fold, SYSTEM, model.predictions)
        if not runs:
            model.save(folder)
        runs.append(RunDetails(system=SYSTEM, fold=fold.about["fold"], fraction=1) | model.details)
        judged.append(model.predicted["test"].judged(settings.kind))
    if not data.about["examples"]["dev"] and getattr(settings, "calibrate", False):
        each, overall = calibration.cross_calibrated(judged)
        for run, reliability in zip(runs[1:], each, strict=True):
            run.update(reliability)
        calibration.adjust(folder, {"calibration": overall._asdict()})
