"""What the tagger and the labeller share: a deep network that scores every tag for every word."""

from bisect import bisect_left
from pathlib import Path
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Labelled, Sentence, TaskData
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.interface import Embedding
from unrolled.embeddings.words import Words
from unrolled.errors import UserError
from unrolled.nn.characters import CharacterCNN, spell
from unrolled.nn.dropout import Dropout
from unrolled.nn.recurrent import OneWay, Stack, bidirectional
from unrolled.nn.shapes import pad_rows
from unrolled.nn.table import Table
from unrolled.settings.tasks import LabellerModel
from unrolled.storage import read_json, write_json
from unrolled.tasks.model import Prediction, TaskModel

Example = TypeVar("Example", Sentence, Labelled)


class WordNetwork(TaskModel[Example, list[Prediction]]):
    def __init__(
        self, settings: Any, embedding: Embedding, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        super().__init__(settings, embedding)
        self.settings = model = settings.model
        self.vocabulary, self.labels, self.tags = vocabulary, labels, self.tag_set(labels)
        width = model.word_size + embedding.width
        if model.word_size:
            self.table = Table(len(vocabulary), model.word_size, spread=0.1, sparse=True)
        if spelling := model.characters:
            self.characters = CharacterCNN(**spelling.model_dump(exclude={"max_bytes"}))
            width += self.characters.width
        if not width:
            raise UserError("The model has no input. Set `word_size`, or use another embedding.")
        self.hidden = _fitting(model, width, len(self.tags)) if model.budget else model.hidden
        self.stack, self.output = _layers(model, width, self.hidden, len(self.tags))
        self.dropout = Dropout(model.dropout)

    @staticmethod
    def labels_of(example: Example) -> list[str]:
        raise NotImplementedError

    def tag_set(self, labels: list[str]) -> list[str]:
        return labels

    def losses(self, scores: Tensor, batch: list[Example]) -> Tensor:
        """Their sum is the batch's."""
        raise NotImplementedError

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[Prediction]]:
        raise NotImplementedError

    @classmethod
    def create(cls, settings: Any, embedding: Embedding, data: TaskData, train: list[Any]) -> Self:
        words = (word for example in train for word in example.words)
        labels = sorted({label for example in train for label in cls.labels_of(example)})
        return cls(settings, embedding, Vocabulary.counted(words, settings.model.min_count), labels)

    @classmethod
    def read_parts(cls, settings: Any, embedding: Embedding, folder: Path) -> Self:
        labels = read_json(folder / "labels.json")["labels"]
        return cls(settings, embedding, Vocabulary.load(folder), labels)

    def write_parts(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        write_json(folder / "labels.json", {"labels": self.labels})

    def words(self, example: Example) -> list[str]:
        return example.words

    def shape(self) -> dict[str, Any]:
        written = self.settings.model_dump(include={"layers", "bidirectional", "budget"})
        return written | {"hidden": self.hidden, "weights": _count((self.stack, self.output))}

    def forward(self, words: Words) -> Tensor:
        """A score for each tag: (batch, time, tags)."""
        inputs = []
        if self.settings.word_size:
            known = torch.tensor(self.vocabulary.ids(words.distinct), device=words.device)
            ids = known[words.index]
            if self.training:
                dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
                ids = ids.masked_fill(dropped, UNKNOWN)
            inputs.append(self.table(ids))
        inputs.append(self.embedding(words))
        if self.settings.characters:
            spellings = pad_rows(spell(words.distinct, self.settings.characters.max_bytes))
            spelt = self.characters(spellings.to(words.device))
            inputs.append(words.spread(F.layer_norm(spelt, spelt.shape[1:])))
        if torch.is_autocast_enabled("cpu"):  # the layers would round them anyway
            inputs = [part.bfloat16() for part in inputs]
        states = self.stack(torch.cat(inputs, -1), words.lengths)
        return self.output(self.dropout(states)).float()

    def loss(self, batch: list[Example]) -> Tensor:
        words = Words([example.words for example in batch], self.device)
        return self.losses(self(words), batch).sum() / words.lengths.sum()

    def assess(self, batch: list[Example]) -> tuple[Tensor, list[list[Prediction]]]:
        words = Words([example.words for example in batch], self.device)
        scores = self(words)
        loss = self.losses(scores, batch).sum() / words.lengths.sum()
        return loss, self.decode(scores, words.lengths)

    def predict_batch(self, batch: list[Example], quick: bool) -> list[list[Prediction]]:
        sentences = [example.words for example in batch if example.words]
        if not sentences:
            return [[] for _ in batch]
        words = Words(sentences, self.device)
        found = iter(self.decode(self(words), words.lengths))
        return [next(found) if example.words else [] for example in batch]


def _layers(
    model: LabellerModel, width: int, hidden: int, tags: int
) -> tuple[nn.Module, nn.Linear]:
    shape = (model.cell, width, hidden, model.layers, model.dropout, model.residual)
    if model.bidirectional:
        return bidirectional(*shape, model.learned_start), nn.Linear(2 * hidden, tags)
    return OneWay(Stack(*shape, model.learned_start)), nn.Linear(hidden, tags)


def _count(modules: tuple[nn.Module, ...]) -> int:
    return sum(weight.numel() for module in modules for weight in module.parameters())


def _fitting(model: LabellerModel, width: int, tags: int) -> int:
    """The number of units that comes nearest to the budget."""
    budget = model.budget or 0

    def weights(hidden: int) -> int:
        with torch.device("meta"):
            return _count(_layers(model, width, hidden, tags))

    above = 1 + bisect_left(range(1, int(budget**0.5) + 1), budget, key=weights)
    return min((max(1, above - 1), above), key=lambda hidden: abs(weights(hidden) - budget))
