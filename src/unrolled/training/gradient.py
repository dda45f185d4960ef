"""What the loop asks of a task, and a batch's gradient, added up over parts and processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from unrolled.nn.cells import State
from unrolled.training import process_group
from unrolled.training.optimizer import Optimizer


class Objective(Protocol):
    """The three things that the loop asks of a task."""

    def batches(self, epoch: int) -> Sequence[object]:
        """Cheap handles on an epoch's batches: the same on every call, and as many each epoch."""

    def loss(self, batch: Any, carried: Any) -> tuple[Tensor, State | None]:
        """The mean loss, and any detached state to carry into the epoch's next batch."""

    def evaluate(self) -> tuple[float, dict[str, float]]:
        """On dev: a score for which higher is better, and the figures to put on the curve."""


class Part(NamedTuple):
    inputs: object  # for the objective's `loss`, and already on its device
    share: float  # of the batch's mean loss


@runtime_checkable
class Divisible(Protocol):
    """An objective that can be trained in parts."""

    def part(self, batch: Any, index: int, count: int) -> Part:
        """With too little to go round, a part repeats another's inputs and has no share."""


class Gradient:
    def __init__(
        self, objective: Objective, optimizer: Optimizer, precision: torch.autocast
    ) -> None:
        self.objective, self.precision, self.tables = objective, precision, optimizer.tables
        self.count = getattr(optimizer.settings, "accumulate", 1)
        self.divisible = objective if isinstance(objective, Divisible) else None
        self.shared = None
        if process_group.world_size() > 1:
            dense = [weight for weight in optimizer.weights if weight not in set(self.tables)]
            self.shared = DistributedDataParallel(
                process_group.SharedWeights(dense), find_unused_parameters=True
            )

    def parts(self, batch: object) -> list[Part]:
        """This process's."""
        if self.divisible is None:
            return [Part(batch, 1.0)]
        first, total = process_group.rank() * self.count, process_group.world_size() * self.count
        return [self.divisible.part(batch, first + i, total) for i in range(self.count)]

    def add(self, parts: list[Part], carried: dict[int, State | None]) -> Tensor:
        """Leaves the batch's gradient in the weights. Returns this process's share of the loss."""
        losses = []
        for index, part in enumerate(parts):

            def loss(index: int = index, part: Part = part) -> Tensor:
                with self.precision:
                    mean, carried[index] = self.objective.loss(part.inputs, carried.get(index))
                return mean * (part.share * process_group.world_size())  # gradients are averaged

            more = index + 1 < len(parts)
            with self.shared.no_sync() if self.shared and more else nullcontext():
                losses.append(self.shared(loss) if self.shared else loss())
                torch.autograd.backward(losses[-1])
        for table in self.tables if self.shared else []:
            assert table.grad is not None
            table.grad = process_group.mean_rows(table.grad)
        return torch.stack(losses).detach().sum() / process_group.world_size()
