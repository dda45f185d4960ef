"""The training loop of every torch model."""

import math
import time
from collections.abc import Iterator
from itertools import count
from statistics import fmean

import torch
from torch import nn

from unrolled.declaration import CurvePoint, Job
from unrolled.errors import UserError
from unrolled.settings.training import Compute, Training
from unrolled.training import checkpoint, process_group
from unrolled.training.checkpoint import Progress
from unrolled.training.device import mixed_precision
from unrolled.training.gradient import Gradient, Objective
from unrolled.training.optimizer import Optimizer
from unrolled.training.progress import progress_bar


def train(
    model: nn.Module, objective: Objective, settings: Training, compute: Compute, job: Job
) -> list[CurvePoint]:
    """Go on from the job's checkpoint if it has one. The model ends at its best on dev."""
    optimizer = Optimizer(model, settings)
    gradient = Gradient(objective, optimizer, mixed_precision(compute, optimizer.weights[0].device))
    path = job.scratch / "checkpoint.pt"
    progress = checkpoint.restore(path, model, optimizer)
    per_epoch = len(objective.batches(0))
    total = math.ceil(settings.epochs * per_epoch)
    batches = map(gradient.parts, _batches(objective, *divmod(progress.step, per_epoch)))
    parts, saved_at = next(batches), time.monotonic()

    model.train()
    with progress_bar(job.title, progress.step, total, shown=process_group.is_main()) as bar:
        while not progress.finished:
            started = time.process_time()
            if progress.step % per_epoch == 0:
                progress.carried = {}
            loss = gradient.add(parts, progress.carried)
            parts = next(batches)  # while a GPU is still at work
            norm = optimizer.step((progress.step + 0.5) / total)
            reports = process_group.all_gather((loss.item(), time.monotonic() - saved_at))
            progress.losses.append(sum(share for share, _ in reports))
            progress.largest_norm = max(progress.largest_norm, norm)
            progress.step += 1
            if not math.isfinite(progress.losses[-1] + norm):
                raise UserError(
                    f"Training diverged at step {progress.step}. Lower `learning_rate` or `clip`."
                )
            if progress.step > (1 - settings.average) * total:
                _average(model, progress)
            progress.core_seconds += time.process_time() - started
            due = progress.step * settings.evaluations_per_epoch // per_epoch > len(progress.curve)
            if due or progress.step == total:
                point = _evaluate(model, objective, progress, progress.step / per_epoch)
                job.log(point)
                bar.set_postfix({k: v for k, v in point.items() if k != "step"}, refresh=False)
                out_of_patience = progress.evaluations_since_best == settings.patience
                progress.finished = out_of_patience or progress.step == total
            bar.update()
            if progress.finished or reports[0][1] >= compute.checkpoint_seconds:
                checkpoint.save(path, model, optimizer, progress)
                saved_at = time.monotonic()
    spent = progress.core_seconds * process_group.world_size()
    job.core_seconds["training"] = job.core_seconds.get("training", 0) + spent
    model.load_state_dict(progress.best_weights, strict=False)
    model.eval()
    return progress.curve


def _batches(objective: Objective, first_epoch: int, done: int) -> Iterator[object]:
    for epoch in count(first_epoch):
        batches = objective.batches(epoch)
        for index in range(done if epoch == first_epoch else 0, len(batches)):
            yield batches[index]


@torch.no_grad()
def _average(model: nn.Module, progress: Progress) -> None:
    progress.average = progress.average or checkpoint.trainable_weights(model)
    progress.averaged += 1
    for name, mean in progress.average.items():
        mean.lerp_(model.get_parameter(name), 1 / progress.averaged)


def _evaluate(
    model: nn.Module, objective: Objective, progress: Progress, epoch: float
) -> CurvePoint:
    """Score the mean of the weights if there is one, and leave the model as it was."""
    current = checkpoint.trainable_weights(model) if progress.average else {}
    model.load_state_dict(progress.average, strict=False)
    model.eval()
    with torch.no_grad():
        score, figures = process_group.broadcast(
            objective.evaluate() if process_group.is_main() else (0.0, {})
        )
    model.train()
    score = -math.inf if math.isnan(score) else score
    progress.evaluations_since_best += 1
    # F1 and BLEU often stay at zero for a while, which says nothing against training on.
    if not progress.best_score or score > progress.best_score:
        progress.best_score, progress.evaluations_since_best = score, 0
    if score == progress.best_score:  # a small dev set often ties, and the longer training wins
        progress.best_weights = checkpoint.trainable_weights(model)
    model.load_state_dict(current, strict=False)
    point = {"step": progress.step, "epoch": epoch, "train_loss": fmean(progress.losses)}
    point |= {f"dev_{name}": value for name, value in figures.items()}
    point["gradient_norm"] = progress.largest_norm
    progress.curve.append(point)
    progress.losses, progress.largest_norm = [], 0
    return point
