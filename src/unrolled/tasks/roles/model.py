"""Semantic roles: a deep tagger that is told the predicate (He et al. 2017)."""

from typing import Any

import torch
from torch import Tensor

from unrolled.nn.layers import LookupTable
from unrolled.tasks.tagging.model import TaggerNetwork

_REACH = 8  # words further from the predicate know only which side they are on


class RoleTagger(TaggerNetwork):
    most_words = (1000,)  # a sentence is read once for each use of the predicate

    def build(self) -> None:
        super().build()
        self.places = LookupTable(2 * _REACH + 1, self.width, spread=0.5)

    def read(self, batch: list[Any]) -> tuple[Tensor, Tensor]:
        x, lengths = self.shared_inputs([proposition.words for proposition in batch])
        predicates = torch.tensor([proposition.predicate for proposition in batch], device=x.device)
        offsets = torch.arange(x.shape[1], device=x.device) - predicates[:, None]
        return x + self.places(offsets.clamp(-_REACH, _REACH) + _REACH).to(x), lengths
