"""One vector for each span of rows. Memory is the spans' total length, however long the text.

``x`` is (rows, width). A span is from ``starts[i]`` up to ``ends[i]``, and is never empty.
"""

import torch
from torch import Tensor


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


def whole(lengths: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Each sentence of a padded (batch, steps) as a span of its flattened rows."""
    starts = steps * torch.arange(len(lengths), device=lengths.device)
    return starts, starts + lengths


def _members(starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """For each row of each span: the span's number, and the row's."""
    widths = ends - starts
    owners = torch.repeat_interleave(widths)
    shift = starts - (widths.cumsum(0) - widths)
    return owners, torch.arange(len(owners), device=starts.device) + shift[owners]
