"""Models that choose one label for a whole example."""

from typing import Any

import torch
from torch import Tensor

from unrolled.tasks.model import Example, TaskNetwork
from unrolled.tasks.raw_text import Record, Request, abstaining, with_label


class Choosing(TaskNetwork[Example, str]):
    """Called with a batch, it gives a score for each label: (examples, labels)."""

    labels: list[str]

    def predict_batch(self, batch: list[Example], quick: bool) -> list[str]:
        return [self.labels[index] for index in self(batch).argmax(1).tolist()]

    def confident_batch(self, batch: list[Example]) -> list[tuple[str, float]]:
        chances, ids = self(batch).softmax(1).max(1)
        return [(self.labels[i], p) for i, p in zip(ids.tolist(), chances.tolist(), strict=True)]

    @torch.no_grad()
    def ranked(self, requests: list[Request], top: int, threshold: float = 0) -> list[Record]:
        """The answers, each with its likeliest labels under ``top``."""
        examples = [one for own, _ in requests for one in own]
        rows = self.in_batches(lambda batch: list(self(batch).cpu()), examples)
        tops = (self._likeliest(scores, top) for scores in rows)
        return [abstaining(own[0], threshold) | {"top": own} for own in tops]

    def _likeliest(self, scores: Tensor, top: int) -> list[Any]:
        """The others share what the first's calibrated confidence leaves, and never pass it."""
        scores, ids = scores.sort(descending=True, stable=True)
        first = self.calibration(float(scores.softmax(0)[0]))
        others = ((1 - first) * scores[1:].softmax(0)).clamp(max=first).tolist()
        found = zip(ids[:top].tolist(), [first, *others], strict=False)
        return [with_label(self.labels[index], chance) for index, chance in found]
