"""Training a saved model further, on new examples that may bring new words and labels."""

from pathlib import Path
from typing import Any

import torch

from unrolled.embeddings.interface import Embedding
from unrolled.embeddings.ready import START
from unrolled.settings.tasks import TaskSettings
from unrolled.tasks.kinds import MODELS
from unrolled.tasks.model import TaskModel

# These shape no weight, so the task may set them anew.
_FREE = {"dropout", "word_dropout", "unfreeze", "min_count", "label_smoothing", "document_votes"}


def started_from(
    folder: Path, settings: TaskSettings, embedding: Embedding, train: list[Any]
) -> TaskModel[Any, Any]:
    """``folder`` is that of an embedding which came with a task's model."""
    saved = MODELS[settings.kind].load(folder / START, folder)
    changes = settings.model.model_dump(include=_FREE, exclude_unset=True)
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
