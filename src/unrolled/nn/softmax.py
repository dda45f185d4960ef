"""Output layers over a large vocabulary. However one trains, its probabilities are exact.

Calling a layer on states (tokens, width) and targets (tokens,) gives the mean training loss.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.autograd.function import BackwardCFunction
from torch.nn import functional as F

from unrolled.nn.padding import pad_rows

_ROWS = 512  # of logits at a time, so that they stay in the cache
_EXACT_LOGITS = 1 << 21  # held in memory at a time
_BLOCK = 64  # words. Small classes are scored together, since a call costs more than they do.


def linear_cross_entropy(
    hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, smoothing: float = 0.0
) -> Tensor:
    """``F.cross_entropy(F.linear(hidden, weight, bias), targets, label_smoothing=smoothing)``.

    The gradient of the logits is the softmax less the target distribution, so it is taken at
    once, and the logits are never stored.
    """
    if hidden.is_cuda or not torch.is_grad_enabled():
        return F.cross_entropy(F.linear(hidden, weight, bias), targets, label_smoothing=smoothing)
    return _Fused.apply(hidden, weight, bias, targets, smoothing)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        context: BackwardCFunction,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        smoothing: float,
    ) -> Tensor:
        low = torch.bfloat16 if torch.is_autocast_enabled("cpu") else weight.dtype
        count = len(targets)
        matrix = weight.to(low)
        offset = (bias - bias.max()).to(low)  # bfloat16 is most precise near zero
        loss = weight.new_zeros(())
        d_hidden, d_weight, d_bias = [], torch.zeros_like(weight), torch.zeros_like(bias)
        for rows, wanted in zip(hidden.split(_ROWS), targets[:, None].split(_ROWS), strict=True):
            x, real = pad_rows(rows.to(low)), len(rows)
            logits = torch.addmm(offset, x, matrix.T)
            error = logits.softmax(1)
            probability = error.gather(1, wanted)
            loss -= probability.to(loss.dtype).clamp_min(1e-37).log().sum()
            error.scatter_(1, wanted, probability - (1 - smoothing))
            if smoothing:
                margin = logits.gather(1, wanted)[:, 0] - logits[:real].mean(1)
                loss += smoothing * margin.sum(dtype=loss.dtype)
                error -= smoothing / len(bias)
            d_hidden.append((error @ matrix)[:real])
            d_weight += error.T @ x
            d_bias += error[:real].sum(0)
        context.save_for_backward(torch.cat(d_hidden).to(hidden.dtype), d_weight, d_bias)
        return loss / count

    @staticmethod
    def backward(context: BackwardCFunction, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        scale = upstream[0] / len(context.saved_tensors[0])
        return *(gradient * scale for gradient in context.saved_tensors), None, None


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


def frequency_classes(counts: Tensor, classes: int) -> Tensor:
    """Each word's class: runs of ids with equal shares of the text (Mikolov et al. 2011).

    A word that is commoner than one share is a class by itself.
    """
    labels, current = [], 0
    for share in frequencies(counts).cumsum(0).tolist():
        labels.append(current)
        current += current + 1 < classes and share > (current + 1) / classes
    return torch.tensor(labels)


class ClassSoftmax(nn.Module):
    """A target is scored against the classes and its own class's words, and no others."""

    class_of: Tensor
    block_of: Tensor

    def __init__(self, width: int, counts: Tensor, class_of: Tensor) -> None:
        """``class_of`` rises with the word's id, so that a class is a slice of the table."""
        super().__init__()
        self.register_buffer("class_of", class_of)
        sizes = class_of.bincount()
        totals = torch.zeros_like(sizes).index_add_(0, class_of, counts.long() + 1)
        self.classes = FullSoftmax(width, totals - 1)
        self.words = FullSoftmax(width, counts)
        ends = [0]
        for end in sizes.cumsum(0).tolist():
            if end - ends[-1] >= _BLOCK or end == len(counts):
                ends.append(end)
        self.starts, self.sizes = ends[:-1], [b - a for a, b in pairwise(ends)]
        block_of = torch.arange(len(self.sizes)).repeat_interleave(torch.tensor(self.sizes))
        block_of[sizes[class_of] == 1] = len(self.sizes)  # alone in its class: nothing to score
        self.register_buffer("block_of", block_of, persistent=False)

    @property
    def weight(self) -> nn.Embedding:
        return self.words.weight

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return self.classes(hidden, self.class_of[targets]) + self._within(hidden, targets).mean()

    def exact_losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        of_class = self.classes.exact_losses(hidden, self.class_of[targets])
        return of_class + self._within(hidden, targets)

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        logits = F.linear(hidden, self.weight.weight, self.words.bias)
        classes = logits.split(self.class_of.bincount().tolist(), -1)
        within = torch.cat([members.log_softmax(-1) for members in classes], -1)
        return self.classes.log_probabilities(hidden)[..., self.class_of] + within

    def _within(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """−log p(w | class(w), h), with the tokens sorted into one product for each block."""
        blocks, order = self.block_of[targets].sort(stable=True)
        tokens = blocks.bincount(minlength=len(self.sizes) + 1).tolist()
        table = self.weight.weight
        losses = []
        with torch.autocast(hidden.device.type, enabled=False):  # the shapes change at every step
            for h, wanted, start, weight, bias, classes in zip(
                hidden.to(table.dtype).index_select(0, order).split(tokens)[:-1],
                targets[order].split(tokens)[:-1],
                self.starts,
                table.split(self.sizes),
                self.words.bias.split(self.sizes),
                self.class_of.split(self.sizes),
                strict=True,
            ):
                logits, wanted = F.linear(h, weight, bias), wanted - start
                logits.masked_fill_(classes[wanted, None] != classes, -torch.inf)
                losses.append(F.cross_entropy(logits, wanted, reduction="none"))
        return torch.cat([*losses, table.new_zeros(tokens[-1])])[order.argsort()]
