"""The biLM's objective: predict each word from the left, and from the right."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unrolled.data.batching import Batch, sorted_batches
from unrolled.data.shards import Epoch, Shards
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.spec import BiLMTraining
from unrolled.embeddings.interface import Words
from unrolled.training.gradient import Part


class Text(NamedTuple):
    """Sentence ``i`` is ``spellings[ids[offsets[i] : offsets[i + 1]]]``. None is empty."""

    spellings: NDArray[np.object_]  # (distinct words,)
    ids: NDArray[np.uint32]  # (tokens,)
    offsets: NDArray[np.int64]  # (sentences + 1,)

    @property
    def steps(self) -> NDArray[np.int64]:
        """For each sentence: its words and one boundary."""
        return np.diff(self.offsets) + 1

    def sentences(self, batch: Batch) -> list[list[str]]:
        bounds = zip(self.offsets[batch], self.offsets[batch + 1], strict=True)
        return [self.spellings[self.ids[start:end]].tolist() for start, end in bounds]


class LanguageModelling:
    def __init__(
        self, model: BiLMNetwork, train: Text, dev: Text, settings: BiLMTraining, seed: int
    ) -> None:
        """The sentences of ``train`` are already cut to ``max_length``."""
        self.model, self.train, self.dev, self.settings = model, train, dev, settings
        self.shards = Shards(train.offsets, settings.batch_tokens, seed)

    def batches(self, epoch: int) -> Epoch:
        return Epoch(self.shards, epoch)

    def part(self, batch: Batch, index: int, count: int) -> Part:
        steps = self.train.offsets[batch + 1] - self.train.offsets[batch] + 1
        own = batch[index::count] if index < len(batch) else batch[:1]
        words = Words(self.train.sentences(own), self.model.softmax.bias.device)
        return Part(words, float(steps[index::count].sum() / steps.sum()))

    def loss(self, words: Words, carried: None) -> tuple[Tensor, None]:
        states, targets = self.model.predictions(words)
        return self.model.softmax(states.flatten(0, 1), targets.flatten()), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        dev = perplexities(token_scores(self.model, self.dev, self.settings.dev_sentences))
        return -dev["perplexity"], {"loss": math.log(dev["perplexity"]), **dev}


@torch.no_grad()
def token_scores(
    model: BiLMNetwork, text: Text, most: int | None = None, batch_tokens: int = 4096
) -> NDArray[np.float32]:
    """(2, tokens): the exact log-probability of every word and one boundary a sentence.

    Each direction has a sentence in its own order. ``most`` sentences are taken, evenly spread.
    """
    steps = text.steps
    chosen = np.linspace(0, len(steps), min(most or len(steps), len(steps)), False).astype(np.intp)
    found: dict[int, Tensor] = {}
    for batch in (chosen[rows] for rows in sorted_batches(steps[chosen], batch_tokens)):
        states, targets = model.predictions(Words(text.sentences(batch), model.softmax.bias.device))
        losses = model.softmax.exact_losses(states.flatten(0, 1), targets.flatten()).cpu()
        found.update(zip(batch, losses.view(2, -1).split(steps[batch].tolist(), 1), strict=True))
    return -torch.cat([found[index] for index in chosen], 1).numpy()


def perplexities(scores: NDArray[np.float32]) -> dict[str, float]:
    with np.errstate(over="ignore"):
        forward, backward = np.exp(-scores.mean(1, dtype=np.float64)).tolist()
    return {
        "perplexity": math.sqrt(forward * backward),
        "forward_perplexity": forward,
        "backward_perplexity": backward,
    }
