"""The processes that train one model. Outside ``torchrun``, that is this one alone."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

Value = TypeVar("Value")


def world_size() -> int:
    return distributed.get_world_size() if _joined() else 1


def rank() -> int:
    return distributed.get_rank() if _joined() else 0


def is_main() -> bool:
    """The main process alone scores, logs and writes."""
    return rank() == 0


def all_gather(value: Value) -> list[Value]:
    """Every process's value, by rank. All of them have to ask."""
    values = [value] * world_size()
    if world_size() > 1:
        distributed.all_gather_object(values, value)
    return values


def broadcast(value: Value) -> Value:
    return all_gather(value)[0]


class SharedWeights(nn.Module):
    """DistributedDataParallel has to see a ``forward``, and objectives call other methods."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, loss: Callable[[], Tensor]) -> Tensor:
        return loss()


def mean_rows(gradient: Tensor) -> Tensor:
    """The processes' mean of a sparse gradient, which NCCL cannot take by itself."""
    gradient = gradient.coalesce()
    local = gradient.indices()[0]
    rows = torch.cat([other.to(local.device) for other in all_gather(local.cpu())]).unique()
    values = gradient.values().new_zeros(len(rows), gradient.shape[1])
    values[torch.searchsorted(rows, local)] = gradient.values() / world_size()
    distributed.all_reduce(values)
    return torch.sparse_coo_tensor(rows[None], values, gradient.shape, check_invariants=False)


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
