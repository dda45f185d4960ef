"""Padded batches: making them, sending them to a device, and telling real steps from padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

_MULTIPLE = 64


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, the copy waits its turn on a GPU while the CPU goes on."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The rows as (batch, longest) with zeros after each, and their lengths."""
    lengths = [len(row) for row in rows]
    table = np.zeros((len(rows), max(lengths)), np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return sent(torch.from_numpy(table), device), sent(torch.tensor(lengths), device)


def real_steps(lengths: Tensor, steps: int) -> Tensor:
    """(batch, steps), true where there is no padding."""
    return torch.arange(steps, device=lengths.device) < lengths[:, None]


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence and leave its padding where it is."""
    batch, steps = x.shape[:2]
    time = torch.arange(steps, device=x.device)
    source = torch.where(time < lengths[:, None], lengths[:, None] - 1 - time, time)
    rows = source + steps * torch.arange(batch, device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, rows.flatten()).view(x.shape)


def pad_rows(x: Tensor, value: float = 0) -> Tensor:
    """Add rows of ``value`` until their number is a round one.

    On a CPU, oneDNN compiles a kernel for every shape that it has not seen.
    """
    missing = -len(x) % _MULTIPLE
    return F.pad(x, (0, 0) * (x.ndim - 1) + (0, missing), value=value) if missing else x


def whole(lengths: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Each sentence of a padded (batch, steps) as a span of its flattened rows."""
    starts = steps * torch.arange(len(lengths), device=lengths.device)
    return starts, starts + lengths
