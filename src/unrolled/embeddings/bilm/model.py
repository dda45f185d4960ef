"""A biLM, as a task reads it. Frozen, its layers are computed once for all runs on a text."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import sorted_batches
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.interface import BATCH_TOKENS, Embedder, Words
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.nn.scalar_mix import ScalarMix


def _frozen_layers(model: BiLMNetwork, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
    """For each sentence (tokens, layers, width), computed in float32 and then rounded."""
    device = model.projection.weight.device
    with torch.no_grad(), torch.autocast(device.type, enabled=False):
        layers = model.eval()(Words(sentences, device)).half().cpu()
    return [row[: len(words)] for row, words in zip(layers, sentences, strict=True)]


def stored_layers(
    model: BiLMNetwork, sentences: Iterable[Sequence[str]], cache: LayerCache
) -> dict[tuple[str, ...], Tensor]:
    """Views of one mapped file. Its name comes from the model and from the set of sentences."""
    distinct = sorted({tuple(words) for words in sentences if words}, key=lambda s: (len(s), s))
    if not distinct:
        return {}
    sample = _frozen_layers(model, distinct[-1:])[0]
    # The sample stands for what the weights leave out: the settings, the code and the processor.
    key = hashlib.sha256(json.dumps([distinct, model.vocabulary.words]).encode())
    for array in (sample, *model.state_dict().values()):
        key.update(array.cpu().contiguous().numpy().data)
    lengths = list(map(len, distinct))
    blocks = (
        torch.cat(_frozen_layers(model, [distinct[index] for index in batch])).numpy()
        for batch in sorted_batches(lengths, BATCH_TOKENS)  # already in this order
    )
    rows = cache.stored(key.hexdigest(), lengths, sample.shape[1:], blocks)
    return dict(zip(distinct, map(torch.from_numpy, rows), strict=True))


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
            rows = _frozen_layers(self.pretrained, words.sentences)
        return self.mix(pad_sequence(rows, batch_first=True).to(words.device))

    def layers(self, words: Words) -> Tensor:
        return self.pretrained(words)

    def precompute(self, sentences: Sequence[Sequence[str]], cache: LayerCache) -> None:
        if self.frozen:
            self._known = stored_layers(self.pretrained, sentences, cache)

    def save(self, folder: Path) -> None:
        self.pretrained.save(folder)
