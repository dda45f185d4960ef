"""The one interface through which a task reads what was pretrained."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from unrolled.data.batching import sorted_batches
from unrolled.embeddings.kind import embedding_kind, parts_of
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import InputError
from unrolled.kinds import EMBEDDINGS, imported
from unrolled.nn.padding import padded
from unrolled.saved.folders import read_description
from unrolled.storage import write_json

BATCH_TOKENS = 2048


class Words:
    """A batch of sentences in which each distinct word is looked up, or spelt out, only once."""

    def __init__(self, sentences: Sequence[Sequence[str]], device: torch.device) -> None:
        seen: dict[str, int] = {}
        rows = [[seen.setdefault(word, len(seen)) for word in words] for words in sentences]
        self.sentences = sentences
        self.distinct = list(seen)
        self.index, self.lengths = padded(rows, device)
        self.device = device

    def spread(self, vectors: Tensor) -> Tensor:
        """(distinct words, width) to (batch, time, width)."""
        return vectors.index_select(0, self.index.flatten()).unflatten(0, self.index.shape)


class Embedder(nn.Module):
    """Vectors that a task reads beside its own learned inputs.

    This base class is the ``random`` system: it has width 0, and leaves the task on its own.
    Subclasses keep what :meth:`save` writes in a module named ``pretrained``.
    """

    width = 0
    reads_documents = False  # a sentence's vectors depend on the passage that it is placed in

    def forward(self, words: Words) -> Tensor:
        """(batch, time, width)"""
        return torch.zeros(*words.index.shape, 0, device=words.device)

    def layers(self, words: Words) -> Tensor:
        """(batch, time, layers, width), before any mixing."""
        return self(words)[:, :, None]

    def read_whole_texts(self) -> bool:
        """For a task that labels texts, before anything else is asked, even ``width``.

        Returns whether it now gives a vector of its own for a text, in each word's place.
        """
        return False

    def precompute(self, sentences: Sequence[Sequence[str]], cache: LayerCache) -> None:
        """A hint that these sentences will be read many times, in place of any earlier."""

    def calibrate(self, sentences: Sequence[Sequence[str]]) -> None:
        """Before training, take any statistics from the text that will be trained on."""

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"kind": "random"})


def load_embedding(folder: Path, unfreeze: bool = False) -> Embedder:
    if (kind := read_description(folder)["kind"]) == "random":
        return Embedder()
    if kind not in EMBEDDINGS:
        raise InputError(folder, None, f"holds a {kind} model. Use an embedding's folder.")
    return imported(f"embeddings.{kind}.model:{embedding_kind(kind).network}")(folder, unfreeze)


def unit_of_embedding(folder: Path) -> str:
    """How its training text was split. A stack follows its first part."""
    parts = parts_of(folder)
    unit: str = read_description(folder).get("unit", "words")
    return unit_of_embedding(folder / parts[0]) if parts else unit


@torch.no_grad()
def sentence_layers(
    embedding: Embedder, sentences: Sequence[Sequence[str]], device: torch.device
) -> Iterator[tuple[int, Tensor]]:
    """Each sentence's number and its (tokens, layers, width), from the shortest to the longest."""
    for batch in sorted_batches([len(words) for words in sentences], BATCH_TOKENS):
        layers = embedding.layers(Words([sentences[i] or [""] for i in batch], device)).cpu()
        for index, row in zip(batch.tolist(), layers, strict=True):
            yield index, row[: len(sentences[index])]
