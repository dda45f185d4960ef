"""A transformer's layers as an ONNX graph whose linear layers multiply 8-bit integers.

Weights have a scale for each output, and inputs one for each piece, so no window affects another.
A few input units are tens of times larger than the rest, and would leave those few steps. Part of
their size is moved into the weights (SmoothQuant, Xiao et al. 2023), and the mean error of the
rounded weights is taken out of the biases (Nagel et al. 2019).
"""

import hashlib
import io
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from unrolled.embeddings.transformer.encoder import Encoder

_STEPS = 63  # Without VNNI, x86 adds pairs of products in 16 bits, which 127 could overflow.
Floats = NDArray[np.float32]


class _Layers(nn.Module):
    """Of windows that have one length, and so need no mask."""

    def __init__(self, encoder: Encoder, layers: Sequence[int], final_norm: bool) -> None:
        super().__init__()
        self.encoder, self.layers, self.final_norm = encoder, layers, final_norm

    def forward(self, ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.encoder.states(ids, None, self.layers, final_norm=self.final_norm))


@torch.no_grad()
def quantized(folder: Path, layers: Sequence[int], final_norm: bool, sample: list[int]) -> bytes:
    """It takes ``ids`` and gives ``layer_N``. The sizes of units are measured on ``sample``."""
    network = _Layers(Encoder(folder, 0, layers[-1], torch.float32), layers, final_norm).eval()
    network.encoder.network.set_attn_implementation("eager")
    inputs, traced = _inputs_of_linear_layers(network, sample), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.tensor([sample[:7]] * 2),),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            export_params=False,  # copying them through the exporter takes most of its time
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
            opset_version=17,
            input_names=["ids"],
            output_names=[f"layer_{layer}" for layer in layers],
            dynamic_axes={"ids": {0: "windows", 1: "pieces"}},
        )
    model = onnx.load_from_string(traced.getvalue())
    weights = {name: weight.numpy() for name, weight in network.state_dict().items()}
    model.graph.CopyFrom(_Rewriter(weights, inputs).rewritten(model.graph))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()


def _inputs_of_linear_layers(network: nn.Module, sample: list[int]) -> dict[str, Floats]:
    """(pieces, units), by the name of each weight."""
    seen: dict[str, list[Tensor]] = {}

    def note(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(f"{name}.weight", []).append(inputs[0].flatten(0, -2))

    with ExitStack() as restored:
        restored.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # so that every job makes the same graph
        for name, module in network.named_modules(remove_duplicate=False):
            if isinstance(module, nn.Linear):
                restored.enter_context(module.register_forward_pre_hook(partial(note, name)))
        network(torch.tensor([sample]))
    return {name: torch.cat(rows).numpy() for name, rows in seen.items()}


class _Rewriter:
    def __init__(self, weights: dict[str, NDArray[np.number]], inputs: dict[str, Floats]) -> None:
        self.constants, self.inputs = weights, inputs
        self.nodes: list[onnx.NodeProto] = []
        self.smoothing: dict[str, Floats] = {}  # by weight, each (inputs,)

    def rewritten(self, graph: onnx.GraphProto) -> onnx.GraphProto:
        transposed: dict[str, str] = {}
        for node in graph.node:
            kind, reads, output = node.op_type, node.input, node.output[0]
            if kind == "Transpose" and reads[0] in self.inputs:
                transposed[output] = reads[0]
            elif kind == "MatMul" and reads[1] in transposed:
                self._product(reads[0], transposed[reads[1]], output)
            elif kind == "Gather" and np.size(self.constants.get(reads[0], 0)) > 1e6:
                self.constants[reads[0]] = self.constants[reads[0]].astype(np.float16, copy=False)
                node.output[0] = f"{output}.half"  # the table of pieces is half of the file
                self.nodes.append(node)
                self._add("Cast", node.output[0], output=output, to=onnx.TensorProto.FLOAT)
            else:
                self.nodes.append(node)
        if not self.smoothing:
            raise ValueError("it has no linear layers")
        used = sorted({name for node in self.nodes for name in node.input} & self.constants.keys())
        constants = [numpy_helper.from_array(self.constants[name], name) for name in used]
        return helper.make_graph(self.nodes, "layers", graph.input[:1], graph.output, constants)

    def _product(self, x: str, weight: str, output: str) -> None:
        if weight not in self.smoothing:  # ALBERT's layers share theirs
            self._round(weight)
        # Queries, keys and values repeat these steps, which the runtime then does once.
        x = self._add("Mul", x, self._constant(1 / self.smoothing[weight]))
        largest = self._add("ReduceMax", self._add("Abs", x), axes=[-1])
        largest = self._add("Max", largest, self._constant(np.float32(1e-12)))
        step, zero = self._constant(np.float32(1 / 127)), self._constant(np.uint8(128))
        rounded = self._add("QuantizeLinear", self._add("Div", x, largest), step, zero)
        reads = rounded, f"{weight}.int8", step, f"{weight}.scale", zero
        product = self._add("MatMulIntegerToFloat", *reads, domain="com.microsoft")
        self._add("Mul", product, largest, output=output)

    def _round(self, name: str) -> None:
        x = self.inputs[name]  # (pieces, inputs)
        size = np.sqrt(np.square(x).mean(0)) + 1e-12
        # The root of a unit's excess, in coarse steps on which all processors agree.
        smoothing = np.exp2(np.rint(2 * np.log2(size / np.median(size)).clip(0, 12)) / 4)
        weight = self.constants[name] * smoothing  # (outputs, inputs)
        scale = np.abs(weight).max(1, keepdims=True).clip(1e-12) / _STEPS
        rounded = np.rint(weight / scale)
        if (bias := name.removesuffix("weight") + "bias") in self.constants:
            error = np.einsum("oi,i->o", weight - rounded * scale, x.mean(0) / smoothing)
            self.constants[bias] = self.constants[bias] + error
        self.smoothing[name] = smoothing
        self.constants |= {f"{name}.int8": rounded.astype(np.int8).T, f"{name}.scale": scale[:, 0]}

    def _constant(self, value: NDArray[np.number] | np.number) -> str:
        name = f"constant.{hashlib.sha256(value.tobytes()).hexdigest()[:16]}"
        self.constants[name] = np.asarray(value)
        return name

    def _add(self, kind: str, *reads: str, output: str = "", **attributes: Any) -> str:
        output = output or f"int8.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, reads, [output], **attributes))
        return output
