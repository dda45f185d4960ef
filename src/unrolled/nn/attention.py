"""Summing up many steps in one vector: by attention, or by pooling each span of rows.

In pooling, ``x`` is (rows, width), and a span is from ``starts[i]`` up to ``ends[i]`` and never
empty. Memory is the spans' total length, however long the text.
"""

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


def span_max(x: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    owners, rows = _members(starts, ends)
    values = x.index_select(0, rows)
    lowest = x.new_full((len(starts), x.shape[1]), -torch.inf)
    return lowest.scatter_reduce(0, owners[:, None].expand_as(values), values, "amax")


def span_mean(x: Tensor, starts: Tensor, ends: Tensor, scores: Tensor | None = None) -> Tensor:
    """Weighted by the softmax within each span of ``scores``, (rows, 1), if there are any."""
    owners, rows = _members(starts, ends)
    weights = x.new_ones(len(rows), 1)
    if scores is not None:
        scores = scores.to(x.dtype)
        weights = (scores[rows] - span_max(scores.detach(), starts, ends)[owners]).exp()
    terms = torch.cat([x.index_select(0, rows) * weights, weights], 1)
    sums = x.new_zeros(len(starts), terms.shape[1]).index_add(0, owners, terms)
    return sums[:, :-1] / sums[:, -1:]


def _members(starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """For each row of each span: the span's number, and the row's."""
    widths = ends - starts
    owners = torch.repeat_interleave(widths)
    shift = starts - (widths.cumsum(0) - widths)
    return owners, torch.arange(len(owners), device=starts.device) + shift[owners]
