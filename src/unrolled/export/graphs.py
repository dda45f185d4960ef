"""A network as two graphs: what depends on a word alone, and what depends on its sentence."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from unrolled.export.graph import FLOAT, HALF, INT32, INT64, OnnxGraph, Value, array_of
from unrolled.runtime.decoders import Floats
from unrolled.runtime.predictor import Record


class Vectors(NamedTuple):
    """(words, width) in the graph of words, or else (time, batch, width) in that of sentences."""

    name: str
    width: int
    per_word: bool = False
    bound: float | None = None  # on the size of its entries


class Side(NamedTuple):
    """One direction of a recurrent layer."""

    x: Vectors
    starts: Sequence[Value]  # the vectors of its first states
    leftward: bool


Step = Callable[[OnnxGraph, str, list[str]], tuple[str, list[str]]]  # to an output and new states


class Graphs:
    def __init__(self, int8: bool) -> None:
        self.words, self.sentences = OnnxGraph(int8), OnnxGraph(int8)
        self.rows = self.sentences.input(INT64, ["time", "batch"], "rows")
        self.lengths = self.sentences.input(INT64, ["batch"], "lengths")
        self.inputs: dict[str, Record] = {}  # how each of the words' is made
        self.files: dict[str, bytes | Record] = {}  # that those rules name
        self._tables: dict[str, str] = {}

    def word_input(self, rule: Record, content: bytes | Record | None = None) -> str:
        """``content`` is that of the rule's file."""
        name = f"{rule['type']}_{len(self.inputs) + 1}"
        if content is not None:
            rule, self.files[f"{name}.json"] = rule | {"file": f"{name}.json"}, content
        self.inputs[name] = rule
        columns = [] if rule["type"] == "ids" else [f"{name}_columns"]
        return self.words.input(INT32, ["words", *columns], name)

    def of(self, x: Vectors) -> OnnxGraph:
        return self.words if x.per_word else self.sentences

    def linear(self, x: Vectors, weight: Tensor | Floats, bias: Value | None = None) -> Vectors:
        return Vectors(self.of(x).linear(x.name, weight, bias, x.bound), len(weight), x.per_word)

    def spread(self, x: Vectors) -> Vectors:
        """Into the graph of sentences."""
        if not x.per_word:
            return x
        return Vectors(self._looked_up(self.sentences, x, self.rows), x.width, False, x.bound)

    def joined(self, parts: Sequence[Vectors]) -> Vectors:
        if not all(part.per_word for part in parts):
            parts = list(map(self.spread, parts))
        bounds = [part.bound for part in parts if part.bound]
        return Vectors(
            self.of(parts[0]).joined([part.name for part in parts]),
            sum(part.width for part in parts),
            parts[0].per_word,
            max(bounds) if len(bounds) == len(parts) else None,
        )

    def added(self, x: Vectors, y: Vectors) -> Vectors:
        name = self.sentences.Add(self.spread(x).name, self.spread(y).name)
        return Vectors(name, x.width, False, x.bound and y.bound and x.bound + y.bound)

    def reversed(self, name: str) -> str:
        """Each sentence within its own length."""
        return self.sentences.ReverseSequence(name, self.lengths, time_axis=0, batch_axis=1)

    def scanned(self, sides: list[Side], step: Step, width: int) -> str:
        """The outputs of ``step`` at every word, side by side. It gets the sides as one batch."""
        outer, body = self.sentences, self.sentences.inner()
        starts = [
            [array_of(start).reshape(1, -1) for start in own]
            for own in zip(*(side.starts for side in sides), strict=True)
        ]
        # Their first size has no name, or ONNX would take that of each half to be the same.
        states = [body.input(FLOAT, [None, own[0].size]) for own in starts]
        # Looking each step's words up inside the loop spares a large array.
        reads, given = [self.rows if x.per_word else x.name for x, _, _ in sides], []
        for x, _, _ in sides:
            own = body.input(*((INT64, ["batch"]) if x.per_word else (FLOAT, ["batch", x.width])))
            given.append(self._looked_up(body, x, own) if x.per_word else own)
        output, after = step(body, body.joined(given, 0), states)
        for name, first in zip(after, starts, strict=True):
            body.output(name, FLOAT, [None, first[0].size])
        body.output(output, FLOAT, [None, width])

        def turned(names: list[str]) -> list[str]:
            return [
                self.reversed(n) if side.leftward else n
                for n, side in zip(names, sides, strict=True)
            ]

        shape = outer.Concat(outer.Shape(self.lengths), np.array([1]), axis=0)
        firsts = [outer.joined([outer.Expand(one, shape) for one in own], 0) for own in starts]
        loop = {"body": body.finished("step"), "num_scan_inputs": len(sides)}
        outputs = outer.node("Scan", firsts + turned(reads), len(firsts) + 1, **loop)[-1]
        return outer.joined(turned(outer.halves(outputs, len(sides), 1)))

    def _looked_up(self, graph: OnnxGraph, x: Vectors, rows: str) -> str:
        kind = HALF if graph.int8 else FLOAT
        if x.name not in self._tables:
            name = self._tables[x.name] = f"table_{len(self._tables) + 1}"
            self.words.output(self.words.Cast(x.name, to=kind), kind, ["words", x.width], name)
            self.sentences.input(kind, ["words", x.width], name)
        return graph.Cast(graph.Gather(self._tables[x.name], rows), to=FLOAT)
