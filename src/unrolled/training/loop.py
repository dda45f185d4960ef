"""The training loop of every torch model, and its checkpoints.

A checkpoint has everything that a killed run needs in order to go on as if nothing had happened.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from unrolled.declaration import CurvePoint, Job
from unrolled.errors import UserError
from unrolled.nn.cells import State, changed
from unrolled.settings.training import Compute, Training
from unrolled.training import process_group
from unrolled.training.device import mixed_precision
from unrolled.training.gradient import Gradient, Objective
from unrolled.training.optimizer import Optimizer
from unrolled.training.progress import last_checkpoint, next_checkpoint, progress_bar


@dataclass
class Progress:
    step: int = 0
    carried: dict[int, State | None] = field(default_factory=dict)  # each part's, in running text
    losses: list[float] = field(default_factory=list)  # since the last evaluation
    largest_norm: float = 0  # of the gradient before clipping, likewise
    core_seconds: float = 0  # in training steps
    average: dict[str, Tensor] = field(default_factory=dict)  # the mean of the weights
    averaged: int = 0  # steps in that mean
    curve: list[CurvePoint] = field(default_factory=list)
    best_score: float | None = None
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    evaluations_since_best: int = 0
    finished: bool = False


def train(
    model: nn.Module, objective: Objective, settings: Training, compute: Compute, job: Job
) -> list[CurvePoint]:
    """Go on from the job's checkpoint if it has one. The model ends at its best on dev."""
    optimizer = Optimizer(model, settings)
    gradient = Gradient(objective, optimizer, mixed_precision(compute, optimizer.weights[0].device))
    path = job.scratch / "checkpoint.pt"
    progress = _restore(path, model, optimizer)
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
                _save(path, model, optimizer, progress)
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
    progress.average = progress.average or _trainable_weights(model)
    progress.averaged += 1
    for name, mean in progress.average.items():
        mean.lerp_(model.get_parameter(name), 1 / progress.averaged)


def _evaluate(
    model: nn.Module, objective: Objective, progress: Progress, epoch: float
) -> CurvePoint:
    """Score the mean of the weights if there is one, and leave the model as it was."""
    current = _trainable_weights(model) if progress.average else {}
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
        progress.best_weights = _trainable_weights(model)
    model.load_state_dict(current, strict=False)
    point = {"step": progress.step, "epoch": epoch, "train_loss": fmean(progress.losses)}
    point |= {f"dev_{name}": value for name, value in figures.items()}
    point["gradient_norm"] = progress.largest_norm
    progress.curve.append(point)
    progress.losses, progress.largest_norm = [], 0
    return point


def _trainable_weights(model: nn.Module) -> dict[str, Tensor]:
    return {name: w.detach().clone() for name, w in model.named_parameters() if w.requires_grad}


def _save(path: Path, model: nn.Module, optimizer: Optimizer, progress: Progress) -> None:
    """The state of all processes is one file, so they cannot resume from different steps."""
    device = optimizer.weights[0].device
    carried = progress.carried.items()
    local = {
        "carried": {part: None if x is None else changed(x, Tensor.cpu) for part, x in carried},
        "random": torch.get_rng_state(),
        "gpu_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }
    everyone = process_group.all_gather(local)
    if process_group.is_main():
        state = {
            "weights": {n: w.detach() for n, w in model.named_parameters() if w.requires_grad},
            "optimizer": optimizer.state_dict(),
            "progress": vars(progress) | {"carried": {}},
            "processes": everyone,
        }
        with next_checkpoint(path) as partial, partial.open("wb") as file:
            torch.save(state, file)


def _restore(path: Path, model: nn.Module, optimizer: Optimizer) -> Progress:
    """Load the checkpoint into the model and optimizer, if there is one."""
    last = process_group.broadcast(last_checkpoint(path) if process_group.is_main() else None)
    device = optimizer.weights[0].device
    state = torch.load(last, map_location=device, weights_only=True) if last else None
    # Weights of other names, from before an upgrade, would be skipped in silence.
    if state is None or not state["weights"].keys() <= model.state_dict().keys():
        if not process_group.is_main():  # the same first weights, but its own dropout and samples
            torch.manual_seed(torch.initial_seed() + 1_000_003 * process_group.rank())
        return Progress()
    model.load_state_dict(state["weights"], strict=False)
    optimizer.load_state_dict(state["optimizer"])
    local = state["processes"][process_group.rank()]
    torch.set_rng_state(local["random"].cpu())
    if device.type == "cuda" and local["gpu_random"] is not None:
        torch.cuda.set_rng_state(local["gpu_random"].cpu(), device)
    return Progress(**state["progress"] | {"carried": local["carried"]})
