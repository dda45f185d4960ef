"""The adapt stage: score dev and test with a model that learns from what it has scored.

Dynamic evaluation (Krause et al. 2017): score a few words, then take a step on them.

    w ← w − rate · g / (r + ε) + min(1, decay · r / mean r) · (w_trained − w)

``r`` is each weight's root mean square gradient on training text.

A neural cache (Grave et al. 2017) favours the words that followed states like the present one:

    p_cache(w) ∝ Σ_i [x_i = w] · exp(θ · h_t · h_i), over the last ``size`` states before h_t
"""

import copy
import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unrolled.data.corpus import Corpus
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.language.neural import NeuralModel, RunningText
from unrolled.language.scores import SPLITS, ScoreRow, fit_weights, mixed, perplexity, save_tokens
from unrolled.language.settings import Adapted, Dynamic, StreamTraining
from unrolled.language.symbols import Stream
from unrolled.nn.cells import detached
from unrolled.scoring.results import Results
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device

_SHARPNESS = (2, 3, 4.5, 6.5, 9, 13, 18, 26, 40)  # θ times the mean of |h|²
_ROWS = 256
_BATCHES = 30  # over which r is measured
_EPSILON = 3  # times mean r


def adapt(
    job: Job,
    name: str,
    model_folder: Path,
    corpus_folder: Path,
    settings: Adapted,
    compute: Compute,
) -> None:
    corpus, trained = Corpus(corpus_folder), Results.load(model_folder).scores[0]
    fitted: dict[str, float] = {}  # on dev, before test is read
    with claim_device(compute, 0) as device:
        model = NeuralModel.load(model_folder).to(device)
        text = {split: model.symbols.stream(corpus, split) for split in SPLITS}
        read = partial(_read_static, model)
        if dynamic := settings.dynamic:
            train = model.symbols.stream(corpus, "train", trained.fraction, job.scratch)
            reader = DynamicReader(model, train, dynamic)
            start = text["dev"][: dynamic.tuning_tokens]
            trials = [perplexity(reader.read(start, rate)[0]) for rate in dynamic.learning_rates]
            best = np.nan_to_num(trials, nan=np.inf).argmin()
            fitted["learning_rate"] = dynamic.learning_rates[best]
            read = partial(reader.read, rate=fitted["learning_rate"])
        tokens = {}
        for split in SPLITS:
            with job.timing(split):
                tokens[split], hidden = read(text[split])
                if settings.cache:
                    states = hidden, model.pairs(text[split])[1], settings.cache
                    if split == "dev":
                        fitted |= _fit_cache(*states, tokens[split])
                    cached = cache_scores(*states, [fitted["sharpness"]], tokens[split])
                    weights = np.array([1 - fitted["cache_weight"], fitted["cache_weight"]])
                    tokens[split] = mixed(np.vstack([tokens[split], cached]), weights)
            if not math.isfinite(perplexity(tokens[split])):
                raise UserError(f"adapted.{name} diverged on {split}. Lower its `learning_rates`.")
    save_tokens(job.output, tokens)
    model.symbols.save(job.output)
    row = ScoreRow(corpus.name, name, trained.seed, trained.fraction, adapts=True)
    Results(row.scores(tokens), details={"of": settings.model, "fitted": fitted}).save(job.output)


def _read_static(model: NeuralModel, stream: Stream) -> tuple[NDArray[np.float32], Tensor]:
    hidden = model.read(stream)
    return model.score_states(hidden, stream), hidden


def _fit_cache(
    hidden: Tensor, targets: Tensor, size: int, base: NDArray[np.float32]
) -> dict[str, float]:
    mean_square = max(float(hidden.square().sum(1).mean()), 1e-9)
    thetas, trials = [value / mean_square for value in _SHARPNESS], []
    by_theta = cache_scores(hidden, targets, size, thetas, base)
    for theta, cached in zip(thetas, by_theta, strict=True):
        both = np.stack([base, cached])
        weights = fit_weights(both)
        trials.append((perplexity(mixed(both, weights)), theta, float(weights[1])))
    _, theta, weight = min(trials)
    return {"sharpness": theta, "cache_weight": weight}


def cache_scores(
    hidden: Tensor, targets: Tensor, size: int, thetas: list[float], base: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(thetas, tokens): log p_cache of each target. The first has no past, and keeps ``base``."""
    cached = hidden.new_zeros(len(thetas), len(targets))
    places = torch.arange(len(targets), device=hidden.device)
    for start in range(1, len(targets), _ROWS):
        now, past = slice(start, start + _ROWS), slice(max(0, start - size), start + _ROWS)
        age = places[now, None] - places[past]
        outside = (age < 1) | (age > size)
        similarity = (hidden[now] @ hidden[past].T).masked_fill(outside, -torch.inf)
        same = targets[now, None] == targets[past]
        for row, theta in zip(cached, thetas, strict=True):
            row[now] = ((theta * similarity).softmax(1) * same).sum(1)
    scores = cached.log().cpu().numpy()
    scores[:, 0] = base[0]
    return scores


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
                terms = self.weights, gradients, self.scales, self.trained, self.pulls
                for weight, gradient, scale, trained, pull in zip(*terms, strict=True):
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
