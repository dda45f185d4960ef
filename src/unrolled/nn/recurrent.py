"""Stacks of recurrent layers.

Inputs are (batch, time, width), padded on the right. Padding comes after every real step, so it
cannot change one. A right-to-left pass reverses each sentence within its own length, which keeps
that true and, unlike packed sequences, stays on the fused CPU kernels.
"""

from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

from unrolled.nn.cells import State, has_memory, make_cell, replaced, run_cell
from unrolled.nn.feedback import FeedbackLayer, run_feedback
from unrolled.nn.layers import Dropout, VariationalDropout
from unrolled.nn.padding import reverse


class Start(nn.Module):
    """The state of each of ``count`` layers before its first step: zero, or learned."""

    def __init__(self, cell: str, hidden: int, count: int, learned: bool) -> None:
        super().__init__()
        shape = (count, 2 if has_memory(cell) else 1, 1, 1, hidden)
        self.weight = nn.Parameter(torch.zeros(shape)) if learned else None

    def forward(self, batch: int) -> list[State] | None:
        if self.weight is None:
            return None
        states = self.weight.repeat(1, 1, 1, batch, 1)
        return [tuple(parts) if len(parts) == 2 else parts[0] for parts in states]


class Stack(nn.Module):
    """Left-to-right layers. With ``residual``, each but the first adds its input to its output.

    ``weight_dropout`` drops recurrent weights, the same ones at every step (Merity et al. 2017).
    """

    def __init__(
        self,
        cell: str,
        inputs: int,
        hidden: int,
        layers: int,
        dropout: float,
        residual: bool,
        learned_start: bool = False,
        variational: bool = False,
        weight_dropout: float = 0,
    ) -> None:
        super().__init__()
        self.feedback, self.identity = cell == "gated_feedback", cell == "irnn"
        self.cells = nn.ModuleList(
            FeedbackLayer(width, hidden, layers)
            if self.feedback
            else make_cell(cell, width, hidden)
            for width in [inputs] + [hidden] * (layers - 1)
        )
        self.start = Start(cell, hidden, layers, learned_start)
        self.dropout = VariationalDropout(dropout) if variational else Dropout(dropout)
        self.weight_dropout = Dropout(weight_dropout)
        self.residual = residual

    def forward(
        self, x: Tensor, states: list[State] | None = None
    ) -> tuple[list[Tensor], list[State]]:
        """Every layer's outputs, and its state after the last step."""
        states = states or self.start(len(x))
        if self.feedback:
            layers = cast(list[FeedbackLayer], list(self.cells))
            return run_feedback(layers, x, states, self.dropout, self.weight_dropout, self.residual)
        outputs, after = [], []
        dropping = self.training and self.weight_dropout.p
        for depth, cell in enumerate(self.cells):
            weight = self._dropped(cell.get_parameter("weight_hh_l0")) if dropping else None
            y, state = run_cell(cell, self.dropout(x), states[depth] if states else None, weight)
            x = x + y if self.residual and depth else y
            outputs.append(x)
            after.append(state)
        return outputs, after

    def read(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, list[State]]:
        """The top layer's outputs, and each sentence's states after its own last step."""
        outputs, states = [], list[State]()
        for first, last in pairwise([0, *lengths.unique().tolist()]):
            layers, after = self(x[:, first:last], states)
            states = replaced(states, after, lengths > first) if states else after
            outputs.append(layers[-1])
        return torch.cat(outputs, 1), states

    def _dropped(self, weight: Tensor) -> Tensor:
        """An IRNN keeps its identity, which the scaling of dropout would make explode."""
        if not self.identity:
            return self.weight_dropout(weight)
        eye = torch.eye(len(weight), device=weight.device)
        return eye + self.weight_dropout(weight - eye)


class BidirectionalStack(nn.Module):
    """Each layer reads both directions of the one below. Outputs are ``2 * hidden`` wide."""

    def __init__(
        self,
        cell: str,
        inputs: int,
        hidden: int,
        layers: int,
        dropout: float,
        residual: bool,
        learned_start: bool = False,
    ) -> None:
        super().__init__()
        widths = [inputs] + [2 * hidden] * (layers - 1)
        self.rightward = nn.ModuleList(make_cell(cell, width, hidden) for width in widths)
        self.leftward = nn.ModuleList(make_cell(cell, width, hidden) for width in widths)
        self.start = Start(cell, hidden, 2 * layers, learned_start)
        self.dropout = Dropout(dropout)
        self.residual = residual

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        starts = self.start(len(x)) or [None] * 2 * len(self.rightward)
        for depth, cells in enumerate(zip(self.rightward, self.leftward, strict=True)):
            inputs = self.dropout(x)
            right = run_cell(cells[0], inputs, starts[2 * depth])[0]
            left = run_cell(cells[1], reverse(inputs, lengths), starts[2 * depth + 1])[0]
            y = torch.cat([right, reverse(left, lengths)], -1)
            x = x + y if self.residual and depth else y
        return x


class OneWay(nn.Module):
    """A left-to-right stack that is called as a bidirectional one is."""

    def __init__(self, rightward: Stack) -> None:
        super().__init__()
        self.rightward = rightward

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        return self.rightward(x)[0][-1]


class OpposedStacks(nn.Module):
    """A whole stack for each direction. They meet only in the outputs, ``2 * hidden`` wide."""

    def __init__(self, rightward: Stack, leftward: Stack) -> None:
        super().__init__()
        self.rightward, self.leftward = rightward, leftward

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        left = self.leftward(reverse(x, lengths))[0][-1]
        return torch.cat([self.rightward(x)[0][-1], reverse(left, lengths)], -1)


def bidirectional(
    cell: str,
    inputs: int,
    hidden: int,
    layers: int,
    dropout: float,
    residual: bool,
    learned_start: bool = False,
) -> nn.Module:
    """Gated feedback steps all its layers together, so none can wait for the other direction."""
    shape = (cell, inputs, hidden, layers, dropout, residual, learned_start)
    if cell == "gated_feedback":
        return OpposedStacks(Stack(*shape), Stack(*shape))
    return BidirectionalStack(*shape)
