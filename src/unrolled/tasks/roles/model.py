"""Semantic roles: a deep tagger that is told the predicate (He et al. 2017)."""

import torch
from torch import Tensor

from unrolled.data.tags import WordSpan
from unrolled.nn.layers import LookupTable
from unrolled.runtime.decoders import Tags
from unrolled.tasks.roles.spec import Proposition
from unrolled.tasks.tagging.model import TagChain
from unrolled.tasks.tagging.spec import TaggerModel
from unrolled.tasks.word_network import Transduced, Transducer, WordNetwork

_REACH = 8  # words further from the predicate know only which side they are on


class RoleTagger(WordNetwork[Proposition, list[WordSpan]]):
    most_words = (1000,)  # a sentence is read once for each use of the predicate
    settings: TaggerModel
    transducer: Transducer

    def build(self) -> None:
        chain = TagChain(self.labels, self.settings)
        self.transducer = chain.transducer(self.settings, self.width)
        self.crf, self.tags = chain, chain.tags
        self.places = LookupTable(2 * _REACH + 1, self.width, spread=0.5)

    def forward(self, batch: list[Proposition]) -> Transduced:
        x, lengths = self.shared_inputs([proposition.words for proposition in batch])
        predicates = torch.tensor([proposition.predicate for proposition in batch], device=x.device)
        offsets = torch.arange(x.shape[1], device=x.device) - predicates[:, None]  # (batch, time)
        places = self.places(offsets.clamp(-_REACH, _REACH) + _REACH)
        return self.transducer(x + places.to(x), lengths)

    def losses(self, scores: Tensor, batch: list[Proposition]) -> Tensor:
        return self.crf.losses(scores, batch)

    def decoder(self) -> Tags:
        return self.crf.decoder()
