"""The objective of any task model."""

from typing import Any

from torch import Tensor

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches
from unrolled.tasks.kind import metric_of
from unrolled.tasks.model import TaskNetwork


class Supervised:
    """With no ``dev``, every score is zero, and the loop then keeps the last weights."""

    def __init__(
        self, model: TaskNetwork[Any, Any], train: list[Any], dev: list[Any], seed: int
    ) -> None:
        self.model, self.dev, self.seed = model, dev, seed
        self.train = [piece for example in train for piece in model.pieces(example)]
        self.lengths = [model.length(example) for example in self.train]
        self.scorer = metric_of(model.task.kind, dev, model.task.metric) if dev else None

    def batches(self, epoch: int) -> list[Batch]:
        tokens = self.model.task.training.batch_tokens
        return shuffled_batches(self.lengths, tokens, self.seed, epoch)

    def loss(self, batch: Batch, carried: Any) -> tuple[Tensor, None]:
        return self.model.loss([self.train[index] for index in batch]), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        if self.scorer is None:
            return 0, {}
        lengths = [self.model.length(example) for example in self.dev]
        total, predicted = 0.0, dict[int, Any]()
        for batch in sorted_batches(lengths, self.model.prediction_tokens):
            loss, found = self.model.assess([self.dev[index] for index in batch])
            total += loss.item() * sum(lengths[index] for index in batch)
            predicted.update(zip(batch.tolist(), found, strict=True))
        score = self.scorer.score([predicted[index] for index in range(len(self.dev))])
        return score, {"loss": total / sum(lengths), self.model.task.metric: score}
