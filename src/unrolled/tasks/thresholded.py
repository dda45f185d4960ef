"""Models that say yes or no to each label by itself."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from unrolled.tasks.model import Example, Prediction
from unrolled.tasks.teachable import Teachable


class Thresholded(Teachable[Example, Prediction]):
    thresholds: Tensor  # a buffer, with a probability for each label

    def chances(self, examples: Sequence[Example]) -> list[Tensor]:
        return [scores.sigmoid() for scores in self.each_rows(examples, 0)]

    def soft_loss(self, scores: Tensor, chances: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(scores, chances, reduction="sum") / len(scores)

    def tune(self, train: list[Example], dev: list[Example]) -> None:
        if dev:
            self.fit_thresholds(dev)

    def fit_thresholds(self, held_out: list[Example]) -> None:
        raise NotImplementedError

    def tune_like(self, other: Any) -> None:
        known = dict(zip(other.labels, other.thresholds.tolist(), strict=True))
        usual = float(other.thresholds.median())
        self.thresholds.copy_(torch.tensor([known.get(label, usual) for label in self.labels]))
