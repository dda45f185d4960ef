"""Scores for every span up to some width, from its two ends (Yu et al. 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

RULED_OUT = -20.0  # the score of a span that would pass the end of its sentence


class BandedBiaffine(nn.Module):
    """score[i, w, label] = [start_i, 1] · weight[label] · [end_i+w, 1] + widths[w, label]"""

    def __init__(self, size: int, width: int, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(labels, size + 1, size + 1) * 0.1 / size)
        prior = -4 - torch.arange(1, width + 1.0).log()
        self.widths = nn.Parameter(prior[:, None].repeat(1, labels))

    def forward(self, starts: Tensor, ends: Tensor, lengths: Tensor) -> Tensor:
        """From two of (batch, time, size) to (batch, time, width, labels)."""
        width, steps = len(self.widths), starts.shape[1]
        reach = min(width, steps)
        asked = torch.einsum("bti,lij->btjl", F.pad(starts, (0, 1), value=1), self.weight)
        band = F.pad(ends, (0, 1, 0, reach - 1), value=1).unfold(1, reach, 1).mT
        scores = F.pad((band @ asked).float(), (0, 0, 0, width - reach)) + self.widths
        times = torch.arange(steps + width, device=starts.device)
        past = times[:steps, None] + times[:width] >= lengths[:, None, None]
        return scores.masked_fill(past[..., None], RULED_OUT)
