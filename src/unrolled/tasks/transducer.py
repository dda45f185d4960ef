"""What the tagger and the labeller share: a deep network that scores every tag for every word."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.tokenizer import Tokens, split_sentences
from unrolled.nn.padding import real_steps
from unrolled.runtime.answers import Found, Request, marking
from unrolled.runtime.decoders import Decoder
from unrolled.runtime.paths import Array
from unrolled.scoring.results import Shape
from unrolled.settings.models import LabellerModel
from unrolled.tasks.kind import task_kind
from unrolled.tasks.model import Prediction
from unrolled.tasks.teachable import Teachable
from unrolled.tasks.word_network import recurrent

Example = TypeVar("Example", Sentence, Labelled)
SHORTCUT = 0.25  # its inputs are many and large, so it would outrun the recurrent layers


class Transducer(Teachable[Example, list[Prediction]]):
    def build(self) -> None:
        model, self.tags = self.settings, self.tag_set()
        size = self.output_size()
        self.hidden = _fitting(model, self.width, size) if model.budget else model.hidden
        self.stack, self.output = _layers(model, self.width, self.hidden, size)
        self.shortcut = nn.Linear(self.width, size, False) if model.shortcut else None

    def output_size(self) -> int:
        return len(self.tags)

    def read(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        """What the first layer reads, and the lengths."""
        return self.inputs([example.words for example in batch])

    def losses(self, scores: Tensor, batch: list[Example]) -> Tensor:
        """Their sum is the batch's."""
        raise NotImplementedError

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[Prediction]]:
        raise NotImplementedError

    def decoder(self) -> Decoder:
        raise NotImplementedError

    def split(self, text: str) -> list[Tokens]:
        data: Any = self.task.data
        return split_sentences(text, data.language, data.tokenizing)

    def request_split(self, text: str, sentences: list[Tokens], name: str) -> Request:
        kind = task_kind(self.task.kind)
        return marking(text, sentences, name, next(iter(kind.answer)), kind.example)

    def scores(self, examples: Sequence[Example]) -> Array:
        rows = self.each_rows([example for example in examples if example.words], 0)
        return torch.cat(rows).numpy() if rows else np.zeros((0, len(self.tags)), np.float32)

    def predict_with_confidence(self, examples: Sequence[Example]) -> Found:
        return self.decoder()(examples, self.scores(examples))

    def shape(self) -> Shape:
        written = self.settings.model_dump(include={"layers", "bidirectional", "budget"})
        return cast(Shape, written) | {
            "hidden": self.hidden,
            "weights": _count((self.stack, self.output)),
        }

    def forward(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        """A score for each tag, (batch, time, tags), and the lengths."""
        scores, _, lengths = self._run(batch)
        return scores, lengths

    def row_count(self, example: Example) -> int:
        return len(example.words)

    def rows(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        scores, states, lengths = self._run(batch)
        real = real_steps(lengths, scores.shape[1])
        return scores[real], states[real]

    def _run(self, batch: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
        x, lengths = self.read(batch)
        states = self.stack(x, lengths)
        scores = self.output(self.dropout(states)).float()
        if self.shortcut:
            scores = scores + self.shortcut(self.dropout(x)) * SHORTCUT
        return scores, states, lengths

    def loss(self, batch: list[Example]) -> Tensor:
        scores, lengths = self(batch)
        return self.losses(scores, batch).sum() / lengths.sum()

    def assess(self, batch: list[Example]) -> tuple[Tensor, list[list[Prediction]]]:
        scores, lengths = self(batch)
        return self.losses(scores, batch).sum() / lengths.sum(), self.decode(scores, lengths)

    def predict_batch(self, batch: list[Example], quick: bool) -> list[list[Prediction]]:
        found = zip(batch, self.decode(*self(batch)), strict=True)
        return [own if example.words else [] for example, own in found]


def _layers(
    model: LabellerModel, width: int, hidden: int, tags: int
) -> tuple[nn.Module, nn.Linear]:
    stack = recurrent(model, width, model.bidirectional, hidden=hidden)
    return stack, nn.Linear(hidden * (1 + model.bidirectional), tags)


def _count(modules: tuple[nn.Module, ...]) -> int:
    return sum(weight.numel() for module in modules for weight in module.parameters())


def _fitting(model: LabellerModel, width: int, tags: int) -> int:
    """The number of units that comes nearest to the budget."""
    budget = model.budget or 0

    def weights(hidden: int) -> int:
        with torch.device("meta"):
            return _count(_layers(model, width, hidden, tags))

    above = 1 + bisect_left(range(1, int(budget**0.5) + 1), budget, key=weights)
    return min((max(1, above - 1), above), key=lambda hidden: abs(weights(hidden) - budget))
