"""A gated-feedback stack of LSTM layers (Chung et al. 2015).

Layer j's candidate reads the previous state of every layer i, through a scalar gate:

    g_ij = σ(w_ij · input_j + u_ij · [all h']);  candidate = tanh(W input_j + Σ_i g_ij U_ij h'_i)

Its input, forget and output gates are an LSTM's. No fused kernel covers this, so it loops.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.cells import State, tensors_of


class FeedbackLayer(nn.Module):
    def __init__(self, inputs: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.parts = [3 * hidden, hidden, layers]  # i, f and o; the candidate; the g_ij
        self.input = nn.Linear(inputs, sum(self.parts))
        self.own = nn.Linear(hidden, 3 * hidden, bias=False)
        self.gates = nn.Linear(layers * hidden, layers, bias=False)
        self.feedback = nn.Linear(layers * hidden, hidden, bias=False)


def run_feedback(
    layers: list[FeedbackLayer],
    x: Tensor,
    states: list[State] | None,
    dropout: nn.Module,
    weight_dropout: nn.Module,
    residual: bool,
) -> tuple[list[Tensor], list[State]]:
    """Every layer's outputs, and its state after the last step."""
    batch, steps, hidden = *x.shape[:2], layers[0].own.in_features
    zeros = [x.new_zeros(batch, hidden)] * 2 * len(layers)
    start = [part[0] for part in tensors_of(states)] if states else zeros
    h, c = start[::2], start[1::2]
    own = [weight_dropout(layer.own.weight) for layer in layers]
    feedback = [weight_dropout(layer.feedback.weight) for layer in layers]
    kept = [dropout(x.new_ones(batch, steps, hidden)).unbind(1) for _ in layers[1:]]
    outputs: list[list[Tensor]] = [[] for _ in layers]
    for t, read in enumerate(layers[0].input(dropout(x)).unbind(1)):
        before = torch.stack(h, 1)  # (batch, layers, hidden)
        for j, layer in enumerate(layers):
            if j:
                read = layer.input(outputs[j - 1][t] * kept[j - 1][t])
            ifo, candidate, gates = read.split(layer.parts, 1)
            i, f, o = (ifo + F.linear(h[j], own[j])).sigmoid().chunk(3, 1)
            g = (gates + layer.gates(before.flatten(1))).sigmoid()
            candidate = candidate + F.linear((g[..., None] * before).flatten(1), feedback[j])
            c[j] = f * c[j] + i * candidate.tanh()
            h[j] = o * c[j].tanh()
            outputs[j].append(h[j] + outputs[j - 1][t] if residual and j else h[j])
    after: list[State] = [(state[None], memory[None]) for state, memory in zip(h, c, strict=True)]
    return [torch.stack(layer, 1) for layer in outputs], after
