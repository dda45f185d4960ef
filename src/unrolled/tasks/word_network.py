"""What the models that read words share: their inputs, their labels, and the files for both."""

from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.privacy import Census, texts_of
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.interface import Embedder, Words
from unrolled.errors import UserError
from unrolled.nn.characters import CharacterCNN, spell
from unrolled.nn.layers import Dropout, LookupTable
from unrolled.nn.padding import pad_rows
from unrolled.nn.recurrent import OneWay, Stack, bidirectional
from unrolled.settings.models import Network
from unrolled.storage import read_json, write_json
from unrolled.tasks.model import Example, Prediction, TaskNetwork
from unrolled.tasks.task_data import TaskData


class WordNetwork(TaskNetwork[Example, Prediction]):
    def __init__(
        self, settings: Any, embedding: Embedder, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        super().__init__(settings, embedding)
        self.settings = model = settings.model
        self.vocabulary, self.labels = vocabulary, labels
        width = model.word_size + embedding.width
        if model.word_size:
            self.table = LookupTable(len(vocabulary), model.word_size, spread=0.1, sparse=True)
        if spelling := model.characters:
            self.characters = CharacterCNN(**spelling.model_dump(exclude={"max_bytes"}))
            width += self.characters.width
        if not width:
            raise UserError("The model has no input. Set `word_size`, or use another embedding.")
        self.projection = nn.Linear(width, model.projection) if model.projection else None
        self.width: int = model.projection or width
        self.dropout = Dropout(model.dropout)
        self.build()

    def build(self) -> None:
        """Add the layers that read :meth:`inputs`."""
        raise NotImplementedError

    @classmethod
    def create(cls, settings: Any, embedding: Embedder, data: TaskData, train: list[Any]) -> Self:
        words, labels = _met(train, settings.model.min_count)
        return cls(settings, embedding, Vocabulary(words, lowercase=True), labels)

    @classmethod
    def read_parts(cls, settings: Any, embedding: Embedder, folder: Path) -> Self:
        labels = read_json(folder / "labels.json")["labels"]
        return cls(settings, embedding, Vocabulary.load(folder), labels)

    def grown(self, settings: Any, embedding: Embedder, train: list[Any]) -> Self:
        words, labels = _met(train, settings.model.min_count)
        words = list(dict.fromkeys([*self.vocabulary.words, *words]))
        labels = list(dict.fromkeys([*self.labels, *labels]))
        return type(self)(settings, embedding, Vocabulary(words, lowercase=True), labels)

    def write_parts(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        write_json(folder / "labels.json", {"labels": self.labels})

    def inputs(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor]:
        """(sentences, time, width), and their lengths. An empty sentence is one blank word."""
        words, parts = Words([sentence or [""] for sentence in sentences], self.device), []
        if self.settings.word_size:
            known = torch.tensor(self.vocabulary.ids(words.distinct), device=words.device)
            ids = known[words.index]
            if self.training:
                dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
                ids = ids.masked_fill(dropped, UNKNOWN)
            parts.append(self.table(ids))
        parts.append(self.embedding(words))
        if self.settings.characters:
            spellings = pad_rows(spell(words.distinct, self.settings.characters.max_bytes))
            spelt = self.characters(spellings.to(words.device))
            parts.append(words.spread(F.layer_norm(spelt, spelt.shape[1:])))
        if torch.is_autocast_enabled("cpu"):  # the layers would round them anyway
            parts = [part.bfloat16() for part in parts]
        x = torch.cat(parts, -1)
        return self.projection(self.dropout(x)) if self.projection else x, words.lengths

    def shared_inputs(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor]:
        """The same, for a batch that repeats sentences. Each is read once."""
        distinct: dict[tuple[str, ...], int] = {}
        rows = [distinct.setdefault(tuple(words), len(distinct)) for words in sentences]
        x, lengths = self.inputs([list(words) for words in distinct])
        index = torch.tensor(rows, device=self.device)
        return x.index_select(0, index), lengths[index]

    def label_loss(self, scores: Tensor, labels: list[str]) -> Tensor:
        """The mean cross-entropy. A label that the model lacks counts for nothing."""
        ids = {label: index for index, label in enumerate(self.labels)}
        wanted = torch.tensor([ids.get(label, -1) for label in labels], device=self.device)
        return F.cross_entropy(scores, wanted, ignore_index=-1, reduction="sum") / len(labels)


def _met(train: list[Any], min_count: int) -> tuple[list[str], list[str]]:
    """The words of the examples that may be stored, and their labels."""
    census = Census()
    for text in texts_of(train):
        census.add(text)
    words = (word for example in train for words in example.sentences for word in words)
    labels = {label for example in train for label in getattr(example, "labels", ()) if label}
    return list(filter(census.allows, Vocabulary.counted(words, min_count).words)), sorted(labels)


def recurrent(model: Network, width: int, both_ways: bool = True, **changes: int) -> nn.Module:
    """Layers that take (batch, time, width) and the lengths. ``changes`` replace settings."""
    model = model.model_copy(update=changes)
    shape = (model.cell, width, model.hidden, model.layers, model.dropout, model.residual)
    if both_ways:
        return bidirectional(*shape, model.learned_start)
    return OneWay(Stack(*shape, model.learned_start))
