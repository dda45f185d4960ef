"""Recurrent layers as loops. ONNX's own LSTM has neither int8 nor a way to take ready gates."""

from typing import Any

import numpy as np
from torch import nn

from unrolled.export.graph import Graphs, OnnxGraph, Vectors, array_of
from unrolled.nn.cells import SigmoidElman, State, tensors_of
from unrolled.nn.projected_lstm import ProjectedLSTM, ProjectedStack
from unrolled.nn.recurrent import BidirectionalStack, OneWay, OpposedStacks
from unrolled.runtime.decoders import Floats


def recurrent(graphs: Graphs, module: nn.Module, x: Vectors) -> Vectors:
    """The top layer's outputs."""
    if isinstance(module, OneWay | OpposedStacks):
        stacks = enumerate(module.children())
        return graphs.joined([stacked(graphs, own, x, bool(side))[-1] for side, own in stacks])
    assert isinstance(module, BidirectionalStack)
    starts = module.start(1) or [None] * 2 * len(module.rightward)
    for depth, cells in enumerate(zip(module.rightward, module.leftward, strict=True)):
        sides = zip(cells, starts[2 * depth : 2 * depth + 2], (False, True), strict=True)
        y = graphs.joined([_layer(graphs, cell, x, start, back) for cell, start, back in sides])
        x = graphs.added(x, y) if module.residual and depth else y
    return x


def stacked(
    graphs: Graphs, stack: Any, x: Vectors, leftward: bool, starts: list[State] | None = None
) -> list[Vectors]:
    """Every layer's outputs, for a `Stack` or a `ProjectedStack`."""
    is_projected, layers = isinstance(stack, ProjectedStack), []
    starts = starts or stack.start(1) or [None] * len(stack.cells)
    if not is_projected and stack.feedback:
        return _gated_feedback(graphs, stack, x, starts, leftward)
    for depth, (cell, start) in enumerate(zip(stack.cells, starts, strict=True)):
        if is_projected:
            y = _projected(graphs, cell, x, start, leftward)
        else:
            y = _layer(graphs, cell, x, start, leftward)
        x = graphs.added(x, y) if depth and (stack.skip if is_projected else stack.residual) else y
        layers.append(x)
    return layers


def _layer(graphs: Graphs, cell: Any, x: Vectors, start: State | None, leftward: bool) -> Vectors:
    (w, u, b, c), size = map(array_of, cell.parameters()), cell.hidden_size
    first = _parts(start, size, 1 + isinstance(cell, nn.LSTM))
    kind = "Sigmoid" if isinstance(cell, SigmoidElman) else cell.mode.removeprefix("RNN_").title()
    bound = None if kind == "Relu" else max(1, float(np.abs(first[0]).max()))

    def step(graph: OnnxGraph, read: str, states: list[str]) -> tuple[str, list[str]]:
        h = states[0]
        own = graph.linear(h, u, c if kind == "Gru" else None, bound)
        if kind == "Lstm":
            i, f, g, o = graph.split(graph.Sum(read, own), [size] * 4)
            memory = _remembered(graph, states[1], i, f, g)
            h = graph.Mul(graph.Sigmoid(o), graph.Tanh(memory))
            return h, [h, memory]
        if kind == "Gru":
            (gates, n), (own_gates, own_n) = (graph.split(a, [2 * size, size]) for a in (read, own))
            r, z = graph.split(graph.Sigmoid(graph.Add(gates, own_gates)), [size] * 2)
            n = graph.Tanh(graph.Add(n, graph.Mul(r, own_n)))
            h = graph.Add(n, graph.Mul(z, graph.Sub(h, n)))
        else:
            h = getattr(graph, kind)(graph.Sum(read, own))
        return h, [h]

    gates = graphs.linear(x, w, b if kind == "Gru" else b + c)
    return Vectors(graphs.scanned(gates, first, leftward, step, size), size, False, bound)


def _projected(
    graphs: Graphs, cell: ProjectedLSTM, x: Vectors, start: State, leftward: bool
) -> Vectors:
    (w, u), size = cell.weight.split(cell.width), len(cell.projection)

    def step(graph: OnnxGraph, read: str, states: list[str]) -> tuple[str, list[str]]:
        def clipped(name: str, limit: float | None) -> str:
            return name if limit is None else graph.Clip(name, -float(limit), float(limit))

        i, g, f, o = graph.split(graph.Sum(read, graph.linear(states[0], u.T)), [size] * 4)
        memory = clipped(_remembered(graph, states[1], i, graph.Add(f, 1.0), g), cell.cell_clip)
        shown = graph.Mul(graph.Sigmoid(o), graph.Tanh(memory))
        h = clipped(graph.linear(shown, cell.projection.T, bound=1), cell.clip)
        return h, [h, memory]

    gates = graphs.linear(x, w.T, cell.bias)
    return Vectors(graphs.scanned(gates, tensors_of(start), leftward, step, cell.width), cell.width)


def _gated_feedback(
    graphs: Graphs, stack: Any, x: Vectors, starts: list[State], leftward: bool
) -> list[Vectors]:
    layers, size = list(stack.cells), stack.cells[0].own.in_features

    def step(graph: OnnxGraph, read: str, states: list[str]) -> tuple[str, list[str]]:
        before, outputs, after = states[::2], list[str](), []
        for depth, layer in enumerate(layers):
            if depth:
                read = graph.linear(outputs[-1], layer.input.weight, layer.input.bias)
            ifo, candidate, gates = graph.split(read, layer.parts)
            ifo = graph.Add(ifo, graph.linear(before[depth], layer.own.weight))
            i, f, o = graph.split(ifo, [size] * 3)
            gates = graph.Add(gates, graph.linear(graph.joined(before), layer.gates.weight))
            shares = graph.split(graph.Sigmoid(gates), [1] * len(layers))
            fed = graph.joined(list(map(graph.Mul, shares, before)))
            candidate = graph.Add(candidate, graph.linear(fed, layer.feedback.weight))
            memory = _remembered(graph, states[2 * depth + 1], i, f, candidate)
            h = graph.Mul(graph.Sigmoid(o), graph.Tanh(memory))
            outputs.append(graph.Add(h, outputs[-1]) if stack.residual and depth else h)
            after += [h, memory]
        return graph.joined(outputs), after

    gates = graphs.linear(x, layers[0].input.weight, layers[0].input.bias)
    first = [part for start in starts for part in _parts(start, size, 2)]
    found = graphs.scanned(gates, first, leftward, step, size * len(layers))
    return [Vectors(name, size) for name in graphs.sentences.split(found, [size] * len(layers))]


def _remembered(graph: OnnxGraph, memory: str, i: str, f: str, g: str) -> str:
    kept = graph.Mul(graph.Sigmoid(f), memory)
    return graph.Add(kept, graph.Mul(graph.Sigmoid(i), graph.Tanh(g)))


def _parts(start: State | None, size: int, count: int) -> list[Floats]:
    if start is None:
        return [np.zeros(size)] * count
    return list(map(array_of, tensors_of(start)))
