"""The stage that scores a task's baselines."""

from pathlib import Path

from unrolled.declaration import Job
from unrolled.kinds import imported
from unrolled.scoring.results import OutOfFold, RunDetails, run_folder
from unrolled.settings.tasks import Task
from unrolled.tasks import calibration
from unrolled.tasks.classification.tfidf import SYSTEM, Tfidf
from unrolled.tasks.evaluation import SCORED, Scoresheet
from unrolled.tasks.kind import task_kind
from unrolled.tasks.scope import Likenesses, cross_scoped
from unrolled.tasks.task_data import TaskData


def score_baseline(
    job: Job, task: str, data_folder: Path, metric: str, tfidf: Task | None = None
) -> None:
    """``tfidf`` are the settings to save that baseline with, if it is asked for."""
    sheet = Scoresheet(job.output, task, metric, None)
    data = TaskData(data_folder)
    for fold in data.folds():
        add_baseline(sheet, fold)
    trains = [fold.learned() for fold in data.folds()]
    if tfidf and trains and all(len({tuple(text.labels) for text in own}) > 1 for own in trains):
        _add_tfidf(sheet, data, tfidf)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    kind, scored = task_kind(data.about["kind"]), {split: data.examples(split) for split in SCORED}
    for system, predictions in kind.baselines(data.learned(), scored, sheet.metric):
        sheet.add(data, system, predictions)


def tfidf_on(data: TaskData, settings: Task) -> Tfidf:
    return imported(task_kind(settings.kind).tfidf)(data, settings)


def save_final_tfidf(data: TaskData, settings: Task, folder: Path) -> None:
    """Of every label. Its folds are quick, and tell it what is in scope."""
    model = tfidf_on(data, settings)
    if model.least_likeness is None and data.folds():
        held = [tfidf_on(fold, settings).held["test"] for fold in data.folds()]
        model.least_likeness = Likenesses.pooled(held).threshold()
    model.save(folder)


def _add_tfidf(sheet: Scoresheet, data: TaskData, settings: Task) -> None:
    """The model that is saved has every label, or else is the first fold's."""
    runs, judged, held = sheet.results.details.setdefault("saved", []), [], []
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
        held.append(model.held["test"])
    if data.about["examples"]["dev"] or not data.has_every_label:
        return
    shares, least = cross_scoped(held)
    fitted = OutOfFold(least_likeness=least)
    for run, scope in zip(runs[1:], shares, strict=True):
        run["scope"] = scope
    if getattr(settings, "calibrate", False):
        each, overall = calibration.cross_calibrated(judged)
        for run, reliability in zip(runs[1:], each, strict=True):
            run.update(reliability)
        fitted["calibration"] = overall._asdict()
    calibration.adjust(folder, fitted)
