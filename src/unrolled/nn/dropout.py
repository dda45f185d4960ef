"""Dropout."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU, each 64-bit draw masks four units, which is several times faster than torch's."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0 or x.is_cuda:
            return super().forward(x)
        draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: x.numel()].view(x.shape).float()
        kept = uniform.ge_(self.p * 2**16 - 2**15)
        return x * kept.div_(1 - self.p).to(x.dtype)


class VariationalDropout(Dropout):
    """One mask for all the steps of (batch, time, width) (Gal and Ghahramani 2016)."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        return x * super().forward(x.new_ones(len(x), 1, x.shape[2]))
