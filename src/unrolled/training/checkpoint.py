"""Everything that a killed run needs in order to go on as if nothing had happened."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from unrolled.declaration import CurvePoint
from unrolled.nn.cells import State, changed
from unrolled.training import process_group
from unrolled.training.optimizer import Optimizer
from unrolled.training.progress import last_checkpoint, next_checkpoint


@dataclass
class Progress:
    step: int = 0
    carried: dict[int, State | None] = field(
        default_factory=dict
    )  # each part's state in running text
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
    """The state of all processes is one file, so they cannot resume from different steps."""
    device = optimizer.weights[0].device
    carried = progress.carried.items()
    own = {
        "carried": {part: None if x is None else changed(x, Tensor.cpu) for part, x in carried},
        "random": torch.get_rng_state(),
        "gpu_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }
    everyone = process_group.all_gather(own)
    if process_group.is_main():
        state = {
            "weights": {n: w.detach() for n, w in model.named_parameters() if w.requires_grad},
            "optimizer": optimizer.state_dict(),
            "progress": vars(progress) | {"carried": {}},
            "processes": everyone,
        }
        with next_checkpoint(path) as partial, partial.open("wb") as file:
            torch.save(state, file)


def restore(path: Path, model: nn.Module, optimizer: Optimizer) -> Progress:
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
    own = state["processes"][process_group.rank()]
    torch.set_rng_state(own["random"].cpu())
    if device.type == "cuda" and own["gpu_random"] is not None:
        torch.cuda.set_rng_state(own["gpu_random"].cpu(), device)
    return Progress(**state["progress"] | {"carried": own["carried"]})
