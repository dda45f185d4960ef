"""ELMo's LSTM: projected and clipped (Sak et al. 2014; Peters et al. 2018).

i, g, f, o = W x + U h' + b
c = clip(σ(f + 1) ∘ c' + σ(i) ∘ tanh g)
h = clip(P (σ(o) ∘ tanh c))
"""

import torch
from torch import Tensor, nn

from unrolled.nn.cells import State
from unrolled.nn.layers import Dropout


class ProjectedLSTM(nn.Module):
    """The weights are laid out as in the published files, and applied as ``x @ W``."""

    start_h: Tensor
    start_c: Tensor

    def __init__(self, width: int, cells: int, cell_clip: float | None, clip: float | None) -> None:
        super().__init__()
        self.width, self.cell_clip, self.clip = width, cell_clip, clip
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2 * width, 4 * cells)))
        self.bias = nn.Parameter(torch.zeros(4 * cells))
        self.projection = nn.Parameter(nn.init.xavier_uniform_(torch.empty(cells, width)))
        self.register_buffer("start_h", torch.zeros(width))
        self.register_buffer("start_c", torch.zeros(cells))

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """(batch, time, width) to the same, and the last (h, c)."""
        h, c = state or (self.start_h.expand(len(x), -1), self.start_c.expand(len(x), -1))
        w, u = self.weight.split(self.width)
        inputs, outputs = x @ w, []
        u, projection = u.to(inputs.dtype), self.projection.to(inputs.dtype)  # once, not each step
        for step in (inputs + self.bias).unbind(1):
            i, g, f, o = (step + h @ u).chunk(4, 1)
            c = _clipped((f + 1).sigmoid() * c + i.sigmoid() * g.tanh(), self.cell_clip)
            h = _clipped((o.sigmoid() * c.tanh()) @ projection, self.clip)
            outputs.append(h)
        return torch.stack(outputs, 1), (h, c)


class ProjectedStack(nn.Module):
    """Called as a ``Stack`` is. A skip connection adds to a layer's output, not to its state."""

    def __init__(self, cells: list[ProjectedLSTM], dropout: float, skip: bool) -> None:
        super().__init__()
        self.cells, self.dropout, self.skip = nn.ModuleList(cells), Dropout(dropout), skip

    def forward(
        self, x: Tensor, states: list[State] | None = None
    ) -> tuple[list[Tensor], list[State]]:
        outputs, after = [], []
        for depth, cell in enumerate(self.cells):
            y, state = cell(self.dropout(x), states[depth] if states else None)
            x = x + y if self.skip and depth else y
            outputs.append(x)
            after.append(state)
        return outputs, after


def _clipped(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else x.clamp(-limit, limit)
