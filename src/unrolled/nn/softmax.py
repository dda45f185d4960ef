"""A softmax over a large vocabulary: sampled in training, exact in evaluation."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.cross_entropy import linear_cross_entropy
from unrolled.nn.shapes import pad_rows

_EXACT_LOGITS = 1 << 20  # held in memory at a time


class SampledSoftmax(nn.Module):
    """Each target competes with the batch's other targets and with shared samples.

    Word w is a candidate with probability π(w) = 1 − (1 − p(w))^targets · (1 − q(w))^samples,
    where p is its frequency and q the sampling distribution. Subtracting log π(w) from its logit
    makes the softmax over the candidates an estimate of the one over all words.
    """

    frequency: Tensor
    proposal: Tensor
    cumulative: Tensor

    def __init__(self, width: int, counts: Tensor, samples: int) -> None:
        super().__init__()
        self.samples = samples
        frequency = (counts.double() + 1) / (counts + 1).sum()
        proposal = frequency.sqrt() / frequency.sqrt().sum()  # targets supply the common words
        self.register_buffer("frequency", frequency)
        self.register_buffer("proposal", proposal)
        self.register_buffer("cumulative", proposal.cumsum(0))
        self.weight = nn.Embedding(len(counts), width, sparse=True)
        nn.init.normal_(self.weight.weight, std=0.3 * width**-0.5)
        self.bias = nn.Parameter(frequency.log().float())  # start as the unigram model

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """The mean training loss for (tokens, width) and (tokens,)."""
        draws = torch.rand(self.samples, dtype=torch.float64, device=hidden.device)
        sampled = torch.searchsorted(self.cumulative[:-1], draws)
        candidates, position = torch.cat([targets, sampled]).unique(return_inverse=True)
        log_absent = len(targets) * torch.log1p(-self.frequency[candidates])
        log_absent += self.samples * torch.log1p(-self.proposal[candidates])
        log_inclusion = torch.log(-torch.expm1(log_absent)).float()
        weight = pad_rows(self.weight(candidates))
        bias = pad_rows(self.bias[candidates] - log_inclusion, -torch.inf)
        return linear_cross_entropy(hidden, weight, bias, position[: len(targets)])

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return F.linear(hidden, self.weight.weight, self.bias).log_softmax(-1)

    def exact_losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """−log p of each target under the softmax over all words."""
        rows = max(1, _EXACT_LOGITS // len(self.bias))
        chunks = zip(hidden.split(rows), targets.split(rows), strict=True)
        return torch.cat(
            [F.nll_loss(self.log_probabilities(h), t, reduction="none") for h, t in chunks]
        )
