"""One recurrent layer that runs from left to right, on torch's fused kernels.

elman   h = f(W x + U h' + b), with f a sigmoid, tanh or ReLU
irnn    the ReLU kind, with U starting as the identity (Le et al. 2015)
gru     z, r = σ(W x + U h');  n = tanh(W x + r ∘ U h');  h = z ∘ h' + (1 − z) ∘ n
lstm    i, f, o = σ(W x + U h');  g = tanh(W x + U h');  c = f ∘ c' + i ∘ g;  h = o ∘ tanh c
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.func import functional_call

from unrolled.nn.wide_lstm import WIDE, wide_lstm

NARROW = 128  # units
# h, or (h, c) for a cell with a memory, or any nesting of those. Each is (1, batch, hidden).
State = Tensor | Sequence["State"]
Nested = TypeVar("Nested", bound=State)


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
    cell: nn.Module, x: Tensor, state: State | None = None, recurrent_weight: Tensor | None = None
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
        start = tensors_of(state) if state else [u.new_zeros(1, len(x), cell.hidden_size)] * 2
        recurrent = u if recurrent_weight is None else recurrent_weight
        return wide_lstm(x, start[0], start[1], w, recurrent, b + c)
    return run(x)


def tensors_of(state: State) -> list[Tensor]:
    """Layer by layer, with h before c."""
    return [state] if isinstance(state, Tensor) else [x for part in state for x in tensors_of(part)]


def changed(state: Nested, change: Callable[..., Tensor], *others: State) -> Nested:
    """In the same nesting: ``change`` of each tensor, and of those in its place in ``others``."""
    if isinstance(state, Tensor):
        return cast(Nested, change(state, *others))
    parts = [changed(part, change, *rest) for part, *rest in zip(state, *others, strict=True)]
    return cast(Nested, parts if isinstance(state, list) else tuple(parts))


def detached(state: Nested) -> Nested:
    return changed(state, Tensor.detach)


def replaced(state: Nested, other: State, rows: Tensor) -> Nested:
    """With ``other``'s wherever ``rows``, (batch,), is true."""
    return changed(state, lambda a, b: torch.where(rows[:, None], b.to(a.dtype), a), other)


def selected(state: Nested, rows: Tensor) -> Nested:
    """With only these rows of the batch."""
    return changed(state, lambda part: part.index_select(1, rows))


class SigmoidElman(nn.RNN):
    """No kernel has a sigmoid, but σ(a) = (tanh(a / 2) + 1) / 2: g = 2h − 1 is a tanh cell."""

    def forward(self, x: Any, state: Any = None) -> Any:
        w, u, b, c = (getattr(self, name) for name in self._flat_weights_names)
        h = w.new_zeros(1, len(x), self.hidden_size) if state is None else state
        weights = [w / 2, u / 4, b / 2, c / 2 + u.sum(1) / 4]
        # With biases, one layer, no dropout, in training or not, one direction, batch first.
        g, last = torch.rnn_tanh(x, 2 * h - 1, weights, True, 1, 0.0, self.training, False, True)
        return (g + 1) / 2, (last + 1) / 2
