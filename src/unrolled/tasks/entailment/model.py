"""ESIM (Chen et al. 2017): encode both texts, align them softly, compare, encode again, pool."""

import torch
from torch import Tensor, nn

from unrolled.nn.attention import over_real, span_max, span_mean
from unrolled.nn.padding import real_steps, whole
from unrolled.runtime.decoders import BestLabel
from unrolled.tasks.entailment.spec import Inference
from unrolled.tasks.word_network import MATCHES, Rows, WordNetwork, matches, recurrent


class ESIM(WordNetwork[Inference, str]):
    most_words = (2000,)  # each word is compared with each

    def build(self) -> None:
        hidden = self.settings.hidden
        self.matched = nn.Linear(MATCHES, self.width)
        self.encoder = recurrent(self.settings, self.width)
        self.compare = nn.Linear(8 * hidden, hidden)
        self.composer = recurrent(self.settings, hidden)
        self.output = nn.Sequential(
            nn.Linear(8 * hidden, hidden),
            nn.Tanh(),
            self.dropout,
            nn.Linear(hidden, len(self.labels)),
        )

    def length(self, example: Inference) -> int:
        return 2 * super().length(example)

    def rows(self, batch: list[Inference]) -> Rows:
        """One for each pair. Inside, the batch is every premise, and then every hypothesis."""
        premises, hypotheses = [p.premise for p in batch], [p.hypothesis for p in batch]
        x, lengths = self.inputs(premises + hypotheses)
        x = x + self.matched(matches(premises + hypotheses, hypotheses + premises, x))
        encoded = self.encoder(x, lengths)
        other, real = encoded.roll(len(batch), 0), real_steps(lengths.roll(len(batch)), x.shape[1])
        aligned = over_real(encoded @ other.mT, real) @ other
        compared = self.compare(
            torch.cat([encoded, aligned, encoded - aligned, encoded * aligned], -1)
        ).relu()
        outputs = self.composer(compared, lengths).flatten(0, 1).float()
        spans = whole(lengths, x.shape[1])
        pooled = torch.cat([span_mean(outputs, *spans), span_max(outputs, *spans)], 1)
        vectors = torch.cat(pooled.chunk(2), 1)  # (pairs, 8 * hidden)
        return Rows(self.output(self.dropout(vectors)).float(), vectors)

    def loss(self, batch: list[Inference]) -> Tensor:
        return self.label_loss(self.rows(batch).scores, [pair.label for pair in batch])

    def decoder(self) -> BestLabel:
        return BestLabel(self.labels)
