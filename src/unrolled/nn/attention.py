"""Attention: for each query, a distribution over the steps of a source."""

import torch
from torch import Tensor, nn


class Multiplicative(nn.Module):
    """a(t, s) = softmax_s(h_t · W m_s / √width)  (Luong et al. 2015)"""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        self.key = nn.Linear(source_width, width, bias=False)

    def keys(self, source: Tensor) -> Tensor:
        return self.key(source) * self.key.out_features**-0.5

    def forward(self, queries: Tensor, keys: Tensor, real: Tensor) -> Tensor:
        """(batch, queries, width) to (batch, queries, source)."""
        return over_real(queries @ keys.mT, real)


class Additive(nn.Module):
    """a(t, s) = softmax_s(v · tanh(U h_t + W m_s + b))  (Bahdanau et al. 2015)"""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        self.keys = nn.Linear(source_width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.energy = nn.Linear(width, 1, bias=False)

    def forward(self, queries: Tensor, keys: Tensor, real: Tensor) -> Tensor:
        """(batch, queries, width) to (batch, queries, source)."""
        pairs = (self.query(queries)[:, :, None] + keys[:, None]).tanh()
        return over_real((pairs * self.energy.weight[0].to(pairs)).sum(-1), real)


def over_real(scores: Tensor, real: Tensor) -> Tensor:
    """The softmax of (batch, queries, source) over the steps that are not padding."""
    return scores.masked_fill(~real[:, None], -torch.inf).softmax(-1)
