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
from torch.autograd.function import BackwardCFunction
from torch.func import functional_call

NARROW = 128  # units
# h, or (h, c) for a cell with a memory, or any nesting of those. Each is (1, batch, hidden).
State = Tensor | Sequence["State"]
Nested = TypeVar("Nested", bound=State)
WIDE = 384  # units; below this the fused kernel is as fast
_sigmoid_back = torch.ops.aten.sigmoid_backward.grad_input
_tanh_back = torch.ops.aten.tanh_backward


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


def wide_lstm(
    x: Tensor, h: Tensor, c: Tensor, w: Tensor, u: Tensor, bias: Tensor
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """As ``nn.LSTM`` with ``batch_first``, in the precision of ``x``. The memory keeps its own.

    For a wide LSTM in bfloat16 on a CPU, this loop trains faster than torch's kernel. Only U h'
    has to wait for the step before. W x and both weight gradients are one product each.
    """
    low = x.dtype
    with torch.autocast("cpu", enabled=False):
        inputs = torch.nn.functional.linear(x.transpose(0, 1).contiguous(), w.to(low), bias.to(low))
        outputs, last = _Steps.apply(inputs, h[0].to(low), c[0].to(u.dtype), u.to(low))
    return outputs.transpose(0, 1), (outputs[-1:], last[None])


class _Steps(torch.autograd.Function):
    @staticmethod
    def forward(
        context: BackwardCFunction, inputs: Tensor, h0: Tensor, c0: Tensor, u: Tensor
    ) -> tuple[Tensor, Tensor]:
        steps, gates = len(inputs), torch.empty_like(inputs)  # (time, batch, 4 * hidden)
        h, c = (first.new_empty(steps + 1, *first.shape) for first in (h0, c0))
        h[0], c[0], squashed = h0, c0, torch.empty_like(h[1:])
        for t in range(steps):
            i, f, g, o = torch.addmm(inputs[t], h[t], u.T, out=gates[t]).chunk(4, 1)
            torch.addcmul(i.sigmoid_() * g.tanh_(), f.sigmoid_(), c[t], out=c[t + 1])
            torch.mul(o.sigmoid_(), squashed[t].copy_(c[t + 1]).tanh_(), out=h[t + 1])
        context.save_for_backward(gates, h, c.to(h.dtype), squashed, u)
        return h[1:], c[-1]

    @staticmethod
    def backward(context: BackwardCFunction, *upstream: Tensor) -> tuple[Tensor, ...]:
        gates, h, c, squashed, u = list(context.saved_tensors)
        d_outputs, d_c = upstream
        d_gates, d_h = torch.empty_like(gates), torch.zeros_like(h[0])
        for t in reversed(range(len(gates))):
            (i, f, g, o), (d_i, d_f, d_g, d_o) = gates[t].chunk(4, 1), d_gates[t].chunk(4, 1)
            d_h += d_outputs[t]
            d_c = d_c + _tanh_back(d_h * o, squashed[t])
            rounded = d_c.to(h.dtype)
            _sigmoid_back(rounded * g, i, grad_input=d_i)
            _sigmoid_back(rounded * c[t], f, grad_input=d_f)
            _tanh_back.grad_input(rounded * i, g, grad_input=d_g)
            _sigmoid_back(d_h * squashed[t], o, grad_input=d_o)
            d_c, d_h = d_c * f, d_gates[t] @ u
        return d_gates, d_h, d_c, d_gates.flatten(0, 1).T @ h[:-1].flatten(0, 1)
