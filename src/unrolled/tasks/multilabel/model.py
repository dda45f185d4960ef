"""A recurrent acceptor that says yes or no to each label."""

import torch
from torch import Tensor, nn

from unrolled.data.examples import Categorised
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.interface import Embedder
from unrolled.runtime.decoders import SomeLabels, sigmoid
from unrolled.scoring.tuning import USUAL, label_thresholds
from unrolled.settings.tasks import Task
from unrolled.tasks.classification.model import Acceptor
from unrolled.tasks.classification.spec import PoolingModel
from unrolled.tasks.metric import indicators
from unrolled.tasks.word_network import Rows, WordNetwork


class MultilabelNetwork(WordNetwork[Categorised, list[str]]):
    settings: PoolingModel
    thresholds: Tensor

    def __init__(
        self, settings: Task, embedding: Embedder, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        embedding.read_whole_texts()
        super().__init__(settings, embedding, vocabulary, labels)

    def build(self) -> None:
        self.acceptor = Acceptor(self.settings, self.width, len(self.labels))
        nn.init.constant_(self.acceptor.output.bias, -2)  # most labels are absent from most texts
        self.thresholds = torch.full([len(self.labels)], USUAL)

    def rows(self, batch: list[Categorised]) -> Rows:
        return self.acceptor(*self.inputs([text.words for text in batch]))

    def loss(self, batch: list[Categorised]) -> Tensor:
        scores = self.rows(batch).scores
        return self.soft_loss(scores, scores.new_tensor(indicators(batch, self.labels)))

    def decoder(self) -> SomeLabels:
        return SomeLabels(self.labels, self.thresholds.cpu().numpy())

    def fit_thresholds(self, held_out: list[Categorised]) -> None:
        probabilities, gold = sigmoid(self.scores(held_out)), indicators(held_out, self.labels)
        thresholds = label_thresholds(probabilities, gold, self.task.metric)
        self.thresholds.copy_(torch.from_numpy(thresholds))
