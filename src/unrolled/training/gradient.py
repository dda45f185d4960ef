"""A batch's gradient, added up over its parts and over the processes."""

from contextlib import nullcontext
from typing import Any, NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from unrolled.training import process_group
from unrolled.training.optimizer import Optimizer


class Part(NamedTuple):
    inputs: Any  # for the objective's `loss`, and already on its device
    share: float  # of the batch's mean loss


@runtime_checkable
class Divisible(Protocol):
    """An objective that can be trained in parts."""

    def part(self, batch: Any, index: int, count: int) -> Part:
        """With too little to go round, a part repeats another's inputs and has no share."""


class Gradient:
    def __init__(self, objective: Any, optimizer: Optimizer, precision: torch.autocast) -> None:
        self.objective, self.precision, self.tables = objective, precision, optimizer.tables
        self.count = getattr(optimizer.settings, "accumulate", 1)
        self.divisible = isinstance(objective, Divisible)
        self.shared = None
        if process_group.world_size() > 1:
            dense = [weight for weight in optimizer.weights if weight not in set(self.tables)]
            self.shared = DistributedDataParallel(
                process_group.SharedWeights(dense), find_unused_parameters=True
            )

    def parts(self, batch: Any) -> list[Part]:
        """This process's."""
        if not self.divisible:
            return [Part(batch, 1.0)]
        first, total = process_group.rank() * self.count, process_group.world_size() * self.count
        return [self.objective.part(batch, first + own, total) for own in range(self.count)]

    def add(self, parts: list[Part], carried: dict[int, Any]) -> Tensor:
        """Leaves the batch's gradient in the weights. Returns this process's share of the loss."""
        losses = []
        for index, part in enumerate(parts):

            def loss(index: int = index, part: Part = part) -> Tensor:
                with self.precision:
                    mean, carried[index] = self.objective.loss(part.inputs, carried.get(index))
                return mean * (
                    part.share * process_group.world_size()
                )  # the team's gradients are averaged

            more = index + 1 < len(parts)
            with self.shared.no_sync() if self.shared and more else nullcontext():
                losses.append(self.shared(loss) if self.shared else loss())
                torch.autograd.backward(losses[-1])
        for table in self.tables if self.shared else []:
            table.grad = process_group.mean_rows(table.grad)
        return torch.stack(losses).detach().sum() / process_group.world_size()
