"""Models that can teach one another, because they score the same labels in the same places."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from unrolled.tasks.model import Example, Prediction
from unrolled.tasks.word_network import WordNetwork


class Teachable(WordNetwork[Example, Prediction]):
    """A *row* is what gets a label: each word of an example, or the whole of it."""

    output: torch.nn.Linear

    def tag_set(self) -> list[str]:
        """What the scores stand for."""
        return self.labels

    def row_count(self, example: Example) -> int:
        raise NotImplementedError

    def rows(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        """The scores, (rows, tags), and the vectors that ``output`` made them from."""
        raise NotImplementedError

    def chances(self, examples: Sequence[Example]) -> list[Tensor]:
        """For each example (rows, tags)."""
        return [scores.softmax(1) for scores in self.each_rows(examples, 0)]

    def soft_loss(self, scores: Tensor, chances: Tensor) -> Tensor:
        """The mean over rows, against a teacher's."""
        return torch.nn.functional.cross_entropy(scores, chances)

    @torch.no_grad()
    def each_rows(self, examples: Sequence[Example], part: int) -> list[Tensor]:
        """One part of :meth:`rows`, for each example."""

        def of_batch(batch: list[Example]) -> Any:
            return self.rows(batch)[part].cpu().split(list(map(self.row_count, batch)))

        return self.in_batches(of_batch, examples)
