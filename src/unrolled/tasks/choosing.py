"""Models that choose labels for a whole example."""

from collections.abc import Sequence

import numpy as np
import torch

from unrolled.runtime.answers import Found
from unrolled.runtime.decoders import Decoder, OneLabel
from unrolled.runtime.paths import Array
from unrolled.tasks.model import Example, TaskNetwork


class Choosing(TaskNetwork[Example, str]):
    """Called with a batch, it gives a score for each label: (examples, labels)."""

    def decoder(self) -> Decoder:
        return OneLabel(self.labels)

    def predict_batch(self, batch: list[Example], quick: bool) -> list[str]:
        scores = self(batch).detach().float().cpu().numpy()
        return [chosen for chosen, _ in self.decoder()(batch, scores)]

    def predict_with_confidence(self, examples: Sequence[Example]) -> Found:
        return self.decoder()(examples, self.scores(examples))

    @torch.no_grad()
    def scores(self, examples: Sequence[Example]) -> Array:
        rows = self.in_batches(lambda batch: list(self(batch).float().cpu().numpy()), examples)
        return np.array(rows, np.float32).reshape(len(examples), len(self.labels))
