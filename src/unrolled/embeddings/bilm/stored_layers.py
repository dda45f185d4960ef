"""A frozen biLM's layers on disk, in half precision, for every run that reads the same text."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from unrolled.data.batching import sorted_batches
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.words import BATCH_TOKENS, Words
from unrolled.errors import UserError
from unrolled.storage import replacing


def frozen_layers(model: BiLMNetwork, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
    """For each sentence (tokens, layers, width), computed in float32 and then rounded."""
    device = model.projection.weight.device
    with torch.no_grad(), torch.autocast(device.type, enabled=False):
        layers = model.eval()(Words(sentences, device)).half().cpu()
    return [row[: len(words)] for row, words in zip(layers, sentences, strict=True)]


def stored_layers(
    model: BiLMNetwork, sentences: Iterable[Sequence[str]], cache: Path
) -> dict[tuple[str, ...], Tensor]:
    """Views of one mapped file. Its name comes from the model and from the set of sentences."""
    distinct = sorted({tuple(words) for words in sentences if words}, key=lambda s: (len(s), s))
    if not distinct:
        return {}
    sample = frozen_layers(model, distinct[-1:])[0]
    # The sample stands for what the weights leave out: the settings, the code and the processor.
    key = hashlib.sha256(json.dumps([distinct, model.vocabulary.words]).encode())
    for array in (sample, *model.state_dict().values()):
        key.update(array.cpu().contiguous().numpy().data)
    path, lengths = cache / "layers" / f"{key.hexdigest()[:32]}.f16", list(map(len, distinct))
    shape = (sum(lengths), *sample.shape[1:])
    size = 2 * sample[0].numel() * shape[0]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists() or path.stat().st_size != size:
                with replacing(path) as partial, partial.open("wb") as file:
                    for batch in sorted_batches(lengths, BATCH_TOKENS):  # already in this order
                        rows = frozen_layers(model, [distinct[index] for index in batch])
                        file.write(torch.cat(rows).numpy().data)
    except OSError as error:
        raise UserError(
            f"{path.parent}: cannot hold {size / 1e9:.1f} GB of a biLM's layers ({error}). Free "
            "some space: the files there are scratch."
        ) from error
    mapped = torch.from_numpy(np.memmap(path, np.float16, "c", shape=shape))
    ends = accumulate(lengths)
    return {s: mapped[end - len(s) : end] for s, end in zip(distinct, ends, strict=True)}
