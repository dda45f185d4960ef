"""Everything that a killed run needs in order to go on as if nothing had happened."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from unrolled.job import CurvePoint
from unrolled.training.checkpoint_files import last_checkpoint, next_checkpoint
from unrolled.training.optimizer import Optimizer


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # the next one in this epoch
    step: int = 0
    carried: Any = None  # recurrent state between the batches of running text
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


def trainable_weights(model: nn.Module) -> dict[str, Tensor]:
    return {name: w.detach().clone() for name, w in model.named_parameters() if w.requires_grad}


def save(path: Path, model: nn.Module, optimizer: Optimizer, progress: Progress) -> None:
    device = optimizer.weights[0].device
    state = {
        "weights": trainable_weights(model),
        "optimizer": optimizer.state_dict(),
        "progress": vars(progress),
        "random": torch.get_rng_state(),
        "gpu_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }
    with next_checkpoint(path) as partial, partial.open("wb") as file:
        torch.save(state, file)


def restore(path: Path, model: nn.Module, optimizer: Optimizer) -> Progress:
    """Load the checkpoint into the model and optimizer, if there is one."""
    if not (last := last_checkpoint(path)):
        return Progress()
    device = optimizer.weights[0].device
    state = torch.load(last, map_location=device, weights_only=True)
    model.load_state_dict(state["weights"], strict=False)
    optimizer.load_state_dict(state["optimizer"])
    torch.set_rng_state(state["random"].cpu())
    if device.type == "cuda" and state["gpu_random"] is not None:
        torch.cuda.set_rng_state(state["gpu_random"].cpu(), device)
    return Progress(**state["progress"])
