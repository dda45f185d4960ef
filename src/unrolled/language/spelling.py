"""Words that are spelt alike share part of their vectors while they train (Takase et al. 2019).

row(w) = own(w) + ½ · Σ_{g in w} gram(g) / √(the number of those g)
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, cast

import torch
from torch import Tensor, nn

from unrolled.language.symbols import Symbols

_SIZES = (3, 4)  # characters, counting a mark at each end of the word
_LETTERS = 16  # a longer word is known by its last ones
_SHARE = 0.5


def shared_grams(words: list[str]) -> list[list[str]]:
    """Each word's character n-grams that another word has too."""
    marked = [f" {word} "[-_LETTERS - 2 :] for word in words]
    grams = [{w[i : i + n] for n in _SIZES for i in range(len(w) - n + 1)} for w in marked]
    uses = Counter(gram for own in grams for gram in own)
    return [sorted(gram for gram in own if uses[gram] > 1) for own in grams]


class SpeltTable(nn.Module):
    """Stands in for a word table, and starts equal to it."""

    spellings: Tensor
    shares: Tensor

    def __init__(self, own: nn.Embedding, symbols: Symbols) -> None:
        super().__init__()
        grams = [[], [], *shared_grams(symbols.words)]
        ids = {gram: i for i, gram in enumerate(sorted({g for word in grams for g in word}), 1)}
        rows = [torch.tensor([ids[gram] for gram in word] or [0]) for word in grams]
        spellings = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        shares = _SHARE * (spellings > 0).sum(1, keepdim=True).clamp(min=1) ** -0.5
        self.register_buffer("spellings", spellings, persistent=False)
        self.register_buffer("shares", shares, persistent=False)
        zeros = torch.zeros(len(ids) + 1, own.embedding_dim)
        self.own = own
        self.settled: Tensor | None = None
        self.grams = nn.EmbeddingBag.from_pretrained(zeros, freeze=False, mode="sum", padding_idx=0)

    def forward(self, ids: Tensor) -> Tensor:
        words, places = ids.unique(return_inverse=True)
        rows = self.own(words) + self.shares[words] * self.grams(self.spellings[words])
        return nn.functional.embedding(places, rows)

    @property
    def weight(self) -> Tensor:
        if self.settled is not None:
            return self.settled
        return self.own.weight + self.shares * self.grams(self.spellings)

    def train(self, mode: bool = True) -> Self:
        """Scoring reads the whole table many times, so it is summed once, on the way there."""
        self.settled = None
        if not mode:
            self.settled = self.weight.detach()
        return super().train(mode)


@contextmanager
def spelt(softmax: nn.Module, symbols: Symbols) -> Iterator[None]:
    """Afterwards the n-grams are added into the rows, so a model is no larger for them."""
    own = cast(nn.Embedding, softmax.weight)
    table = softmax.weight = SpeltTable(own, symbols).to(own.weight.device)
    yield
    with torch.no_grad():
        own.weight.copy_(table.eval().weight)
    softmax.weight = own
