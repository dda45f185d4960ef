"""A recurrent network that scores spans (Yu et al. 2020; Sohrab and Miwa 2018)."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.nn.biaffine import BandedBiaffine
from unrolled.nn.padding import real_steps
from unrolled.runtime.decoders import Spans, without_clashes
from unrolled.scoring.spans import exact_scores
from unrolled.scoring.tuning import STEPS, USUAL, best_step
from unrolled.settings.models import LabellerModel
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.tagging.spec import TaggerModel
from unrolled.tasks.thresholded import Thresholded
from unrolled.tasks.transducer import Transducer


class SpanNetwork(Thresholded[Sentence, list[WordSpan]], Transducer[Sentence, WordSpan]):
    """A word's tags are the spans that can start there, so the cost is linear in the text."""

    clashes: Tensor  # whether any training spans cross, or have the same ends

    @classmethod
    def create(cls, settings: Any, embedding: Any, data: Any, train: list[Any]) -> Any:
        own: Any = FlatNetwork if settings.model.flat else super()
        return own.create(settings, embedding, data, train)

    @classmethod
    def read_parts(cls, settings: Any, embedding: Any, folder: Path) -> Any:
        own: Any = FlatNetwork if settings.model.flat else super()
        return own.read_parts(settings, embedding, folder)

    def build(self) -> None:
        super().build()
        model = self.settings
        self.biaffine = BandedBiaffine(model.end_size, model.max_width, len(self.labels))
        self.register_buffer("thresholds", torch.full([len(self.labels)], USUAL))
        self.register_buffer("clashes", torch.tensor(False))

    def output_size(self) -> int:
        return int(2 * self.settings.end_size)

    def tag_set(self) -> list[str]:
        widths = range(1, self.settings.max_width + 1)
        return [f"{width}-{label}" for width in widths for label in self.labels]

    def _run(self, batch: list[Sentence]) -> tuple[Tensor, Tensor, Tensor]:
        both, states, lengths = super()._run(batch)
        starts, ends = self.dropout(F.leaky_relu(both, 0.1)).chunk(2, -1)
        return self.biaffine(starts, ends, lengths).flatten(2), states, lengths

    def losses(self, scores: Tensor, batch: list[Sentence]) -> Tensor:
        """The binary cross-entropy of every span and label."""
        ids = {label: index for index, label in enumerate(self.labels)}
        gold = [
            (row, start, (end - start - 1) * len(ids) + ids[label])
            for row, sentence in enumerate(batch)
            for start, end, label in sentence.spans
            if label in ids and end - start <= self.settings.max_width
        ]
        places = torch.tensor(gold, dtype=torch.long, device=self.device).view(-1, 3)
        return F.softplus(scores).sum() - scores[tuple(places.T)].sum()

    def decoder(self) -> Spans:
        return Spans(self.labels, self.thresholds.cpu().numpy(), bool(self.clashes))

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[WordSpan]]:
        rows = scores.detach()[real_steps(lengths, scores.shape[1])].cpu().numpy()
        blanks = [Sentence([""] * length) for length in lengths.tolist()]
        return [spans for spans, _ in self.decoder()(blanks, rows)]

    def tune(self, train: list[Sentence], dev: list[Sentence]) -> None:
        if wide := sum(b - a > self.settings.max_width for one in train for a, b, _ in one.spans):
            print(f"warning: training spans wider than `max_width`: {wide}", file=sys.stderr)
        kept = (without_clashes(dict.fromkeys(one.spans, 1)) for one in train)
        self.clashes.fill_(sum(map(len, kept)) < 0.995 * sum(len(one.spans) for one in train))
        super().tune(train, dev)

    def fit_thresholds(self, held_out: list[Sentence]) -> None:
        self.thresholds.fill_(STEPS[0])
        found, gold = self.predict_with_confidence(held_out), [one.spans for one in held_out]

        def f1(step: float) -> float:
            above = [[s for s, chance in zip(*own, strict=True) if chance > step] for own in found]
            return exact_scores(gold, above)["f1"]

        self.thresholds.fill_(best_step(np.array(list(map(f1, STEPS)))))

    def tune_like(self, other: Any) -> None:
        super().tune_like(other)
        self.clashes.copy_(other.clashes)


class FlatNetwork(TaggerNetwork):
    def build(self) -> None:
        self.settings = TaggerModel(
            **self.settings.model_dump(include={*LabellerModel.model_fields})
        )
        super().build()
