"""The recurrent part of a translator, from vectors to vectors. Each rung is a setting."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.attention import Additive, Multiplicative
from unrolled.nn.cells import State, has_memory
from unrolled.nn.layers import Dropout
from unrolled.nn.padding import real_steps, reverse
from unrolled.nn.recurrent import Stack, bidirectional
from unrolled.tasks.translation.settings import TranslatorModel


class Memory(NamedTuple):
    """What the decoder can look up. All the hypotheses of a source share its row."""

    summary: Tensor  # (sources, width)
    keys: Tensor  # (sources, time, hidden)
    values: Tensor  # (sources, time, width + size): the encoder's outputs, and the pieces' vectors
    real: Tensor  # (sources, time), false at padding

    def of(self, sources: Tensor) -> "Memory":
        return Memory(*(part[sources] for part in self))


class DecoderOutput(NamedTuple):
    outputs: Tensor  # (rows, time, size)
    state: State  # each layer's, and the last output as (1, rows, size)
    attention: Tensor | None  # (rows, time, source time)


class EncoderDecoder(nn.Module):
    """Under attention, the attended source pieces' own vectors are added straight to the output,
    after Nguyen and Chiang (2018). Attention then pays from the first step, and is learned sooner.
    """

    def __init__(self, settings: TranslatorModel, pretrained_width: int) -> None:
        super().__init__()
        self.settings = model = settings
        size, hidden = model.piece_size, model.hidden
        self.width = width = hidden * (1 + model.bidirectional)
        self.reads = size + pretrained_width
        self.writes = size + width * model.summary + size * model.input_feeding
        if model.shared:
            self.reads = self.writes = max(self.reads, self.writes)
        shape = (hidden, model.layers, model.dropout, model.residual)
        make = bidirectional if model.bidirectional else Stack
        self.encoder = make(model.cell, self.reads, *shape, model.learned_start)
        self.bridge = nn.Linear(width, model.layers * hidden) if model.bidirectional else None
        self.decoder = None if model.shared else Stack(model.cell, self.writes, *shape)
        kind = Additive if model.attention == "additive" else Multiplicative
        attends = model.attention != "none"
        self.attention: Additive | Multiplicative | None = kind(hidden, width) if attends else None
        self.combine = nn.Linear(hidden + width * (model.summary + attends), size)
        self.dropout = Dropout(model.dropout)

    def encode(self, pieces: Tensor, pretrained: Tensor, lengths: Tensor) -> tuple[Memory, State]:
        """Inputs are (sources, time, width), and end with the end mark, which is read last."""
        x = _widened(torch.cat([pieces, pretrained], -1), self.reads)
        real, rows = real_steps(lengths, x.shape[1]), torch.arange(len(x), device=x.device)
        if self.settings.reverse:
            x = reverse(x, lengths - 1)
        if self.bridge is None:
            outputs, start = cast(Stack, self.encoder).read(x, lengths)
            summary = outputs[rows, lengths - 1]
        else:
            outputs, hidden = self.encoder(x, lengths), self.settings.hidden
            if self.attention:
                summary = (outputs * real[..., None]).sum(1) / lengths[:, None]
            else:  # where each direction ends
                ends = [outputs[rows, lengths - 1, :hidden], outputs[:, 0, hidden:]]
                summary = torch.cat(ends, 1)
            bridged = self.bridge(summary).tanh().float()[None]
            first = [h.contiguous() for h in bridged.split(hidden, 2)]
            start = [(h, h) if has_memory(self.settings.cell) else h for h in first]
        if self.settings.reverse:
            outputs = reverse(outputs, lengths - 1)
        keys = values = outputs[..., :0]
        if self.attention:
            keys = self.attention.keys(outputs)
            values = torch.cat([outputs, pieces.to(outputs)], -1)
        fed = pieces.new_zeros(1, len(x), self.settings.piece_size)
        return Memory(summary, keys, values, real), (start, fed)

    def decode(self, previous: Tensor, memory: Memory, state: State) -> DecoderOutput:
        """``previous`` is (rows, time, size), with as many rows, one after another, per source."""
        if not self.settings.input_feeding:
            return self._steps(previous, memory, state)
        outputs, weights = [], []
        for x in previous.split(1, 1):
            output, state, weight = self._steps(x, memory, state)
            outputs.append(output)
            weights.append(cast(Tensor, weight))
        return DecoderOutput(torch.cat(outputs, 1), state, torch.cat(weights, 1))

    def _steps(self, previous: Tensor, memory: Memory, state: State) -> DecoderOutput:
        (rows, steps, size), sources, (states, fed) = previous.shape, len(memory.real), state
        summary = []
        if self.settings.summary:
            by_row = memory.summary.repeat_interleave(rows // sources, 0)
            summary = [by_row[:, None].expand(-1, steps, -1)]
        feeding = [cast(Tensor, fed).transpose(0, 1)] if self.settings.input_feeding else []
        x = torch.cat([previous, *summary, *feeding], -1)
        layers, states = (self.decoder or self.encoder)(_widened(x, self.writes), states)
        joined, weights, pieces = [layers[-1], *summary], None, None
        if self.attention:
            queries = layers[-1].reshape(sources, -1, self.settings.hidden)
            weights = self.attention(queries, memory.keys, memory.real)
            attended = (weights @ memory.values).view(rows, steps, -1)
            context, pieces = attended.split([self.width, size], -1)
            joined, weights = [*joined, context], weights.view(rows, steps, -1)
        outputs = self.combine(self.dropout(torch.cat(joined, -1)))
        outputs = outputs if pieces is None else outputs + pieces
        return DecoderOutput(outputs, (states, outputs[None, :, -1]), weights)


def _widened(x: Tensor, width: int) -> Tensor:
    """A shared network's two kinds of input can differ in width."""
    return F.pad(x, (0, width - x.shape[-1])) if x.shape[-1] < width else x
