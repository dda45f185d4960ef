"""A batch of sentences in which each distinct word is looked up, or spelt out, only once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from unrolled.nn.transfer import sent


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The rows as (batch, longest) with zeros after each, and their lengths."""
    lengths = [len(row) for row in rows]
    table = np.zeros((len(rows), max(lengths)), np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return sent(torch.from_numpy(table), device), sent(torch.tensor(lengths), device)


class Words:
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


BATCH_TOKENS = 2048
