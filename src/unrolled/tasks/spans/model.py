"""A recurrent network that scores spans (Yu et al. 2020; Sohrab and Miwa 2018)."""

import sys
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.nn.biaffine import BandedBiaffine
from unrolled.runtime.decoders import Spans, without_clashes
from unrolled.scoring.spans import exact_scores
from unrolled.scoring.tuning import STEPS, USUAL, best_step
from unrolled.settings.tasks import Task
from unrolled.tasks.spans.spec import SpanModel
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.word_network import Transduced, Transducer, WordNetwork


class SpanNetwork(WordNetwork[Sentence, list[WordSpan]]):
    """A word's tags are the spans that can start there, so the cost is linear in the text."""

    settings: SpanModel
    transducer: Transducer
    thresholds: Tensor
    clashes: Tensor  # whether any training spans cross, or have the same ends

    @classmethod
    def suited_to(cls, settings: Task) -> type[WordNetwork]:
        return TaggerNetwork if cast(SpanModel, settings.model).flat else cls

    def build(self) -> None:
        model, widths = self.settings, range(1, self.settings.max_width + 1)
        self.tags = [f"{width}-{label}" for width in widths for label in self.labels]
        self.transducer = Transducer(model, self.width, 2 * model.end_size)
        self.biaffine = BandedBiaffine(model.end_size, model.max_width, len(self.labels))
        self.thresholds = torch.full([len(self.labels)], USUAL)
        self.register_buffer("clashes", torch.tensor(False))

    def forward(self, batch: list[Sentence]) -> Transduced:
        both, states, lengths, heads = self.transducer(*self.inputs([one.words for one in batch]))
        starts, ends = self.dropout(F.leaky_relu(both, 0.1)).chunk(2, -1)
        return Transduced(self.biaffine(starts, ends, lengths).flatten(2), states, lengths, heads)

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

    def tune(self, train: list[Sentence], dev: list[Sentence]) -> None:
        if wide := sum(b - a > self.settings.max_width for one in train for a, b, _ in one.spans):
            print(f"warning: training spans wider than `max_width`: {wide}", file=sys.stderr)
        kept = (without_clashes(dict.fromkeys(one.spans, 1)) for one in train)
        self.clashes.fill_(sum(map(len, kept)) < 0.995 * sum(len(one.spans) for one in train))
        super().tune(train, dev)

    def fit_thresholds(self, held_out: list[Sentence]) -> None:
        self.thresholds.fill_(STEPS[0])
        decoded = self.decoder()(held_out, self.scores(held_out))
        gold = [sentence.wanted() for sentence in held_out]

        def f1(step: float) -> float:
            pairs = (zip(*sentence, strict=True) for sentence in decoded)
            above = [[span for span, p in spans if p > step] for spans in pairs]
            return exact_scores(gold, above)["f1"]

        self.thresholds.fill_(best_step(np.array(list(map(f1, STEPS)))))

    def tune_like(self, other: Self) -> None:
        super().tune_like(other)
        self.clashes.copy_(other.clashes)
