"""The class-factored softmax: p(w | h) = p(class(w) | h) · p(w | class(w), h)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.softmax import FullSoftmax, frequencies

_BLOCK = 64  # words. Small classes are scored together, since a call costs more than they do.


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
