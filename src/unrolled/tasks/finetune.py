"""The fine-tuning stage: one task, embedding and seed, over its folds and fractions."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from unrolled.data.passages import filled
from unrolled.data.task_data import TaskData
from unrolled.embeddings.folders import START, parts_of, published_bytes
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.job import Job
from unrolled.kinds import task_kind
from unrolled.scoring.results import SPEED, model_folder_of
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.trainer import Trainer
from unrolled.training.device import claim_device

_TIMED = 4000  # words


def finetune(
    job: Job,
    task: str,
    system: str,
    seed: int,
    data_folder: Path,
    embedding_folder: Path,
    settings: Task,
    compute: Compute,
    trainer: Callable[..., Trainer] = Trainer,
) -> None:
    """The model and the curve that stand for all are the first fold's, with the most labels."""
    sheet = Scoresheet(job.output, task, settings.metric, seed)
    runs = sheet.results.details.setdefault("runs", [])
    with claim_device(compute, seed) as device:
        for data in TaskData(data_folder).folds():
            fold = data.about["fold"]
            of = partial(trainer, job, data, embedding=embedding_folder, compute=compute)
            each = _runs(partial(of, device=device, seed=seed), settings, not runs)
            for fraction, fitted, predictions, details in each:
                if not runs:
                    fitted.model.save(job.output)
                    sheet.results.curve.extend(fitted.curve)
                    if task_kind(settings.kind).teachable:
                        _time(job, fitted.model, data.examples("test"), compute)
                elif settings.keep_models:
                    fitted.model.save(model_folder_of(job.output, fraction, fold))
                sheet.add(data, system, predictions, fraction)
                runs.append({"fold": fold, "fraction": fraction, **details})
    if size := published_bytes(embedding_folder):
        sheet.results.details["published_bytes"] = size
    if parts := parts_of(embedding_folder):
        sheet.results.notes.append(f"{system} stacks {' and '.join(parts)}.")
    if (embedding_folder / START).exists():
        sheet.results.notes.append(f"{system} starts from a saved model, and keeps its network.")
    if settings.picking != "examples":
        sheet.results.notes.append(_picking_note(system, settings))
    if settings.refit:
        sheet.results.notes.append(f"{system} was refitted on train plus dev after scoring dev.")
    sheet.save()


def _runs(trainer: Callable[..., Trainer], settings: Task, logged: bool) -> Iterator[Any]:
    """From the most labels to the fewest. Suggestions have to be made the other way round."""
    fractions, rounds, earlier = sorted(set(settings.fractions)), [], None
    if settings.picking != "suggested":
        for fraction in reversed(fractions):
            yield fraction, *trainer(fraction).run(settings, logged and fraction == fractions[-1])
        return
    for fraction in fractions:
        own = trainer(fraction, earlier=earlier)
        fitted, predictions, details = own.run(settings, logged and fraction == fractions[-1])
        rounds.append((fraction, fitted, predictions, details))
        earlier = fitted.model, details["picked"]
    yield from reversed(rounds)


def _picking_note(system: str, settings: Task) -> str:
    in_words = settings.picking == "words" or task_kind(settings.kind).tokenized
    note = f"{system} counts its fraction of the labels in {'words' if in_words else 'texts'}."
    first = f" Past the first {min(settings.fractions):.0%}, they were suggested, round by round."
    return note + first * (settings.picking == "suggested")


def _time(job: Job, model: TaskNetwork[Any, Any], test: list[Any], compute: Compute) -> None:
    """On the processor, with no stored layers, and after a sample that loads whatever is lazy."""
    model.cpu().precompute([], LayerCache.of(job, compute))
    model.predict([type(test[0])(["a"])])
    sample, started = next(filled(test, model.length, _TIMED)), time.process_time()
    model.predict(sample)
    words = max(1, sum(map(model.length, sample)))
    job.core_seconds[SPEED] = 1e6 * (time.process_time() - started) / words
