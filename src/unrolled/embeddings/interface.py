"""The one interface through which a task reads what was pretrained."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import sorted_batches
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm import BiLM
from unrolled.embeddings.folder import read_description, read_weights, save_model
from unrolled.embeddings.ready import parts_of
from unrolled.embeddings.stored_layers import BATCH_TOKENS, frozen_layers, stored_layers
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

    def layers(self, words: Words) -> Tensor:
        """(batch, time, layers, width), before any mixing."""
        return self(words)[:, :, None]

    def precompute(self, sentences: Sequence[Sequence[str]], cache: Path) -> None:
        """A hint that these sentences will be read many times."""

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"kind": "random"})


class WordVectors(Embedding):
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
        exact, lower = (self.vocabulary.ids(map(f, words.distinct)) for f in (str, str.lower))
        ids = [first or second for first, second in zip(exact, lower, strict=True)]
        return self.pretrained(torch.tensor(ids, device=words.device))

    def save(self, folder: Path) -> None:
        save_model(folder, self.description, {"vectors": self.pretrained.weight[1:]})
        self.vocabulary.save(folder)


class MixedLayers(Embedding):
    """A learned mix of a biLM's layers."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.pretrained = BiLM.load(folder).requires_grad_(unfreeze)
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

    def precompute(self, sentences: Sequence[Sequence[str]], cache: Path) -> None:
        if self.frozen:
            self._known = stored_layers(self.pretrained, sentences, cache)

    def save(self, folder: Path) -> None:
        self.pretrained.save(folder)


class Stacked(Embedding):
    """Embeddings side by side. Each is saved in a folder of its name."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.parts = {name: load_embedding(folder / name, unfreeze) for name in parts_of(folder)}
        self.members = nn.ModuleList(self.parts.values())
        self.width = sum(part.width for part in self.parts.values())

    def forward(self, words: Words) -> Tensor:
        return torch.cat([part(words) for part in self.parts.values()], -1)

    def layers(self, words: Words) -> Tensor:
        """A part with fewer layers repeats its top one."""
        found = [part.layers(words) for part in self.parts.values()]
        depth = torch.arange(max(layers.shape[2] for layers in found), device=words.device)
        return torch.cat([x[:, :, depth.clamp(max=x.shape[2] - 1)] for x in found], -1)

    def precompute(self, sentences: Sequence[Sequence[str]], cache: Path) -> None:
        for part in self.parts.values():
            part.precompute(sentences, cache)

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"kind": "stack", "parts": list(self.parts)})
        for name, part in self.parts.items():
            part.save(folder / name)


def load_embedding(folder: Path, unfreeze: bool = False) -> Embedding:
    match kind := read_description(folder)["kind"]:
        case "random":
            return Embedding()
        case "word2vec":
            return WordVectors(folder, unfreeze)
        case "bilm":
            return MixedLayers(folder, unfreeze)
        case "stack":
            return Stacked(folder, unfreeze)
    raise InputError(folder, None, f"holds a {kind} model. Use a word2vec model or a biLM.")


def unit_of_embedding(folder: Path) -> str:
    """How its training text was split. A stack follows its first part."""
    parts = parts_of(folder)
    own: str = read_description(folder).get("unit", "words")
    return unit_of_embedding(folder / parts[0]) if parts else own


@torch.no_grad()
def sentence_layers(
    embedding: Embedding, sentences: Sequence[Sequence[str]], device: torch.device
) -> Iterator[tuple[int, Tensor]]:
    """Each sentence's number and its (tokens, layers, width), from the shortest to the longest."""
    for batch in sorted_batches([len(words) for words in sentences], BATCH_TOKENS):
        layers = embedding.layers(Words([sentences[i] or [""] for i in batch], device)).cpu()
        for index, row in zip(batch.tolist(), layers, strict=True):
            yield index, row[: len(sentences[index])]
