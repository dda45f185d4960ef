"""A linear-chain conditional random field (Lafferty et al. 2001), and Viterbi decoding.

Transition matrices are (tags + 1, tags + 1), from row to column. The last index is the edge of
the sentence, so the last row scores first tags and the last column scores last tags.
"""

import torch
from torch import Tensor, nn

from unrolled.nn.recurrent import real_steps


class CRF(nn.Module):
    """p(y | x) ∝ exp Σ_t (emission[t, y_t] + transition[y_{t−1}, y_t]), over allowed paths only."""

    allowed: Tensor

    def __init__(self, allowed: Tensor, learn: bool = True) -> None:
        """Without ``learn``, transitions only rule paths out."""
        super().__init__()
        self.register_buffer("allowed", allowed, persistent=False)
        self.weight = nn.Parameter(torch.zeros(allowed.shape), requires_grad=learn)

    def transitions(self) -> Tensor:
        return self.weight.masked_fill(~self.allowed, -torch.inf)

    def forward(self, emissions: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        """−log p(tags) for each sentence, from (batch, time, tags) and (batch, time)."""
        emissions, transitions = emissions.double(), self.transitions().double()
        real = real_steps(lengths, tags.shape[1])
        edge = len(transitions) - 1
        previous = nn.functional.pad(tags[:, :-1], (1, 0), value=edge)
        steps = emissions.gather(2, tags[..., None])[..., 0] + transitions[previous, tags]
        last = tags.gather(1, lengths[:, None] - 1)[:, 0]
        gold = steps.masked_fill(~real, 0).sum(1) + transitions[last, edge]
        return (_log_partition(emissions, transitions, lengths) - gold).float()

    @torch.no_grad()
    def decode(self, emissions: Tensor, lengths: Tensor) -> list[list[int]]:
        """The best allowed path through each sentence."""
        transitions = self.transitions()
        best = transitions[-1, :-1] + emissions[:, 0]  # (batch, tags): the best path to each tag
        history, pointers = [best], []
        for emission in emissions.unbind(1)[1:]:
            best, previous = (best[:, :, None] + transitions[:-1, :-1]).max(1)
            best = best + emission
            history.append(best)
            pointers.append(previous.tolist())
        final = torch.stack(history)[lengths - 1, torch.arange(len(lengths))]
        paths = [[tag] for tag in (final + transitions[:-1, -1]).argmax(1).tolist()]
        for row, (path, length) in enumerate(zip(paths, lengths.tolist(), strict=True)):
            for step in reversed(range(length - 1)):
                path.append(pointers[step][row][path[-1]])
        return [path[::-1] for path in paths]

    @torch.enable_grad()
    def marginals(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """p(y_t | x), which is the gradient of the log-partition (Eisner 2016)."""
        given = emissions.detach().double().requires_grad_()
        total = _log_partition(given, self.transitions().detach().double(), lengths).sum()
        return torch.autograd.grad(total, given)[0].float()

    @torch.no_grad()
    def stretches(
        self, emissions: Tensor, tags: Tensor, lengths: Tensor, inner: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Two (batch, time) tables, by the forward-backward algorithm.

        ``opening[s] + closing[t]`` is the log-probability that words s to t have these ``tags``,
        and that the next word, if any, has none of the tags that ``inner`` marks.
        """
        emissions, transitions = emissions.double(), self.transitions().double()
        moves, ends, steps = transitions[:-1, :-1], transitions[:-1, -1], tags.shape[1]
        alphas = [transitions[-1, :-1] + emissions[:, 0]]
        for step in range(1, steps):
            alphas.append((alphas[-1][:, :, None] + moves).logsumexp(1) + emissions[:, step])
        beta = ends.expand(len(tags), -1)
        closings = [ends[tags[:, -1]]]
        for step in reversed(range(steps - 1)):
            ahead, last = emissions[:, step + 1] + beta, step + 1 >= lengths
            closed = (moves[tags[:, step]] + ahead).masked_fill(inner, -torch.inf).logsumexp(1)
            closings.append(torch.where(last, ends[tags[:, step]], closed))
            beta = torch.where(last[:, None], ends, (moves + ahead[:, None]).logsumexp(2))
        log_total = (alphas[0] + beta).logsumexp(1, keepdim=True)
        gains = moves[tags[:, :-1], tags[:, 1:]] + emissions.gather(2, tags[..., None])[:, 1:, 0]
        along = nn.functional.pad(gains, (1, 0)).cumsum(1)
        reached = torch.stack(alphas, 1).gather(2, tags[..., None])[..., 0]
        return reached - along, along + torch.stack(closings[::-1], 1) - log_total


def _log_partition(emissions: Tensor, transitions: Tensor, lengths: Tensor) -> Tensor:
    """The forward algorithm on probabilities rescaled at each step: one matrix product a step."""
    peak = emissions.detach().amax(2, keepdim=True)
    factors, moves = (emissions - peak).exp().unbind(1), transitions.exp()
    inner = moves[:-1, :-1].contiguous()
    alphas, scales = [], []
    reach = moves[-1, :-1]
    for factor in factors:
        alpha = reach * factor
        scale = alpha.detach().sum(1, keepdim=True)  # any constant would do, so it has no gradient
        alpha = alpha / scale
        alphas.append(alpha)
        scales.append(scale)
        reach = alpha @ inner
    last = (torch.arange(len(lengths)), lengths - 1)
    log_scale = (torch.stack(scales, 1).log() + peak).cumsum(1)[..., 0]
    return (torch.stack(alphas, 1)[last] @ moves[:-1, -1]).log() + log_scale[last]
