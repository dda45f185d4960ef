"""One recurrent layer that runs from left to right, on torch's fused kernels.

elman   h = f(W x + U h' + b), with f a sigmoid, tanh or ReLU
irnn    the ReLU kind, with U starting as the identity (Le et al. 2015)
gru     z, r = σ(W x + U h');  n = tanh(W x + r ∘ U h');  h = z ∘ h' + (1 − z) ∘ n
lstm    i, f, o = σ(W x + U h');  g = tanh(W x + U h');  c = f ∘ c' + i ∘ g;  h = o ∘ tanh c
"""

import os
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from unrolled.nn.wide_lstm import WIDE, wide_lstm

NARROW = 128  # units
State = Any  # h, or (h, c) for a cell with a memory; each is (1, batch, hidden)


def make_cell(kind: str, inputs: int, hidden: int) -> nn.RNNBase:
    # Four bytes a weight. Taking more than there is could get the process killed without a word.
    needed = 4 * {"lstm": 4, "gru": 3}.get(kind, 1) * hidden * (inputs + hidden)
    if 4 * needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise MemoryError(f"one layer of {hidden:,} units takes {needed / 1e9:,.0f} GB")
    if kind == "lstm":
        return nn.LSTM(inputs, hidden, batch_first=True)
    if kind == "gru":
        return nn.GRU(inputs, hidden, batch_first=True)
    if kind == "elman_sigmoid":
        return SigmoidElman(inputs, hidden, batch_first=True)
    activation = "tanh" if kind == "elman_tanh" else "relu"
    cell = nn.RNN(inputs, hidden, nonlinearity=activation, batch_first=True)
    if kind == "irnn":
        weights = dict(cell.named_parameters())
        nn.init.eye_(weights["weight_hh_l0"])
        nn.init.normal_(weights["weight_ih_l0"], std=0.001)  # the state sums its inputs
        nn.init.zeros_(weights["bias_ih_l0"])
        nn.init.zeros_(weights["bias_hh_l0"])
    return cell


def has_memory(kind: str) -> bool:
    return kind in ("lstm", "gated_feedback")


def run_cell(
    cell: nn.Module, x: Tensor, state: State = None, recurrent_weight: Tensor | None = None
) -> tuple[Tensor, State]:
    """``recurrent_weight`` stands in for the cell's own U."""

    def run(x: Tensor) -> tuple[Tensor, State]:
        if recurrent_weight is None:
            return cell(x, state)
        return functional_call(cell, {"weight_hh_l0": recurrent_weight}, (x, state))

    # Float16 in cuDNN would need loss scaling. On a CPU, small products are slower in bfloat16.
    narrow = isinstance(cell, nn.RNN) and cell.hidden_size < NARROW
    if x.is_cuda or (narrow and torch.is_autocast_enabled("cpu")):
        with torch.autocast(x.device.type, enabled=False):
            return run(x.float())
    if isinstance(cell, nn.LSTM) and torch.is_autocast_enabled("cpu"):
        x = x.bfloat16()  # by its type, torch knows to avoid a kernel that this processor may lack
        if cell.hidden_size < WIDE:
            return run(x)
        w, u, b, c = cell.parameters()
        start = state or (u.new_zeros(1, len(x), cell.hidden_size),) * 2
        recurrent = u if recurrent_weight is None else recurrent_weight
        return wide_lstm(x, start[0], start[1], w, recurrent, b + c)
    return run(x)


def detached(state: Any) -> Any:
    """Any nesting of states, cut off from the steps that made it."""
    return state.detach() if isinstance(state, Tensor) else type(state)(map(detached, state))


def replaced(state: Any, other: Any, rows: Tensor) -> Any:
    """Any nesting of states, with ``other``'s wherever ``rows``, (batch,), is true."""
    if isinstance(state, Tensor):
        return torch.where(rows[:, None], other.to(state.dtype), state)
    return type(state)(replaced(a, b, rows) for a, b in zip(state, other, strict=True))


def selected(state: Any, rows: Tensor) -> Any:
    """Any nesting of states, with only these rows of the batch."""
    if isinstance(state, Tensor):
        return state.index_select(1, rows)
    return type(state)(selected(part, rows) for part in state)


class SigmoidElman(nn.RNN):
    """No kernel has a sigmoid, but σ(a) = (tanh(a / 2) + 1) / 2: g = 2h − 1 is a tanh cell."""

    def forward(self, x: Any, state: Any = None) -> Any:
        w, u, b, c = (getattr(self, name) for name in self._flat_weights_names)
        h = w.new_zeros(1, len(x), self.hidden_size) if state is None else state
        weights = [w / 2, u / 4, b / 2, c / 2 + u.sum(1) / 4]
        # With biases, one layer, no dropout, in training or not, one direction, batch first.
        g, last = torch.rnn_tanh(x, 2 * h - 1, weights, True, 1, 0.0, self.training, False, True)
        return (g + 1) / 2, (last + 1) / 2
