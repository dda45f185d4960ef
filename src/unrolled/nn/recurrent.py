"""Recurrent cells and stacks of them.

Inputs are (batch, time, width), padded on the right. Padding comes after every real step, so it
cannot change one. A right-to-left pass reverses each sentence within its own length, which keeps
that true and, unlike packed sequences, stays on the fused CPU kernels.
"""

from typing import Any

import torch
from torch import Tensor, nn

from unrolled.nn.dropout import Dropout

State = Any  # h, or (h, c) for an LSTM; each is (1, batch, hidden)


def make_cell(kind: str, inputs: int, hidden: int) -> nn.RNNBase:
    """One layer that runs from left to right.

    elman   h = f(W x + U h' + b)
    gru     z, r = σ(W x + U h');  n = tanh(W x + r ∘ U h');  h = z ∘ h' + (1 − z) ∘ n
    lstm    i, f, o = σ(W x + U h');  g = tanh(W x + U h');  c = f ∘ c' + i ∘ g;  h = o ∘ tanh c
    """
    if kind == "lstm":
        return nn.LSTM(inputs, hidden, batch_first=True)
    if kind == "gru":
        return nn.GRU(inputs, hidden, batch_first=True)
    return nn.RNN(inputs, hidden, nonlinearity=kind.removeprefix("elman_"), batch_first=True)


def run_cell(cell: nn.Module, x: Tensor, state: State = None) -> tuple[Tensor, State]:
    if x.is_cuda:  # autocast may give cuDNN's cells float16, which would need loss scaling
        with torch.autocast("cuda", enabled=False):
            outputs, state = cell(x.float(), state)
    else:
        outputs, state = cell(x, state)
    return outputs, state


def real_steps(lengths: Tensor, steps: int) -> Tensor:
    """(batch, steps), true where there is no padding."""
    return torch.arange(steps, device=lengths.device) < lengths[:, None]


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence and leave its padding where it is."""
    batch, steps = x.shape[:2]
    time = torch.arange(steps, device=x.device)
    source = torch.where(time < lengths[:, None], lengths[:, None] - 1 - time, time)
    rows = source + steps * torch.arange(batch, device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, rows.flatten()).view(x.shape)


class Stack(nn.Module):
    """Left-to-right layers. With ``residual``, each but the first adds its input to its output."""

    def __init__(
        self, cell: str, inputs: int, hidden: int, layers: int, dropout: float, residual: bool
    ) -> None:
        super().__init__()
        widths = [inputs] + [hidden] * (layers - 1)
        self.cells = nn.ModuleList(make_cell(cell, width, hidden) for width in widths)
        self.dropout = Dropout(dropout)
        self.residual = residual

    def forward(
        self, x: Tensor, states: list[State] | None = None
    ) -> tuple[list[Tensor], list[State]]:
        """Every layer's outputs, and its state after the last step."""
        outputs, after = [], []
        for depth, cell in enumerate(self.cells):
            y, state = run_cell(cell, self.dropout(x), states[depth] if states else None)
            x = x + y if self.residual and depth else y
            outputs.append(x)
            after.append(state)
        return outputs, after


class BidirectionalStack(nn.Module):
    """Each layer reads both directions of the one below. Outputs are ``2 * hidden`` wide."""

    def __init__(
        self, cell: str, inputs: int, hidden: int, layers: int, dropout: float, residual: bool
    ) -> None:
        super().__init__()
        widths = [inputs] + [2 * hidden] * (layers - 1)
        self.rightward = nn.ModuleList(make_cell(cell, width, hidden) for width in widths)
        self.leftward = nn.ModuleList(make_cell(cell, width, hidden) for width in widths)
        self.dropout = Dropout(dropout)
        self.residual = residual

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        for depth, cells in enumerate(zip(self.rightward, self.leftward, strict=True)):
            inputs = self.dropout(x)
            right = run_cell(cells[0], inputs)[0]
            left = reverse(run_cell(cells[1], reverse(inputs, lengths))[0], lengths)
            y = torch.cat([right, left], -1)
            x = x + y if self.residual and depth else y
        return x
