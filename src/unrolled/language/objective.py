"""Training on running text, with backpropagation through time cut every few steps."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unrolled.language.neural import NeuralModel
from unrolled.language.scores import perplexity
from unrolled.language.settings import StreamTraining
from unrolled.language.symbols import END, Stream
from unrolled.nn.cells import State, detached, replaced
from unrolled.nn.padding import sent
from unrolled.nn.recurrent import Stack
from unrolled.training.gradient import Part

_DEV_LANE = 2000  # tokens: long enough that a cold start hardly shows on the curve
_RESTARTING = 4  # one lane in this many


class RunningText:
    """The text is a ring, read in lanes that start at even distances around it.

    Each epoch turns the ring by a random amount, so the cuts fall in new places.
    """

    def __init__(
        self, model: NeuralModel, train: Stream, dev: Stream, settings: StreamTraining, seed: int
    ) -> None:
        self.model, self.train, self.dev, self.seed = model, train, dev, seed
        self.steps = min(settings.steps, len(train))
        lanes = max(1, min(settings.batch_tokens, len(train)) // self.steps)
        self.lane = -(-len(train) // lanes)
        self.places = self.lane * np.arange(lanes)[:, None] + np.arange(self.steps + 1)

    def batches(self, epoch: int) -> range:
        turn = int(np.random.default_rng([self.seed, epoch]).integers(len(self.train)))
        return range(turn, turn + self.lane, self.steps)

    def ids(self, batch: int, lanes: slice | NDArray[np.intp] = slice(None)) -> Tensor:
        """(lanes, steps + 1)."""
        ids = self.train.take(self.places[lanes] + batch, mode="wrap")
        return sent(torch.from_numpy(ids).long(), self.model.device)

    def part(self, batch: int, index: int, count: int) -> Part:
        """Each part keeps to its own lanes, and so to its own state."""
        own = np.arange(index, len(self.places), count)
        lanes = own if len(own) else np.zeros(1, np.intp)
        restarting = sent(torch.from_numpy(lanes % _RESTARTING == 0), self.model.device)
        return Part((self.ids(batch, lanes), restarting), len(own) / len(self.places))

    def loss(self, inputs: tuple[Tensor, Tensor], carried: State | None) -> tuple[Tensor, State]:
        """A learned start is trained by a few lanes, which take it where a batch opens a line."""
        (ids, restarting), body = inputs, self.model.body
        start = body.start(len(ids)) if isinstance(body, Stack) else None
        if carried is not None and start is not None:
            carried = replaced(carried, start, (ids[:, 0] == END) & restarting)
        hidden, state = self.model(ids[:, :-1], carried)
        return self.model.softmax(hidden.flatten(0, 1), ids[:, 1:].flatten()), detached(state)

    def evaluate(self) -> tuple[float, dict[str, float]]:
        scores = self.model.score(self.dev, lanes=min(64, 1 + len(self.dev) // _DEV_LANE))
        loss = -float(scores.mean(dtype=np.float64))
        return -loss, {"loss": loss, "perplexity": perplexity(scores)}
