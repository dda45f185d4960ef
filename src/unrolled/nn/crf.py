"""A linear-chain conditional random field (Lafferty et al. 2001). `runtime/decoders.py` decodes it.

Transition matrices are (tags + 1, tags + 1), from row to column. The last index is the edge of
the sentence, so the last row scores first tags and the last column scores last tags.
"""

import torch
from torch import Tensor, nn

from unrolled.nn.padding import real_steps


class CRF(nn.Module):
    """p(y | x) ∝ exp Σ_t (emission[t, y_t] + transition[y_{t−1}, y_t]), over allowed paths only."""

    allowed: Tensor

    def __init__(self, allowed: Tensor, learn: bool = True) -> None:
        """Without ``learn``, transitions only rule paths out."""
        super().__init__()
        self.register_buffer("allowed", allowed, persistent=False)
        self.weight = nn.Parameter(torch.zeros(allowed.shape), requires_grad=learn)

    def transitions(self) -> Tensor:
        return self.weight.masked_fill(~self.allowed, -torch.inf)

    def forward(self, emissions: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        """−log p(tags) for each sentence, from (batch, time, tags) and (batch, time)."""
        emissions, transitions = emissions.double(), self.transitions().double()
        real = real_steps(lengths, tags.shape[1])
        edge = len(transitions) - 1
        previous = nn.functional.pad(tags[:, :-1], (1, 0), value=edge)
        steps = emissions.gather(2, tags[..., None])[..., 0] + transitions[previous, tags]
        last = tags.gather(1, lengths[:, None] - 1)[:, 0]
        gold = steps.masked_fill(~real, 0).sum(1) + transitions[last, edge]
        return (_log_partition(emissions, transitions, lengths) - gold).float()


def _log_partition(emissions: Tensor, transitions: Tensor, lengths: Tensor) -> Tensor:
    """The forward algorithm on probabilities rescaled at each step: one matrix product a step."""
    peak = emissions.detach().amax(2, keepdim=True)
    factors, moves = (emissions - peak).exp().unbind(1), transitions.exp()
    inner = moves[:-1, :-1].contiguous()
    alphas, scales = [], []
    reach = moves[-1, :-1]
    for factor in factors:
        alpha = reach * factor
        scale = alpha.detach().sum(1, keepdim=True)  # any constant would do, so it has no gradient
        alpha = alpha / scale
        alphas.append(alpha)
        scales.append(scale)
        reach = alpha @ inner
    last = (torch.arange(len(lengths)), lengths - 1)
    log_scale = (torch.stack(scales, 1).log() + peak).cumsum(1)[..., 0]
    return (torch.stack(alphas, 1)[last] @ moves[:-1, -1]).log() + log_scale[last]
