"""The fine-tuning stage: one task, one embedding, one seed."""

from pathlib import Path
from typing import Any

from torch import Tensor

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches
from unrolled.data.examples import TaskData
from unrolled.embeddings.interface import load_embedding
from unrolled.job import Job
from unrolled.settings.tasks import TaskSettings
from unrolled.settings.training import Compute
from unrolled.tasks.evaluation import JUDGES, write_results
from unrolled.tasks.model import TaskModel
from unrolled.tasks.tagger import Tagger
from unrolled.tasks.translator import Translator
from unrolled.training.device import claim_device
from unrolled.training.loop import train

MODELS: dict[str, type[TaskModel[Any, Any]]] = {"tagging": Tagger, "translation": Translator}


class Supervised:
    """The objective of any task model. It never reads the test split."""

    def __init__(self, model: TaskModel[Any, Any], data: TaskData, seed: int) -> None:
        self.model, self.seed = model, seed
        self.train, self.dev = data.examples("train"), data.examples("dev")
        self.lengths = [model.length(example) for example in self.train]
        self.judge = JUDGES[model.task.kind](self.dev, model.task.metric)
        model.embedding.precompute([model.words(example) for example in self.train + self.dev])

    def batches(self, epoch: int) -> list[Batch]:
        tokens = self.model.task.training.batch_tokens
        return shuffled_batches(self.lengths, tokens, self.seed, epoch)

    def loss(self, batch: Batch, carried: Any) -> tuple[Tensor, None]:
        return self.model.loss([self.train[index] for index in batch]), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        lengths = [self.model.length(example) for example in self.dev]
        total = sum(
            self.model.loss([self.dev[i] for i in batch]).item() * sum(lengths[i] for i in batch)
            for batch in sorted_batches(lengths, self.model.prediction_tokens)
        )
        score = self.judge.score(self.model.predict(self.dev, quick=True))
        return score, {"loss": total / sum(lengths), self.model.task.metric: score}


def finetune(
    job: Job,
    task: str,
    system: str,
    seed: int,
    data_folder: Path,
    embedding_folder: Path,
    settings: TaskSettings,
    compute: Compute,
) -> None:
    data = TaskData(data_folder)
    with claim_device(compute, seed) as device:
        embedding = load_embedding(embedding_folder, settings.model.unfreeze)
        model = MODELS[settings.kind].create(settings, embedding, data).to(device)
        curve = train(model, Supervised(model, data, seed), settings.training, compute, job)
        model.save(job.output)
        write_results(job.output, data, task, system, seed, settings.metric, model.predict, curve)
