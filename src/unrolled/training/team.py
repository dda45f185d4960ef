"""The processes that train one model. Outside ``torchrun``, the team is this process alone."""

from typing import Any, TypeVar

from torch import distributed

Value = TypeVar("Value")


def size() -> int:
    return distributed.get_world_size() if _joined() else 1


def rank() -> int:
    return distributed.get_rank() if _joined() else 0


def leads() -> bool:
    """The leader alone scores, logs and writes."""
    return rank() == 0


def gathered(own: Value) -> list[Value]:
    """Every process's value, by rank. All of them have to ask."""
    values: list[Any] = [own] * size()
    if size() > 1:
        distributed.all_gather_object(values, own)
    return values


def leaders(own: Value) -> Value:
    return gathered(own)[0]


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
