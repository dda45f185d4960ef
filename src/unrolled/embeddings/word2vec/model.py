"""Word vectors, as a task reads them."""

from pathlib import Path

import torch
from torch import Tensor, nn

from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.interface import Embedder, Words
from unrolled.saved.folders import read_description, read_weights, save_model


class VectorEmbedder(Embedder):
    """One vector a word, or else that of its lower-case form, or else zeros."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.description = read_description(folder)
        self.vocabulary = Vocabulary.load(folder)
        vectors = read_weights(folder)["vectors"]
        self.width = vectors.shape[1]
        table = torch.cat([torch.zeros(1, self.width), vectors])
        self.pretrained = nn.Embedding(
            len(table), self.width, padding_idx=0, sparse=True, _weight=table, _freeze=not unfreeze
        )

    def forward(self, words: Words) -> Tensor:
        # Lengths vary with frequency and with the algorithm. Directions carry the meaning.
        return words.spread(nn.functional.layer_norm(self._vectors(words), [self.width]))

    def layers(self, words: Words) -> Tensor:
        return words.spread(self._vectors(words))[:, :, None]

    def _vectors(self, words: Words) -> Tensor:
        ids = self.vocabulary.nearest_ids(words.distinct)
        return self.pretrained(torch.tensor(ids, device=words.device))

    def save(self, folder: Path) -> None:
        save_model(folder, self.description, {"vectors": self.pretrained.weight[1:]})
        self.vocabulary.save(folder)
