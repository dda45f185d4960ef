"""Some of a transformer's layers, whatever its family."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging

from unrolled.data.vocabulary import Window
from unrolled.embeddings.transformer.published import WEIGHTS, read_config
from unrolled.errors import InputError, plain_message
from unrolled.nn.padding import padded, real_steps

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_OWN_KERNELS = ("mra", "rwkv", "yoso")  # families that fetch theirs, whatever they are told


@contextmanager
def _loading(folder: Path, problem: str, remedy: str) -> Iterator[None]:
    logging.set_verbosity_error()  # it would list the weights of the head that is left out
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng([]):  # a run must not depend on whether it had to load this
            yield
    except Exception as error:  # each family raises its own
        if plain_message(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(folder, None, f"{problem} ({cause}). {remedy}") from error


def load_network(folder: Path, dtype: torch.dtype = torch.float32) -> Any:
    """It runs on torch's own kernels, whatever its configuration asks for."""
    with _loading(folder, "cannot be loaded", "Get a fresh copy, or choose another model."):
        config = AutoConfig.from_pretrained(folder, **_LOCAL)
        _refuse_code(folder, config)
        config._attn_implementation = config._experts_implementation = None
        options: dict[str, Any] = _LOCAL | {"use_safetensors": True, "use_kernels": False}
        network, report = AutoModel.from_pretrained(
            folder, config=config, dtype=dtype, output_loading_info=True, **options
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(folder, None, f"lacks weights such as {missing[0]}. Get a fresh copy.")
    network.pooler = None
    return network.requires_grad_(False).eval()


def _refuse_code(folder: Path, config: PreTrainedConfig) -> None:
    weights = [getattr(config, "transformers_weights", None) or "model.safetensors"]
    if (index := folder / "model.safetensors.index.json").is_file():
        weights += read_config(index)["weight_map"].values()
    if others := [name for name in weights if not fnmatch(name, WEIGHTS) and name != index.name]:
        problem = f"takes weights from {others[0]}, which could run code. Choose another model."
    elif getattr(config, "quantization_config", None):
        problem = "is quantized, which needs downloaded kernels. Choose the unquantized model."
    elif config.model_type in _OWN_KERNELS:
        problem = "needs downloaded kernels, which are never run. Choose another model."
    else:
        return
    raise InputError(folder, None, problem)


def describe_tokenizer(folder: Path) -> dict[str, str | int]:
    """The text of its tokenizer.json, the unknown piece's id, and the most pieces it takes."""
    problem = "has no tokenizer that the `tokenizers` library can run, as a student's must be"
    remedy = "Choose a model that has one, such as FacebookAI/roberta-base or xlm-roberta-base."
    with _loading(folder, problem, remedy):
        tokenizer = AutoTokenizer.from_pretrained(folder, **_LOCAL)
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise TypeError(f"{type(tokenizer).__name__} is written in Python")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(folder, None, "has no tokenizer. Add the model's tokenizer.json.")
    return {
        "rules": tokenizer.backend_tokenizer.to_str(),
        "unknown": tokenizer.unk_token_id or 0,
        "longest": tokenizer.model_max_length,
    }


class Encoder(nn.Module):
    """Layers ``first + 1`` to ``last``. Layer 0 is what the first of all reads."""

    def __init__(self, folder: Path, first: int, last: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.first = load_network(folder, dtype), first
        config = self.network.config
        self.depth = config.num_hidden_layers
        if config.model_type == "albert":  # its layers share weights: list each use of them
            groups = self.network.encoder.albert_layer_groups
            uses = (groups[layer * len(groups) // self.depth] for layer in range(self.depth))
            self.network.encoder.albert_layer_groups = nn.ModuleList(uses)
            config.num_hidden_layers = config.num_hidden_groups = max(last, 1) - first
        lists = (part for part in self.network.modules() if isinstance(part, nn.ModuleList))
        if not (stacks := [part for part in lists if len(part) == self.depth]):
            raise InputError(folder, None, "has no plain stack of layers. Choose another model.")
        self._stack = stacks[:1]  # in a list, so that it is not saved twice
        del self.blocks[max(last, 1) :]
        del self.blocks[:first]

    @property
    def blocks(self) -> nn.ModuleList:
        return self._stack[0]

    @property
    def positions(self) -> int | None:
        """The most pieces that it takes. RoBERTa and its kin count on from their padding's id."""
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        most: int | None = getattr(self.network.config, "max_position_embeddings", None)
        return most if most is None or padding is None else most - padding - 1

    def without_table(self) -> None:
        """For upper layers, which are handed what they read."""
        width = self.network.get_input_embeddings().embedding_dim
        self.network.set_input_embeddings(nn.Embedding.from_pretrained(torch.zeros(1, width)))

    def forward(
        self,
        windows: Sequence[Window],
        layers: Sequence[int],
        below: Tensor | None = None,
        final_norm: bool = False,
    ) -> Tensor:
        """(windows, pieces, layers, width). ``below`` is layer ``first``, if that is given.

        With ``final_norm``, the top layer is the network's output, and not its last block's.
        """
        ids, lengths = padded([window.ids for window in windows], self.network.device)
        mask = real_steps(lengths, ids.shape[1]).long()
        return torch.stack(self.states(ids, mask, layers, below, final_norm), 2)

    def states(
        self,
        ids: Tensor,
        mask: Tensor | None,
        layers: Sequence[int],
        below: Tensor | None = None,
        final_norm: bool = False,
    ) -> list[Tensor]:
        states = list[Tensor]()

        def enter(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            if states:  # a block that several layers share
                return inputs
            states.append(inputs[0] if below is None else below.to(inputs[0]))
            return states[0], *inputs[1:]

        def leave(_: nn.Module, __: object, output: Tensor | tuple[Tensor, ...]) -> None:
            states.append(output[0] if isinstance(output, tuple) else output)

        with ExitStack() as hooks:
            hooks.enter_context(self.blocks[0].register_forward_pre_hook(enter))
            for block in set(self.blocks):
                hooks.enter_context(block.register_forward_hook(leave))
            output = self.network(input_ids=ids if below is None else 0 * ids, attention_mask=mask)
        if final_norm and self.depth in layers:
            states[-1] = output[0]
        return [states[layer - self.first] for layer in layers]


@cache
def frozen_encoder(folder: Path, last: int, dtype: torch.dtype, device: torch.device) -> Encoder:
    """One for all the models of a process."""
    return Encoder(folder, 0, last, dtype).to(device)
