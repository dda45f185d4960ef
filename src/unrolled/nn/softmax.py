"""Output layers over a large vocabulary. However one trains, its probabilities are exact.

Calling a layer on states (tokens, width) and targets (tokens,) gives the mean training loss.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.cross_entropy import linear_cross_entropy
from unrolled.nn.padding import pad_rows

_EXACT_LOGITS = 1 << 21  # held in memory at a time


def frequencies(counts: Tensor) -> Tensor:
    return (counts.double() + 1) / (counts + 1).sum()


class FullSoftmax(nn.Module):
    def __init__(self, width: int, counts: Tensor, sparse: bool = False) -> None:
        super().__init__()
        self.weight = nn.Embedding(len(counts), width, sparse=sparse)
        nn.init.normal_(self.weight.weight, std=0.3 * width**-0.5)
        self.bias = nn.Parameter(frequencies(counts).log().float())  # start as the unigram model

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return linear_cross_entropy(hidden, self.weight.weight, self.bias, targets)

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return F.linear(hidden, self.weight.weight, self.bias).log_softmax(-1)

    def exact_losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """−log p of each target under the softmax over all words."""
        rows = max(1, _EXACT_LOGITS // len(self.bias))
        chunks = zip(hidden.split(rows), targets.split(rows), strict=True)
        losses = [F.nll_loss(self.log_probabilities(h), t, reduction="none") for h, t in chunks]
        return torch.cat(losses)


class SampledSoftmax(FullSoftmax):
    """Each target competes with the batch's other targets and with shared samples.

    Word w is a candidate with probability π(w) = 1 − (1 − p(w))^targets · (1 − q(w))^samples,
    where p is its frequency and q the sampling distribution. Subtracting log π(w) from its logit
    makes the softmax over the candidates an estimate of the one over all words.
    """

    frequency: Tensor
    proposal: Tensor
    cumulative: Tensor

    def __init__(
        self, width: int, counts: Tensor, samples: int | None, sparse: bool = True
    ) -> None:
        """Without ``samples``, every word is a candidate."""
        super().__init__(width, counts, sparse and bool(samples))
        self.samples = samples
        self.expect(counts)

    def expect(self, counts: Tensor) -> None:
        """Take these as the counts of the targets to come."""
        frequency = frequencies(counts)
        proposal = frequency.sqrt() / frequency.sqrt().sum()  # targets supply the common words
        self.register_buffer("frequency", frequency)
        self.register_buffer("proposal", proposal)
        self.register_buffer("cumulative", proposal.cumsum(0))

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        if self.samples is None:
            return super().forward(hidden, targets)
        draws = torch.rand(self.samples, dtype=torch.float64, device=hidden.device)
        sampled = torch.searchsorted(self.cumulative[:-1], draws)
        candidates, position = torch.cat([targets, sampled]).unique(return_inverse=True)
        log_absent = len(targets) * torch.log1p(-self.frequency[candidates])
        log_absent += self.samples * torch.log1p(-self.proposal[candidates])
        log_inclusion = torch.log(-torch.expm1(log_absent)).float()
        weight = pad_rows(self.weight(candidates))
        bias = pad_rows(self.bias[candidates] - log_inclusion, -torch.inf)
        wanted = position[: len(targets)]
        # A constant, which turns the loss into an estimate of the exact one.
        return linear_cross_entropy(hidden, weight, bias, wanted) - log_inclusion[wanted].mean()


class AdaptiveSoftmax(nn.Module):
    """Common words in a head, and rarer ones in narrower clusters (Grave et al. 2017)."""

    def __init__(self, width: int, words: int, cutoffs: list[int]) -> None:
        """Ids go by falling frequency. Cut-offs past the vocabulary are left out."""
        super().__init__()
        cutoffs = [cut for cut in cutoffs if cut < words] or [words // 2]
        shrink = min(2.0, width ** (1 / (len(cutoffs) + 1)))  # leaves every cluster some width
        self.layer = nn.AdaptiveLogSoftmaxWithLoss(width, words, cutoffs, shrink, head_bias=True)

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return self.exact_losses(hidden, targets).mean()

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return self.layer.log_prob(hidden)

    def exact_losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):  # its shapes change at every step
            return -self.layer(hidden.to(self.layer.head.weight.dtype), targets).output
