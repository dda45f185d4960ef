"""A sentence encoder's vector for a whole text, as its sentence-transformers files describe it."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import ValidationError
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.vocabulary import Window
from unrolled.data.windows import TextWindows, Windows
from unrolled.embeddings.transformer.published import card_of, read_config
from unrolled.errors import InputError
from unrolled.settings.base import Settings

Pooling = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
_FLAGS: dict[str, Pooling] = {  # as older files name them, in the order that they are joined
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "Identity": lambda x: x,
    "Tanh": torch.tanh,
    "ReLU": F.relu,
    "GELU": F.gelu,
}


class Dense(Settings):
    file: str
    sha256: str  # a folder's revision covers only the transformer's own files
    activation: Literal["Identity", "Tanh", "ReLU", "GELU"]


class SentenceReading(Settings):
    """It is stored with a model, which then reads in the same way for good."""

    version: Literal[1] = 1
    prompt: str
    include_prompt: bool  # in the pooling
    lowercase: bool
    window: int | None  # the most pieces that it was made for
    pooling: list[Pooling]
    modules: list[Dense | Literal["normalize"]]
    width: int

    @classmethod
    def of(cls, folder: Path, width: int) -> Self | None:
        """None for a transformer that is no sentence encoder."""
        try:
            return cls._read(folder, width)
        except (LookupError, OSError, TypeError, ValueError) as error:
            cause = error.errors()[0]["input"] if isinstance(error, ValidationError) else error
            raise InputError(
                folder / "modules.json",
                None,
                f"describes a sentence encoder that cannot be followed ({cause}). Choose another "
                "model, or read only its words by setting `layers` that leave out the top one.",
            ) from error

    @classmethod
    def _read(cls, folder: Path, width: int) -> Self | None:
        listed = read_config(folder / "modules.json", list, optional=True)
        steps = [(step["type"].rpartition(".")[2], Path(step["path"])) for step in listed]
        if "Pooling" not in dict(steps):
            return None
        for step in listed:
            if not step["type"].startswith("sentence_transformers."):
                raise ValueError(f"{step['type']} is its own code, which is never run")
        if steps[1][0] != "Pooling":
            raise ValueError(f"it has a module {steps[1][0]}")
        written = read_config(folder / steps[1][1] / "config.json")
        flagged = [mode for flag, mode in _FLAGS.items() if written.get(f"pooling_mode_{flag}")]
        modes = written.get("pooling_mode") or flagged or "mean"
        modes = [modes] if isinstance(modes, str) else modes
        width *= len(modes)
        modules: list[Dense | Literal["normalize"]] = []
        for kind, path in steps[2:]:
            if kind == "Normalize":
                modules.append("normalize")
            elif kind == "Dense":
                dense, width = _dense(folder, path)
                modules.append(dense)
            elif kind != "Dropout":
                raise ValueError(f"it has a module {kind}")
        text = read_config(folder / "sentence_bert_config.json", optional=True)
        return cls(
            prompt=_prompt(folder),
            include_prompt=written.get("include_prompt", True),
            lowercase=text.get("do_lower_case", False),
            window=text.get("max_seq_length"),
            pooling=modes,
            modules=modules,
            width=width,
        )

    def windows(self, of_words: Windows) -> TextWindows:
        size = min(of_words.size, self.window or of_words.size)
        return TextWindows(of_words.pieces, size, self.prompt, self.lowercase, of_words.written)

    @property
    def files(self) -> list[str]:
        return [module.file for module in self.modules if isinstance(module, Dense)]


def _dense(folder: Path, path: Path) -> tuple[Dense, int]:
    written, file = read_config(folder / path / "config.json"), path / "model.safetensors"
    if written.get("use_residual"):
        raise ValueError(f"{path} has a residual connection")
    if not (folder / file).is_file():
        raise ValueError(f"{file} is missing, and other weights can run code")
    dense = Dense(
        file=file.as_posix(),
        sha256=hashlib.sha256((folder / file).read_bytes()).hexdigest(),
        activation=written.get("activation_function", "Tanh").rpartition(".")[2],
    )
    return dense, written["out_features"]


def _prompt(folder: Path) -> str:
    """The one for classification, or the default, or the query's where no text goes without one."""
    written = read_config(folder / "config_sentence_transformers.json", optional=True)
    prompts = {name.lower(): text for name, text in (written.get("prompts") or {}).items() if text}
    if not prompts:  # E5 and its descendants give theirs only in the card's examples
        quoted = re.findall(r"""["'`](query|passage): """, card_of(folder))
        prompts = {name: f"{name}: " for name in quoted}
    wanted = ["classification", (written.get("default_prompt_name") or "").lower()]
    if prompts.keys() & {"passage", "document"}:
        wanted.append("query")
    return next((prompts[name] for name in wanted if name in prompts), "")


class SentenceHead:
    """What follows the transformer. It never trains."""

    def __init__(self, reading: SentenceReading, folder: Path) -> None:
        self.reading, self.weights = reading, {}
        for module in reading.modules:
            if isinstance(module, Dense):
                path = folder / module.file
                content = path.read_bytes() if path.is_file() else b""
                if hashlib.sha256(content).hexdigest() != module.sha256:
                    problem = "is not the file that this model was trained with. Restore it."
                    raise InputError(path, None, problem)
                self.weights[module.file] = load(content)

    def __call__(self, windows: list[Window], states: Iterator[Tensor]) -> Tensor:
        """(1, layers, width). Takes the next states, one for each window, and averages those."""
        pooled = []
        for window in windows:
            rows = next(states)[: len(window.ids)].float()
            first = 0 if self.reading.include_prompt else min(window.prompt, len(rows) - 1)
            pooled.append(torch.cat([_pooled(rows, first, m) for m in self.reading.pooling], -1))
        x = torch.stack(pooled).mean(0, keepdim=True)
        for module in self.reading.modules:
            if isinstance(module, Dense):
                layer = {name: weight.to(x) for name, weight in self.weights[module.file].items()}
                with torch.autocast(x.device.type, enabled=False):  # as when it is stored
                    x = F.linear(x, layer["linear.weight"], layer.get("linear.bias"))
                x = _ACTIVATIONS[module.activation](x)
            else:
                x = F.normalize(x, dim=-1)
        return x


def _pooled(states: Tensor, first: int, mode: Pooling) -> Tensor:
    """(pieces, layers, width) to (layers, width), from the piece ``first`` on."""
    rows = states[first:]
    match mode:
        case "cls":
            return rows[0]
        case "lasttoken":
            return rows[-1]
        case "max":
            return rows.amax(0)
        case "mean":
            return rows.mean(0)
        case "mean_sqrt_len_tokens":
            return rows.sum(0).div(len(rows) ** 0.5)
        case "weightedmean":
            places = torch.arange(first + 1, len(states) + 1, device=rows.device)
            return (rows * places[:, None, None]).sum(0) / places.sum()
