"""Rounding sizes up. On a CPU, oneDNN compiles a kernel for every shape that it has not seen."""

from torch import Tensor
from torch.nn import functional as F

_MULTIPLE = 64


def pad_rows(x: Tensor, value: float = 0) -> Tensor:
    """Add rows of ``value`` until their number is a round one."""
    missing = -len(x) % _MULTIPLE
    return F.pad(x, (0, 0) * (x.ndim - 1) + (0, missing), value=value) if missing else x
