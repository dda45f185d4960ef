"""Beam search over a batch of inputs."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor


class Decoder(Protocol):
    """Holds the state of ``beam`` hypotheses for each input."""

    def step(self, previous: Tensor) -> Tensor:
        """Log-probabilities (inputs, beam, vocabulary) after the tokens (inputs, beam)."""

    def keep(self, inputs: Tensor, parents: Tensor) -> None:
        """Go on with these inputs only, and for each with these (kept inputs, beam) hypotheses."""


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and end marks
    score: float


def beam_search(
    decoder: Decoder, limits: Tensor, beam: int, length_penalty: float, start: int, end: int
) -> list[Hypothesis]:
    """The best output for each input, of at most ``limits[i]`` tokens with its end mark.

    A finished hypothesis scores log p / length^penalty. An input leaves the batch once nothing
    in its beam could still win, so its result does not depend on the other inputs. A beam of one
    is greedy search.
    """
    device = limits.device
    best = [Hypothesis([], -torch.inf)] * len(limits)
    active = torch.arange(len(limits), device=device)
    tokens = torch.full((len(limits), beam, 1), start, device=device)
    scores = torch.full((len(limits), beam), -torch.inf, device=device)
    scores[:, 0] = 0
    length = 0
    while len(active):
        length += 1
        extended = scores[..., None] + decoder.step(tokens[..., -1])
        size = extended.shape[-1]
        if (at_limit := limits <= length).any():
            not_end = torch.arange(size, device=device) != end
            extended.masked_fill_(at_limit[:, None, None] & not_end, -torch.inf)
        scores, chosen = extended.flatten(1).topk(beam)
        parents, latest = chosen // size, chosen % size
        tokens = torch.cat([tokens.take_along_dim(parents[..., None], 1), latest[..., None]], -1)

        ended = latest == end
        top, slots = (scores.masked_fill(~ended, -torch.inf) / length**length_penalty).max(1)
        inputs = active.tolist()
        for row, score in enumerate(top.tolist()):
            if score > best[inputs[row]].score:
                best[inputs[row]] = Hypothesis(tokens[row, slots[row], 1:-1].tolist(), score)
        scores = scores.masked_fill(ended, -torch.inf)

        hope = scores.amax(1) / limits**length_penalty  # if every further token were certain
        to_beat = torch.tensor([best[index].score for index in inputs], device=device)
        rows = (hope > to_beat).nonzero()[:, 0]
        active, limits, tokens, scores = active[rows], limits[rows], tokens[rows], scores[rows]
        decoder.keep(rows, parents[rows])
    return best
