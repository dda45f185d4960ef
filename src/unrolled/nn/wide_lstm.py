"""Training a wide LSTM in bfloat16 on a CPU, where this loop is faster than torch's kernel.

Only U h' has to wait for the step before. W x and both weight gradients are one product each.
"""

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction

WIDE = 384  # units; below this the fused kernel is as fast
_sigmoid_back = torch.ops.aten.sigmoid_backward.grad_input
_tanh_back = torch.ops.aten.tanh_backward


def wide_lstm(
    x: Tensor, h: Tensor, c: Tensor, w: Tensor, u: Tensor, bias: Tensor
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """As ``nn.LSTM`` with ``batch_first``, in the precision of ``x``. The memory keeps its own."""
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
