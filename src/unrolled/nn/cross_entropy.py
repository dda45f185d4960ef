"""An output layer and its cross-entropy in one step."""

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.nn import functional as F

from unrolled.nn.padding import pad_rows

_ROWS = 512  # of logits at a time, so that they stay in the cache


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
