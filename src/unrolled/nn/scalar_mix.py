"""ELMo's mix of layers (Peters et al. 2018, equation 1)."""

import torch
from torch import Tensor, nn


class ScalarMix(nn.Module):
    """γ · Σ_j softmax(s)_j · layer_j"""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.scalars = nn.Parameter(torch.zeros(layers))
        self.gamma = nn.Parameter(torch.ones(()))

    def forward(self, layers: Tensor) -> Tensor:
        """(..., layers, width) to (..., width)."""
        weights = self.gamma * self.scalars.softmax(0)
        return (layers * weights[:, None]).sum(-2)
