"""Multiplicative attention (Luong et al. 2015)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Memory(NamedTuple):
    keys: Tensor  # (batch, source, width)
    values: Tensor  # (batch, source, any width)
    real: Tensor  # (batch, source), false at padding


class Attention(nn.Module):
    """a(t, s) = softmax_s(h_t · W m_s / √width);  the context is Σ_s a(t, s) value_s."""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        self.key = nn.Linear(source_width, width, bias=False)

    def keys(self, source: Tensor) -> Tensor:
        return self.key(source) * self.key.out_features**-0.5

    def forward(self, queries: Tensor, memory: Memory) -> Tensor:
        """(batch, queries, width) to (batch, queries, the values' width)."""
        scores = (queries @ memory.keys.mT).masked_fill(~memory.real[:, None], -torch.inf)
        return scores.softmax(-1) @ memory.values
