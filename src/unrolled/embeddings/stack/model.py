"""A stack, as a task reads it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from unrolled.embeddings.interface import Embedder, Words, load_embedding
from unrolled.embeddings.kind import parts_of
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.storage import write_json


class StackEmbedder(Embedder):
    """Embeddings side by side. Each is saved in a folder of its name."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.parts = {name: load_embedding(folder / name, unfreeze) for name in parts_of(folder)}
        self.members = nn.ModuleList(self.parts.values())
        self.width = sum(part.width for part in self.parts.values())
        self.reads_documents = any(part.reads_documents for part in self.parts.values())

    def forward(self, words: Words) -> Tensor:
        return torch.cat([part(words) for part in self.parts.values()], -1)

    def layers(self, words: Words) -> Tensor:
        """A part with fewer layers repeats its top one."""
        stacked = [part.layers(words) for part in self.parts.values()]
        depth = torch.arange(max(layers.shape[2] for layers in stacked), device=words.device)
        return torch.cat([x[:, :, depth.clamp(max=x.shape[2] - 1)] for x in stacked], -1)

    def read_whole_texts(self) -> bool:
        answers = [part.read_whole_texts() for part in self.parts.values()]
        self.width = sum(part.width for part in self.parts.values())
        return any(answers)

    def precompute(self, sentences: Sequence[Sequence[str]], cache: LayerCache) -> None:
        for part in self.parts.values():
            part.precompute(sentences, cache)

    def calibrate(self, sentences: Sequence[Sequence[str]]) -> None:
        for part in self.parts.values():
            part.calibrate(sentences)

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"kind": "stack", "parts": list(self.parts)})
        for name, part in self.parts.items():
            part.save(folder / name)
