"""A biLM, as a task reads it."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.stored_layers import frozen_layers, stored_layers
from unrolled.embeddings.interface import Embedder
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.words import Words
from unrolled.nn.scalar_mix import ScalarMix


class BiLMEmbedder(Embedder):
    """A learned mix of a biLM's layers."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.pretrained = BiLMNetwork.load(folder).requires_grad_(unfreeze)
        self.pretrained.softmax.requires_grad_(False)
        self.frozen = not unfreeze
        self.width = 2 * self.pretrained.settings.width
        self.mix = ScalarMix(self.pretrained.settings.layers + 1)
        self._known: dict[tuple[str, ...], Tensor] = {}

    def forward(self, words: Words) -> Tensor:
        if not self.frozen:
            return self.mix(self.pretrained(words))
        known = [self._known.get(tuple(sentence)) for sentence in words.sentences]
        rows = [layers for layers in known if layers is not None]
        if len(rows) < len(known):
            rows = frozen_layers(self.pretrained, words.sentences)
        return self.mix(pad_sequence(rows, batch_first=True).to(words.device))

    def layers(self, words: Words) -> Tensor:
        return self.pretrained(words)

    def precompute(self, sentences: Sequence[Sequence[str]], cache: LayerCache) -> None:
        if self.frozen:
            self._known = stored_layers(self.pretrained, sentences, cache)

    def save(self, folder: Path) -> None:
        self.pretrained.save(folder)
