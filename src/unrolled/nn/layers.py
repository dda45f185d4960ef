"""torch's dropout and table of vectors, each changed to train faster."""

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


class LookupTable(nn.Embedding):
    """Rows are stored small and read times √width, so that Adam's fixed-size steps go far."""

    def __init__(self, rows: int, width: int, spread: float, sparse: bool = False) -> None:
        """``spread`` is the standard deviation of the vectors as they are first read."""
        super().__init__(rows, width, sparse=sparse)
        nn.init.normal_(self.weight, std=spread * width**-0.5)

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids) * self.embedding_dim**0.5
