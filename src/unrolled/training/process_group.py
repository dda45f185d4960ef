"""The processes that train one model. Outside ``torchrun``, that is this one alone."""

from typing import Any, TypeVar

from torch import distributed

Value = TypeVar("Value")


def world_size() -> int:
    return distributed.get_world_size() if _joined() else 1


def rank() -> int:
    return distributed.get_rank() if _joined() else 0


def is_main() -> bool:
    """The main process alone scores, logs and writes."""
    return rank() == 0


def all_gather(own: Value) -> list[Value]:
    """Every process's value, by rank. All of them have to ask."""
    values: list[Any] = [own] * world_size()
    if world_size() > 1:
        distributed.all_gather_object(values, own)
    return values


def broadcast(own: Value) -> Value:
    return all_gather(own)[0]


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
