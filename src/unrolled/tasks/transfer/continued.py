"""The stage that goes on pretraining a biLM, on a task's own training text."""

from pathlib import Path

import numpy as np
import torch

from unrolled.data.corpus import pieces
from unrolled.declaration import Job
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.pretrain import LanguageModelling, Text, perplexities, token_scores
from unrolled.errors import UserError
from unrolled.saved.folders import read_description
from unrolled.scoring.results import Results, Score
from unrolled.settings.training import Compute
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.transfer.stages import Continued
from unrolled.training import process_group
from unrolled.training.device import claim_device
from unrolled.training.loop import train


def continue_bilm(
    job: Job, name: str, data_folder: Path, bilm_folder: Path, settings: Continued, compute: Compute
) -> None:
    """The task's dev text picks the weights. Its test text is never read."""
    data = TaskData(data_folder)
    if not data.about["examples"]["dev"]:
        problem = f"'{settings.task}' has folds and no dev set, by which the weights are picked."
        raise UserError(f"continued.{name}: {problem} Name a task without `folds`.")
    text, dev = (_text(data, split) for split in ("train", "dev"))
    with claim_device(compute, settings.seed) as device:
        is_bilm = read_description(bilm_folder)["kind"] == "bilm"
        if not is_bilm or not (model := BiLMNetwork.load(bilm_folder)).predicts:
            raise UserError(
                f"continued.{name}: '{settings.bilm}' has no softmax to train with. Name a biLM "
                "that unrolled trained, or set `unfreeze` in the task."
            )
        classes = np.array(model.vocabulary.ids(text.spellings))[text.ids]
        counts = np.append(np.bincount(classes, minlength=model.boundary), len(text.steps))
        model.softmax.expect(torch.from_numpy(counts))
        before = perplexities(token_scores(model.to(device), dev))["perplexity"]
        text = text._replace(offsets=pieces(text.offsets, settings.training.max_length))
        objective = LanguageModelling(model, text, dev, settings.training, settings.seed)
        curve = train(model, objective, settings.training, compute, job)
        if not process_group.is_main():
            return
        model.save(job.output)
        after = perplexities(token_scores(model, dev))
    run = {"task": "language_model", "dataset": data.about["dataset"], "system": name}
    scores = [
        Score(**run, seed=settings.seed, split="dev", metric=metric, value=value)
        for metric, value in after.items()
    ]
    note = f"{name} goes on from {settings.bilm}, whose dev perplexity is {before:.1f}."
    Results(scores, [note], curve).save(job.output)


def _text(data: TaskData, split: str) -> Text:
    sentences = [words for example in data.examples(split) for words in example.sentences if words]
    spellings = np.array([word for words in sentences for word in words], dtype=object)
    offsets = np.cumsum([0, *map(len, sentences)])
    return Text(spellings, np.arange(len(spellings), dtype=np.uint32), offsets)
