"""Word vectors from spelling: a CNN over UTF-8 bytes, then highway layers (Kim et al. 2016)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.vocabulary import FILLER, SENTENCE_END, SENTENCE_START, spelt


def spell(words: Sequence[str], max_bytes: int) -> Tensor:
    return torch.from_numpy(spelt(words, max_bytes))


def spell_boundaries(max_bytes: int) -> Tensor:
    """The two one-character words that open and close every sentence."""
    ids = spell(["?", "?"], max_bytes)
    ids[:, 1] = torch.tensor([SENTENCE_START, SENTENCE_END])
    return ids


class Highway(nn.Module):
    """y = g ∘ relu(transform x) + (1 − g) ∘ x, with g = σ(carry x)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.carry = nn.Linear(width, width)
        nn.init.constant_(self.carry.bias, -2.0)  # start close to the identity

    def forward(self, x: Tensor) -> Tensor:
        return x + self.carry(x).sigmoid() * (self.transform(x).relu() - x)


class CharacterCNN(nn.Module):
    """Convolutions, the maximum over positions, ReLU or tanh, then highway layers.

    Every word is read at one fixed length, so its vector cannot depend on its batch.
    """

    def __init__(
        self, size: int, filters: dict[int, int], highways: int, activation: str = "relu"
    ) -> None:
        super().__init__()
        self.activation = nn.Tanh() if activation == "tanh" else nn.ReLU()
        self.width = sum(filters.values())
        self.table = nn.Embedding(FILLER + 1, size)
        # Words as images one row high with their channels last, which is the fast form on a CPU.
        self.convolutions = nn.ModuleList(
            nn.Conv2d(size, maps, (1, span)) for span, maps in sorted(filters.items())
        )
        self.highways = nn.Sequential(*(Highway(self.width) for _ in range(highways)))

    def forward(self, spellings: Tensor) -> Tensor:
        """(words, bytes) to (words, width)."""
        x = self.table(spellings)[:, None].permute(0, 3, 1, 2)
        maps = [convolution(x) for convolution in self.convolutions]
        pooled = [F.max_pool2d(image, (1, image.shape[-1])).flatten(1) for image in maps]
        return self.highways(self.activation(torch.cat(pooled, -1)))
