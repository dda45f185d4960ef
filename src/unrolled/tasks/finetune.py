"""The fine-tuning stage: one task and embedding, over its seeds, folds and fractions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, cast

from unrolled.data.examples import Example
from unrolled.data.passages import filled
from unrolled.declaration import Job
from unrolled.embeddings.kind import START, parts_of, published_bytes
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.scoring.results import SPEED, OutOfFold, each_seed, model_folder_of
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks import calibration
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.kind import task_kind
from unrolled.tasks.loading import predictor_of
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.scope import cross_scoped
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Round, Run, Trainer, predicted_by
from unrolled.tasks.word_network import WordNetwork
from unrolled.training.device import claim_device

_TIMED = 4000  # words
Parts = Literal["folds", "final", "both"]  # of a cross-validation that has a model of all labels


def finetune(
    job: Job,
    task: str,
    system: str,
    seed: int,
    data_folder: Path,
    embedding_folder: Path,
    settings: Task,
    compute: Compute,
    seeds: Sequence[int] = (),
    trainer: Callable[..., Trainer] = Trainer,
    parts: Parts = "both",
    text_folder: Path | None = None,
) -> None:
    """The model that stands for all has every label, or else is the first fold's with the most."""
    data = TaskData(data_folder)
    for own_job, own_seed in each_seed(job, seeds or [seed]):
        sheet = Scoresheet(own_job.output, task, settings.metric, own_seed)
        with claim_device(compute, own_seed) as device:
            given = {"embedding": embedding_folder, "compute": compute, "device": device}
            make = partial(trainer, own_job, **given, text_folder=text_folder)
            if parts != "final" and not data.is_unscored:
                _score_folds(sheet, system, data, make, settings)
            if parts == "final" or (parts == "both" and data.has_every_label and data.folds()):
                _train_final(sheet, make(data, max(settings.fractions), seed=own_seed), settings)
        if size := published_bytes(embedding_folder):
            sheet.results.details["published_bytes"] = size
        sheet.results.notes.extend(_notes(system, embedding_folder, settings))
        sheet.save()


def _score_folds(
    sheet: Scoresheet, system: str, data: TaskData, make: Callable[..., Trainer], settings: Task
) -> None:
    details = sheet.results.details
    runs: Iterable[Run] = (
        run
        for index, fold in enumerate(data.folds())
        for run in _runs(partial(make, fold, seed=_seed(sheet, data, index)), settings, not index)
    )
    if data.has_every_label and not data.about["examples"]["dev"]:
        runs = list(runs)
        for fraction in sorted(set(settings.fractions)):  # the last is that of the final model
            alike = [run for run in runs if run.trainer.fraction == fraction]
            details["out_of_fold"] = _fit_out_of_fold(alike, settings)
    for trainer, fitted, predictions, about in runs:
        fold, fraction = trainer.data.about["fold"], trainer.fraction
        is_first = not details.setdefault("runs", [])
        if is_first:
            sheet.results.curve.extend(fitted.curve)
        if is_first and not (data.has_every_label and trainer.has_final):
            fitted.model.save(sheet.folder)
        elif settings.keep_models:
            fitted.model.save(model_folder_of(sheet.folder, fraction, fold))
        if is_first and task_kind(settings.kind).teachable:
            _time(trainer.job, fitted.model, trainer.data.examples("test"), trainer.compute)
        sheet.add(trainer.data, system, predictions, fraction, trainer.seed)
        details["runs"].append({"fold": fold, "fraction": fraction, **about})


def _seed(sheet: Scoresheet, data: TaskData, index: int) -> int:
    """A user's folds each have their own, so that they show the noise of training too."""
    return ((sheet.seed or 0) + (index if data.has_every_label else 0)) % 2**32


def _train_final(sheet: Scoresheet, trainer: Trainer, settings: Task) -> None:
    _, fitted, _, about = trainer.run(settings, not sheet.results.curve)
    fitted.model.save(sheet.folder)
    calibration.adjust(sheet.folder, sheet.results.details.get("out_of_fold", {}))
    sheet.results.details["task"] = sheet.task
    sheet.results.details["final"] = {"fraction": trainer.fraction, **about}
    if not sheet.results.curve:
        sheet.results.curve.extend(fitted.curve)


def _fit_out_of_fold(runs: list[Run], settings: Task) -> OutOfFold:
    """Corrects the folds' predictions and details, and gives what the final model takes."""
    fitted = OutOfFold()
    first = cast(WordNetwork, runs[0].fitted.model)
    if first.decoder().yes_or_no or (first.heads == 1 and first.threshold_by_label()):
        fitted["thresholds"] = _swap_thresholds(runs)
    folds = [predicted_by(run.fitted.model, run.trainer.examples["test"]) for run in runs]
    for run, fold in zip(runs, folds, strict=True):
        run.predictions["test"] = [decoded.prediction for decoded in fold.decoded]
        run.details.update(run.trainer.analysis(run.fitted.model, run.predictions["test"]))
    if getattr(settings, "calibrate", False):
        each, overall = calibration.cross_calibrated([fold.judged(settings.kind) for fold in folds])
        for run, reliability in zip(runs, each, strict=True):
            run.details.update(reliability)
        fitted["calibration"] = overall._asdict()
    if all(run.fitted.model.clusters for run in runs):
        models = (cast(WordNetwork, run.fitted.model) for run in runs)
        held = [
            r.trainer.likenesses(m, r.trainer.examples["test"])
            for r, m in zip(runs, models, strict=True)
        ]
        shares, fitted["least_likeness"] = cross_scoped(held)
        for run, scope in zip(runs, shares, strict=True):
            run.details.setdefault("scope", scope)
    return fitted


def _swap_thresholds(runs: list[Run]) -> calibration.Thresholds:
    """Each fold's model gets the mean of what suits the others. Gives the mean of them all."""
    models, fitted = [cast(WordNetwork, run.fitted.model) for run in runs], []
    for run, model in zip(runs, models, strict=True):
        model.fit_thresholds(run.trainer.examples["test"])
        fitted.append(model.threshold_by_label())
    for index, model in enumerate(models):
        model.set_thresholds(calibration.mean_thresholds(fitted[:index] + fitted[index + 1 :]))
    return calibration.mean_thresholds(fitted)


def _runs(make: Callable[..., Trainer], settings: Task, logged: bool) -> Iterator[Run]:
    """From the most labels to the fewest. Suggestions have to be made the other way round."""
    fractions, rounds, earlier = sorted(set(settings.fractions)), [], None
    if settings.picking != "suggested":
        for fraction in reversed(fractions):
            yield make(fraction).run(settings, logged and fraction == fractions[-1])
        return
    for fraction in fractions:
        run = make(fraction, earlier=earlier).run(settings, logged and fraction == fractions[-1])
        rounds.append(run)
        earlier = Round(predictor_of(run.fitted.model), run.details["picked"])
    yield from reversed(rounds)


def _notes(system: str, embedding_folder: Path, settings: Task) -> Iterator[str]:
    if parts := parts_of(embedding_folder):
        yield f"{system} stacks {' and '.join(parts)}."
    if (embedding_folder / START).exists():
        yield f"{system} starts from a saved model, and keeps its network."
    if settings.picking != "examples":
        yield _picking_note(system, settings)
    if settings.refit:
        yield f"{system} was refitted on train plus dev after scoring dev."


def _picking_note(system: str, settings: Task) -> str:
    in_words = settings.picking == "words" or task_kind(settings.kind).tokenized
    note = f"{system} counts its fraction of the labels in {'words' if in_words else 'texts'}."
    if settings.picking != "suggested":
        return note
    first = min(settings.fractions)
    return f"{note} Past the first {first:.0%}, they were suggested, round by round."


def _time(job: Job, model: TaskNetwork, test: list[Example], compute: Compute) -> None:
    """On the processor, with no stored layers, and after a sample that loads whatever is lazy."""
    model.cpu().precompute([], LayerCache.of(job, compute))
    model.predict([task_kind(model.task.kind).example(["a"])])
    sample, started = next(filled(test, model.length, _TIMED)), time.process_time()
    model.predict(sample)
    words = max(1, sum(map(model.length, sample)))
    job.core_seconds[SPEED] = 1e6 * (time.process_time() - started) / words
