"""A frozen biLM's layers, computed once for every run that reads the same text."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from unrolled.data.batching import sorted_batches
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.words import BATCH_TOKENS, Words


def frozen_layers(model: BiLMNetwork, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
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
    sample = frozen_layers(model, distinct[-1:])[0]
    # The sample stands for what the weights leave out: the settings, the code and the processor.
    key = hashlib.sha256(json.dumps([distinct, model.vocabulary.words]).encode())
    for array in (sample, *model.state_dict().values()):
        key.update(array.cpu().contiguous().numpy().data)
    lengths = list(map(len, distinct))
    blocks = (
        torch.cat(frozen_layers(model, [distinct[index] for index in batch])).numpy()
        for batch in sorted_batches(lengths, BATCH_TOKENS)  # already in this order
    )
    rows = cache.stored(key.hexdigest(), lengths, sample.shape[1:], blocks)
    return dict(zip(distinct, map(torch.from_numpy, rows), strict=True))
