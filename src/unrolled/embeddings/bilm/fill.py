"""Filling a blank from both sides, with the biLM."""

import torch

from unrolled.data.batching import map_batches
from unrolled.data.vocabulary import UNKNOWN
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.words import Words
from unrolled.language.symbols import UNKNOWN_WORD

SHORTLIST = 100


@torch.no_grad()
def fill_blank(
    model: BiLMNetwork, left: list[str], right: list[str], count: int
) -> list[tuple[str, float]]:
    """The likeliest words, each with its share of the shortlist's probability.

    The shortlist goes by p(w | left) · p(w | right) / p(w). It is then ranked by the whole
    sentence's log-probability, as the mean of the two directions.
    """
    device, softmax = model.softmax.bias.device, model.softmax
    states, _ = model.predictions(Words([[*left, "_", *right]], device))
    sides = softmax.log_probabilities(torch.stack([states[0, len(left)], states[1, len(right)]]))
    guess = sides.sum(0) - softmax.frequency.log()
    guess[[UNKNOWN, model.boundary, *model.vocabulary.ids([UNKNOWN_WORD])]] = -torch.inf
    ids = guess.topk(min(max(SHORTLIST, count), int(guess.isfinite().sum()))).indices
    words = [model.vocabulary.words[index - 1] for index in ids.tolist()]

    def log_probabilities(batch: list[str]) -> list[float]:
        states, targets = model.predictions(Words([[*left, w, *right] for w in batch], device))
        losses = softmax.exact_losses(states.flatten(0, 1), targets.flatten())
        return (-losses.view(2, len(batch), -1).sum(2).mean(0)).tolist()

    lengths = [len(left) + len(right) + 2] * len(words)
    shares = torch.tensor(map_batches(log_probabilities, words, lengths, 4096)).softmax(0)
    return sorted(zip(words, shares.tolist(), strict=True), key=lambda pair: -pair[1])[:count]
