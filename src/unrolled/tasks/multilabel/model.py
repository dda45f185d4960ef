"""A recurrent acceptor that says yes or no to each label."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from unrolled.runtime.decoders import SomeLabels, sigmoid
from unrolled.saved.folders import is_tfidf, read_weights
from unrolled.scoring.tuning import USUAL, label_thresholds
from unrolled.tasks.classification.model import ClassifierNetwork
from unrolled.tasks.classification.tfidf_model import TfidfNetwork
from unrolled.tasks.multilabel.metric import indicators
from unrolled.tasks.thresholded import Thresholded


class MultilabelNetwork(Thresholded[Any, Any], ClassifierNetwork):
    chooses_some = True

    def build(self) -> None:
        super().build()
        nn.init.constant_(self.output.bias, -2)  # most labels are absent from most texts
        self.register_buffer("thresholds", torch.full([len(self.labels)], USUAL))

    def loss(self, batch: list[Any]) -> Tensor:
        scores = self(batch)
        return self.soft_loss(scores, scores.new_tensor(indicators(batch, self.labels)))

    def decoder(self) -> SomeLabels:
        return SomeLabels(self.labels, self.thresholds.cpu().numpy())

    def fit_thresholds(self, held_out: list[Any]) -> None:
        chances, gold = sigmoid(self.scores(held_out)), indicators(held_out, self.labels)
        self.thresholds.copy_(torch.from_numpy(label_thresholds(chances, gold, self.task.metric)))

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Any:
        if is_tfidf(folder):
            return MultilabelTfidf.load(folder)
        return super().load(folder, embedding_folder)


class MultilabelTfidf(TfidfNetwork):
    chooses_some = True

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.thresholds = read_weights(folder)["thresholds"].numpy()

    def decoder(self) -> SomeLabels:
        return SomeLabels(self.labels, self.thresholds)
