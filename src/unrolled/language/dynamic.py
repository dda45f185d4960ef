"""Dynamic evaluation (Krause et al. 2017): score a few words, then take a step on them.

    w ← w − rate · g / (r + ε) + min(1, decay · r / mean r) · (w_trained − w)

``r`` is each weight's root mean square gradient on training text.
"""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unrolled.language.neural import NeuralModel, RunningText
from unrolled.language.settings import Dynamic, StreamTraining
from unrolled.language.symbols import Stream
from unrolled.nn.cells import detached

_BATCHES = 30  # over which r is measured
_EPSILON = 3  # times mean r


class DynamicReader:
    """Works on a copy of the model, and starts every text from the trained weights."""

    def __init__(self, model: NeuralModel, train: Stream, settings: Dynamic) -> None:
        self.model, self.steps = copy.deepcopy(model).eval(), settings.steps
        for module in self.model.modules():
            if isinstance(module, nn.RNNBase):
                module.train()  # cuDNN gives gradients in no other mode, and it drops nothing
        self.weights = list(self.model.parameters())
        self.trained = [weight.detach() for weight in model.parameters()]
        spreads = self._spreads(train)
        mean = torch.cat([spread.flatten() for spread in spreads]).mean()
        self.scales = [1 / (spread + _EPSILON * mean) for spread in spreads]
        self.pulls = [(settings.decay * spread / mean).clamp(max=1) for spread in spreads]

    def read(self, stream: Stream, rate: float) -> tuple[NDArray[np.float32], Tensor]:
        """Each token's log p and the state that gave it, both from before it was learned."""
        with torch.no_grad():
            for weight, trained in zip(self.weights, self.trained, strict=True):
                weight.copy_(trained)
        # Made up front: small tensors kept among the large gradients would fragment the heap.
        shape, (inputs, targets) = self.model.settings, self.model.pairs(stream)
        scores = self.trained[0].new_empty(len(stream))
        states, state = scores.new_empty(len(stream), shape.word_size or shape.hidden), None
        for start in range(0, len(stream), self.steps):
            now = slice(start, start + self.steps)
            hidden, state = self.model(inputs[None, now], state)
            losses = self.model.softmax.exact_losses(hidden[0], targets[now])
            gradients = self._gradients(losses)
            with torch.no_grad():
                state, scores[now], states[now] = detached(state), -losses, hidden[0]
                for weight, gradient, scale, trained, pull in zip(
                    self.weights, gradients, self.scales, self.trained, self.pulls, strict=True
                ):
                    weight.lerp_(trained, pull).addcmul_(gradient, scale, value=-rate)
        return scores.cpu().numpy(), states

    def _spreads(self, train: Stream) -> list[Tensor]:
        text = RunningText(self.model, train, train, StreamTraining(steps=self.steps), seed=0)
        batches = text.batches(0)[:_BATCHES]
        squares, state = [torch.zeros_like(weight) for weight in self.trained], None
        for batch in batches:
            ids = text.ids(batch)
            hidden, state = self.model(ids[:, :-1], state)
            losses = self.model.softmax.exact_losses(hidden.flatten(0, 1), ids[:, 1:].flatten())
            for square, gradient in zip(squares, self._gradients(losses), strict=True):
                square.addcmul_(gradient, gradient)
            state = detached(state)
        return [(square / len(batches)).sqrt() for square in squares]

    def _gradients(self, losses: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(losses.mean(), self.weights, materialize_grads=True)
