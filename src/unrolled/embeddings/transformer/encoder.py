"""Some of a transformer's layers, whatever its family."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from unrolled.embeddings.transformer.windows import Window, Windows
from unrolled.embeddings.word_pieces import WordPieces
from unrolled.embeddings.words import padded
from unrolled.errors import InputError
from unrolled.nn.recurrent import real_steps


def _loaded(kind: Any, folder: Path, **options: Any) -> Any:
    logging.set_verbosity_error()  # it would list the weights of the head that is left out
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng([]):  # a run must not depend on whether it had to load this
            return kind.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False, **options
            )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        problem = f"cannot be loaded ({cause}). Get a fresh copy, or choose another model."
        raise InputError(folder, None, problem) from error


def load_network(folder: Path, dtype: torch.dtype = torch.float32) -> Any:
    options = {"use_safetensors": True, "dtype": dtype, "output_loading_info": True}
    network, report = _loaded(AutoModel, folder, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(folder, None, f"lacks weights such as {missing[0]}. Get a fresh copy.")
    network.pooler = None
    return network.requires_grad_(False).eval()


@cache
def load_windows(folder: Path, size: int) -> Windows:
    tokenizer = _loaded(AutoTokenizer, folder)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(folder, None, "has no tokenizer. Add the model's tokenizer.json.")
    pieces = WordPieces(tokenizer.backend_tokenizer, tokenizer.unk_token_id or 0)
    return Windows(pieces, min(size, tokenizer.model_max_length))


class Encoder(nn.Module):
    """Layers ``first + 1`` to ``last``. Layer 0 is what the first of all reads."""

    def __init__(self, folder: Path, first: int, last: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.first = load_network(folder, dtype), first
        self.depth = self.network.config.num_hidden_layers
        lists = (part for part in self.network.modules() if isinstance(part, nn.ModuleList))
        if not (found := [part for part in lists if len(part) == self.depth]):
            raise InputError(folder, None, "has no plain stack of layers. Choose another model.")
        self._stack = found[:1]  # in a list, so that it is not saved twice
        del self.blocks[max(last, 1) :]
        del self.blocks[:first]

    @property
    def blocks(self) -> nn.ModuleList:
        return self._stack[0]

    def without_table(self) -> None:
        """For upper layers, which are handed what they read."""
        width = self.network.get_input_embeddings().embedding_dim
        self.network.set_input_embeddings(nn.Embedding.from_pretrained(torch.zeros(1, width)))

    def forward(
        self, windows: Sequence[Window], layers: Sequence[int], below: Tensor | None = None
    ) -> Tensor:
        """(windows, pieces, layers, width). ``below`` is layer ``first``, if that is given."""
        device, states = self.network.device, list[Tensor]()
        ids, lengths = padded([window.ids for window in windows], device)

        def enter(_: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
            states.append(inputs[0] if below is None else below.to(inputs[0]))
            return states[0], *inputs[1:]

        def leave(_: nn.Module, __: Any, output: Any) -> None:
            states.append(output[0] if isinstance(output, tuple) else output)

        with ExitStack() as hooks:
            hooks.enter_context(self.blocks[0].register_forward_pre_hook(enter))
            for block in self.blocks:
                hooks.enter_context(block.register_forward_hook(leave))
            mask = real_steps(lengths, ids.shape[1]).long()
            self.network(input_ids=ids if below is None else 0 * ids, attention_mask=mask)
        return torch.stack([states[layer - self.first] for layer in layers], 2)


@cache
def frozen_encoder(folder: Path, last: int, dtype: torch.dtype, device: torch.device) -> Encoder:
    """One for all the models of a process."""
    return Encoder(folder, 0, last, dtype).to(device)
