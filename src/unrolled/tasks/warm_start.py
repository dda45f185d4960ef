"""Training a saved model further, on new examples that may bring new words and labels."""

from pathlib import Path
from typing import Any

import torch

from unrolled.embeddings.interface import Embedder
from unrolled.embeddings.kind import START, published_bytes
from unrolled.errors import UserError
from unrolled.settings.tasks import Task
from unrolled.tasks.model import TaskNetwork, network_of


def warm_start(
    folder: Path, settings: Task, embedding: Embedder, train: list[Any]
) -> TaskNetwork[Any, Any]:
    """``folder`` is that of an embedding which came with a task's model."""
    saved = network_of(settings.kind).load(folder / START, folder)
    if published_bytes(folder) and settings.model.unfreeze != saved.task.model.unfreeze:
        setting = f"unfreeze: {str(saved.task.model.unfreeze).lower()}"
        raise UserError(f"'{folder.name}' reads its transformer with `{setting}`. Set the same.")
    changes = settings.model.model_dump(include=settings.model.shapeless, exclude_unset=True)
    if getattr(saved.task.model, "budget", None):  # new labels must not change its width
        changes |= {"budget": None, "hidden": saved.shape()["hidden"]}
    network = saved.task.model.model_copy(update=changes)
    model = saved.grown(settings.model_copy(update={"model": network}), embedding, train)
    weights = model.own_weights()
    with torch.no_grad():
        for name, old in saved.own_weights().items():
            if name == "crf.weight":  # its last row and column are the sentence's edge
                kept = torch.tensor([*range(len(old) - 1), -1])
                weights[name][kept[:, None], kept] = old
            else:
                weights[name][tuple(map(slice, old.shape))] = old
    return model
