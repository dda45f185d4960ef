"""The one interface through which a task reads what was pretrained."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import map_batches
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm import BiLM
from unrolled.embeddings.folder import read_description, read_weights, save_model
from unrolled.embeddings.words import Words
from unrolled.errors import InputError
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.storage import write_json


class Embedding(nn.Module):
    """Vectors that a task reads beside its own learned inputs.

    This base class is the ``random`` system: it has width 0, and leaves the task on its own.
    Subclasses keep what :meth:`save` writes in a module named ``pretrained``.
    """

    width = 0

    def forward(self, words: Words) -> Tensor:
        """(batch, time, width)"""
        return torch.zeros(*words.index.shape, 0, device=words.device)

    def precompute(self, sentences: Sequence[Sequence[str]]) -> None:
        """A hint that these sentences will be read many times."""

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"kind": "random"})


class WordVectors(Embedding):
    """One vector a word, and zeros for unknown words."""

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
        ids = torch.tensor(self.vocabulary.ids(words.distinct), device=words.device)
        # Lengths vary with frequency and with the algorithm. Directions carry the meaning.
        return words.spread(nn.functional.layer_norm(self.pretrained(ids), [self.width]))

    def save(self, folder: Path) -> None:
        save_model(folder, self.description, {"vectors": self.pretrained.weight[1:]})
        self.vocabulary.save(folder)


class MixedLayers(Embedding):
    """A learned mix of a biLM's layers. A frozen biLM's are computed once, in half precision."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.pretrained = BiLM.load(folder).requires_grad_(unfreeze)
        self.pretrained.softmax.requires_grad_(False)
        self.frozen = not unfreeze
        self.width = 2 * self.pretrained.settings.hidden
        self.mix = ScalarMix(self.pretrained.settings.layers + 1)
        self._known: dict[tuple[str, ...], Tensor] = {}

    def forward(self, words: Words) -> Tensor:
        if self.frozen:
            known = [self._known.get(tuple(sentence)) for sentence in words.sentences]
            rows = [layers for layers in known if layers is not None]
            if len(rows) < len(known):
                rows = self._frozen_layers(words.sentences)
            layers = pad_sequence(rows, batch_first=True).to(words.device)
        else:
            layers = self.pretrained(words)
        return self.mix(layers)

    def precompute(self, sentences: Sequence[Sequence[str]]) -> None:
        if self.frozen:
            distinct = list(dict.fromkeys(map(tuple, sentences)))
            layers = map_batches(self._frozen_layers, distinct, list(map(len, distinct)), 2048)
            self._known.update(zip(distinct, layers, strict=True))

    def _frozen_layers(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        device = self.mix.gamma.device
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            layers = self.pretrained.eval()(Words(sentences, device)).half().cpu()
        return [row[: len(words)] for row, words in zip(layers, sentences, strict=True)]

    def save(self, folder: Path) -> None:
        self.pretrained.save(folder)


def load_embedding(folder: Path, unfreeze: bool = False) -> Embedding:
    match kind := read_description(folder)["kind"]:
        case "random":
            return Embedding()
        case "word2vec":
            return WordVectors(folder, unfreeze)
        case "bilm":
            return MixedLayers(folder, unfreeze)
    raise InputError(folder, None, f"holds a {kind} model. Use a word2vec model or a biLM.")
