"""Writing ONNX graphs, node by node, in standard operators alone.

A network becomes two: what depends on a word alone, and what depends on its sentence.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from unrolled.runtime.decoders import Floats
from unrolled.runtime.predictor import Record

FLOAT, HALF = TensorProto.FLOAT, TensorProto.FLOAT16
INT32, INT64 = TensorProto.INT32, TensorProto.INT64
OPSET, _IR_VERSION = 17, 8
_FEW = 1 << 13  # weights, below which a product stays in floats
_STEPS = 63  # Without VNNI, x86 adds pairs of products in 16 bits, which 127 could overflow.
Shape = Sequence[int | str | None]
Value = Tensor | ArrayLike  # a weight or a constant, or else the name of another node's output


def array_of(weights: Value) -> NDArray[Any]:
    return weights.detach().cpu().numpy() if isinstance(weights, Tensor) else np.asarray(weights)


class OnnxGraph:
    """``graph.Add(a, b)`` adds that operator, and gives the name of its output.

    An input that is no name becomes a constant: float32, or int64 for Python's integers.
    """

    def __init__(self, int8: bool, numbers: Iterator[int] | None = None) -> None:
        self.int8, self._numbers = int8, numbers or count()
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return lambda *inputs, **attributes: self.node(operator, inputs, 1, **attributes)[0]

    def node(self, operator: str, inputs: Sequence[Value], outputs: int, **given: Any) -> list[str]:
        names = [self._name() for _ in range(outputs)]
        read = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        self._nodes.append(helper.make_node(operator, read, names, **given))
        return names

    def constant(self, value: Value) -> str:
        array, name = array_of(value), self._name()
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def input(self, kind: int, shape: Shape, name: str = "") -> str:
        name = name or self._name()
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, value: str, kind: int, shape: Shape, name: str = "") -> None:
        is_free = any(value in node.output for node in self._nodes)
        is_free &= all(value != known.name for known in self._outputs)
        if name or not is_free:
            name = name or self._name()
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        name = name or value
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def inner(self) -> "OnnxGraph":
        """For the body of a loop. It may read this one's values."""
        return OnnxGraph(self.int8, self._numbers)

    def finished(self, name: str) -> onnx.GraphProto:
        return helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)

    def model(self, name: str) -> bytes:
        versions = {"opset_imports": [helper.make_opsetid("", OPSET)], "ir_version": _IR_VERSION}
        model = helper.make_model(self.finished(name), producer_name="unrolled", **versions)
        onnx.checker.check_model(model)
        return model.SerializeToString()

    def split(self, x: str, widths: list[int]) -> list[str]:
        return self.node("Split", [x, widths], len(widths), axis=-1)

    def joined(self, parts: list[str], axis: int = -1) -> str:
        return self.Concat(*parts, axis=axis) if len(parts) > 1 else parts[0]

    def normalized(self, x: str, width: int) -> str:
        return self.LayerNormalization(x, np.ones(width), epsilon=1e-5)

    def lookup(self, table: Value, ids: str) -> str:
        table = array_of(table)
        if table.dtype == np.int8:
            return self.Cast(self.Gather(table, ids), to=FLOAT)
        if not self.int8 or table.size < _FEW:
            return self.Gather(table, ids)
        steps, scales = _rounded(table, 1, 127)
        return self.Mul(self.lookup(steps, ids), self.Gather(scales, ids))

    def linear(
        self, x: str, weight: Value, bias: Value | None = None, bound: float | None = None
    ) -> str:
        """``weight`` is (outputs, inputs). No entry of ``x`` is larger than ``bound``, if given."""
        weight = array_of(weight).T
        if not self.int8 or weight.size < _FEW:
            product = self.MatMul(x, weight)
        elif bound:
            product = self._whole_product(x, weight, bound)
        else:  # each row has a scale of its own, so that no result depends on its batch
            peak = self.Max(self.ReduceMax(self.Abs(x), axes=[-1]), 1e-12)
            product = self.Mul(self._whole_product(self.Div(x, peak), weight, 1), peak)
        return product if bias is None else self.Sum(product, bias)  # `Add` would make a float Gemm

    def _whole_product(self, x: str, weight: Floats, bound: float) -> str:
        scale = (bound / 127, np.uint8(128))
        rounded = self.DequantizeLinear(self.QuantizeLinear(x, *scale), *scale)
        steps, scales = _rounded(weight, 0, _STEPS)
        zeros = np.zeros(scales.size, np.int8)
        return self.MatMul(rounded, self.DequantizeLinear(steps, scales[0], zeros, axis=1))

    def _name(self) -> str:
        return f"v{next(self._numbers)}"


def _rounded(weights: Floats, axis: int, most: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / most
    return np.round(weights / scales).astype(np.int8), scales.astype(np.float32)


class Vectors(NamedTuple):
    """(words, width) in the graph of words, or else (time, batch, width) in that of sentences."""

    name: str
    width: int
    per_word: bool = False
    bound: float | None = None  # on the size of its entries


Step = Callable[[OnnxGraph, str, list[str]], tuple[str, list[str]]]  # to an output and new states


class Graphs:
    def __init__(self, int8: bool, prefix: str = "") -> None:
        self.prefix = prefix  # of its files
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
            file = f"{self.prefix}{name}.json"
            rule, self.files[file] = rule | {"file": file}, content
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

    def scanned(
        self, x: Vectors, starts: Sequence[Value], leftward: bool, step: Step, width: int
    ) -> str:
        """The outputs of ``step`` at every word. ``starts`` are the vectors of its first states."""
        outer, body = self.sentences, self.sentences.inner()
        firsts = [array_of(start).reshape(1, -1) for start in starts]
        states = [body.input(FLOAT, ["batch", first.size]) for first in firsts]
        if x.per_word:  # looking each step's words up inside the loop spares a large array
            read, given = self.rows, self._looked_up(body, x, body.input(INT64, ["batch"]))
        else:
            read, given = x.name, body.input(FLOAT, ["batch", x.width])
        output, after = step(body, given, states)
        for name, first in zip(after, firsts, strict=True):
            body.output(name, FLOAT, ["batch", first.size])
        body.output(output, FLOAT, ["batch", width])
        shape = outer.Concat(outer.Shape(self.lengths), np.array([1]), axis=0)
        inputs = [outer.Expand(first, shape) for first in firsts]
        inputs.append(self.reversed(read) if leftward else read)
        loop = {"body": body.finished("step"), "num_scan_inputs": 1}
        outputs = outer.node("Scan", inputs, len(inputs), **loop)[-1]
        return self.reversed(outputs) if leftward else outputs

    def _looked_up(self, graph: OnnxGraph, x: Vectors, rows: str) -> str:
        kind = HALF if graph.int8 else FLOAT
        if x.name not in self._tables:
            name = self._tables[x.name] = f"table_{len(self._tables) + 1}"
            self.words.output(self.words.Cast(x.name, to=kind), kind, ["words", x.width], name)
            self.sentences.input(kind, ["words", x.width], name)
        return graph.Cast(graph.Gather(self._tables[x.name], rows), to=FLOAT)
