"""Multiplicative attention (Luong et al. 2015)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Memory(NamedTuple):
    keys: Tensor  # (batch, source, width)
    values: Tensor  # (batch, source, source width)
    real: Tensor  # (batch, source), false at padding


class Attention(nn.Module):
    """a(t, s) = softmax_s(h_t · W m_s / √width);  the context is Σ_s a(t, s) m_s."""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        self.key = nn.Linear(source_width, width, bias=False)

    def remember(self, source: Tensor, real: Tensor) -> Memory:
        return Memory(self.key(source) * self.key.out_features**-0.5, source, real)

    def forward(self, queries: Tensor, memory: Memory) -> Tensor:
        """(batch, queries, width) to (batch, queries, source width)."""
        scores = (queries @ memory.keys.mT).masked_fill(~memory.real[:, None], -torch.inf)
        return scores.softmax(-1) @ memory.values
