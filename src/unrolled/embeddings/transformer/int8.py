"""A transformer's pieces and frozen layers, with neither `transformers` nor the float32 weights."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from unrolled.data.vocabulary import Window, WordPieces
from unrolled.data.windows import Windows
from unrolled.embeddings.transformer.published import asset
from unrolled.errors import InputError

_SAMPLE = (
    "Ada Lindqvist visited Oslo on 3 May , and told the BBC that prices rose by 4.5 % ( see table "
    "2 ) . How do I change my address ? The patients had no fever , but two of them were treated "
    "for asthma . \" We did n't expect to win , \" said the coach of Lima 's team after the match "
    ". Der Zug nach Wien fährt heute später ab . please call me back tomorrow"
)


@cache
def load_windows(folder: Path, revision: str, size: int) -> Windows:
    def make() -> bytes:
        from unrolled.embeddings.transformer.encoder import describe_tokenizer

        return json.dumps(describe_tokenizer(folder)).encode()

    saved = json.loads(asset("tokenizer.json", revision, make).read_bytes())
    pieces = WordPieces(Tokenizer.from_str(saved["rules"]), saved["unknown"])
    return Windows(pieces, min(size, saved["longest"]))


def int8_graph(
    folder: Path, revision: str, layers: Sequence[int], final_norm: bool, windows: Windows
) -> Path:
    def make() -> bytes:
        from unrolled.embeddings.transformer.quantize import quantized

        return quantized(folder, layers, final_norm, windows.of(_SAMPLE.split())[0].ids)

    return asset("int8.onnx", [revision, layers, final_norm, windows.size], make)


class Int8Encoder:
    def __init__(self, graph: Path, threads: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.enable_mem_pattern = False  # it is kept for each shape, and shapes seldom recur
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no base of their own
            problem = f"cannot be run ({error}). Delete it, and it is made again."
            raise InputError(graph, None, problem) from error

    def __call__(self, windows: Sequence[Window], layers: Sequence[int]) -> Tensor:
        """(windows, pieces, layers, width), for windows of one length."""
        ids = np.array([window.ids for window in windows], np.int64)
        states = self.session.run([f"layer_{layer}" for layer in layers], {"ids": ids})
        return torch.from_numpy(np.stack(states, 2))


@cache
def int8_encoder(graph: Path, threads: int) -> Int8Encoder:
    """One for all the models of a process."""
    return Int8Encoder(graph, threads)
