"""Beam search over a batch of inputs."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

_BLOCK = 64  # tokens


class BeamDecoder(Protocol):
    """Holds the state of ``beam`` hypotheses for each input."""

    def step(self, previous: Tensor) -> Tensor:
        """Log-probabilities (inputs, beam, vocabulary) after the tokens (inputs, beam)."""

    def keep(self, inputs: Tensor, parents: Tensor) -> None:
        """Go on with these inputs only, and for each with these (kept inputs, beam) hypotheses."""


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and end marks
    score: float


def beam_search(
    decoder: BeamDecoder,
    limits: Tensor,
    beam: int,
    length_penalty: float,
    marks: tuple[int, int],
    count: int = 1,
) -> list[list[Hypothesis]]:
    """Up to ``count`` outputs for each input, best first, of at most ``limits[i]`` tokens.

    ``marks`` are the start and the end, and the end counts as a token. A finished hypothesis
    scores log p / length^penalty. An input leaves the batch once nothing in its beam could still
    make its list, so its result does not depend on the other inputs. A beam of one is greedy.
    """
    device, (start, end) = limits.device, marks
    ranked: list[list[Hypothesis]] = [[] for _ in limits]
    to_beat = [-torch.inf] * len(limits)
    active = torch.arange(len(limits), device=device)
    tokens = torch.full((len(limits), beam, 1), start, device=device)
    scores = torch.full((len(limits), beam), -torch.inf, device=device)
    scores[:, 0] = 0
    length = 0
    while len(active):
        length += 1
        following = decoder.step(tokens[..., -1])
        if (at_limit := limits <= length).any():
            not_end = torch.arange(following.shape[-1], device=device) != end
            following = following.masked_fill(at_limit[:, None, None] & not_end, -torch.inf)
        scores, parents, latest = _best_extensions(scores, following)
        tokens = torch.cat([tokens.take_along_dim(parents[..., None], 1), latest[..., None]], -1)

        ended = (latest == end) & scores.isfinite()
        finished = (active[ended.nonzero()[:, 0]], tokens[ended][:, 1:-1], scores[ended])
        for index, written, score in zip(*(part.tolist() for part in finished), strict=True):
            ranked[index].append(Hypothesis(written, score / length**length_penalty))
            ranked[index] = sorted(ranked[index], key=lambda entry: -entry.score)[:count]
            if len(ranked[index]) == count:
                to_beat[index] = ranked[index][-1].score
        scores = scores.masked_fill(ended, -torch.inf)

        hope = scores.amax(1) / limits**length_penalty  # if every further token were certain
        rows = (hope > torch.tensor(to_beat, device=device)[active]).nonzero()[:, 0]
        active, limits, tokens, scores = active[rows], limits[rows], tokens[rows], scores[rows]
        decoder.keep(rows, parents[rows])
    return ranked


def _best_extensions(scores: Tensor, following: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The next beam's scores, parents and tokens, each (inputs, beam).

    ``topk`` is many times slower than ``amax``. The k best lie in the k blocks with the highest
    maxima, so only those are searched.
    """
    inputs, beam, size = following.shape
    if size % _BLOCK:
        following = F.pad(following, (0, -size % _BLOCK), value=-torch.inf)
    blocks = following.unflatten(2, (-1, _BLOCK))
    across = blocks.shape[2]
    best = (blocks.amax(3) + scores[..., None]).flatten(1).topk(beam).indices
    rows = torch.arange(inputs, device=scores.device)[:, None]
    candidates = blocks.flatten(1, 2)[rows, best] + scores[rows, best // across][..., None]
    scores, chosen = candidates.flatten(1).topk(beam)
    block = best.gather(1, chosen // _BLOCK)
    return scores, block // across, (block % across * _BLOCK + chosen % _BLOCK).clamp(max=size - 1)
