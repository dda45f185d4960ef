"""A deep bidirectional span tagger with a character encoder and a CRF (Lample et al. 2016)."""

import math
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Sentence, TaskData
from unrolled.data.tags import Span, may_follow, tag_set, to_spans, to_tags
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.interface import Embedding
from unrolled.embeddings.words import Words, padded
from unrolled.nn.characters import CharacterCNN, spell
from unrolled.nn.crf import CRF
from unrolled.nn.dropout import Dropout
from unrolled.nn.recurrent import bidirectional, real_steps
from unrolled.nn.shapes import pad_rows
from unrolled.nn.table import Table
from unrolled.settings.tasks import Tagging
from unrolled.storage import read_json, write_json
from unrolled.tasks.model import TaskModel


class Tagger(TaskModel[Sentence, list[Span]]):
    def __init__(
        self, settings: Tagging, embedding: Embedding, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        super().__init__(settings, embedding)
        self.settings = model = settings.model
        self.vocabulary, self.labels = vocabulary, labels
        self.tags = tag_set(labels, model.scheme)
        self.table = Table(len(vocabulary), model.word_size, spread=0.1, sparse=True)
        width = model.word_size + embedding.width
        if spelling := model.characters:
            self.characters = CharacterCNN(**spelling.model_dump(exclude={"max_bytes"}))
            width += self.characters.width
        shape = (model.cell, width, model.hidden, model.layers, model.dropout)
        self.stack = bidirectional(*shape, model.residual, model.learned_start)
        self.dropout = Dropout(model.dropout)
        self.output = nn.Linear(2 * model.hidden, len(self.tags))
        nn.init.constant_(self.output.bias[:1], 2 + math.log(len(self.tags)))  # most words are O
        edged = [*self.tags, "O"]
        allowed = torch.tensor([[may_follow(a, b, model.scheme) for b in edged] for a in edged])
        self.crf = CRF(allowed, learn=model.output == "crf")

    @classmethod
    def create(cls, settings: Tagging, embedding: Embedding, data: TaskData) -> Self:
        train = data.examples("train")
        vocabulary = Vocabulary.counted(
            (w for s in train for w in s.words), settings.model.min_count
        )
        labels = sorted({span.label for sentence in train for span in sentence.spans})
        return cls(settings, embedding, vocabulary, labels)

    @classmethod
    def read_parts(cls, settings: Tagging, embedding: Embedding, folder: Path) -> Self:
        labels = read_json(folder / "labels.json")["labels"]
        return cls(settings, embedding, Vocabulary.load(folder), labels)

    def write_parts(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        write_json(folder / "labels.json", {"labels": self.labels})

    def words(self, example: Sentence) -> list[str]:
        return example.words

    def forward(self, words: Words) -> Tensor:
        """A score for each tag: (batch, time, tags)."""
        ids = torch.tensor(self.vocabulary.ids(words.distinct), device=words.device)[words.index]
        if self.training:
            dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
            ids = ids.masked_fill(dropped, UNKNOWN)
        inputs = [self.table(ids), self.embedding(words)]
        if self.settings.characters:
            spellings = pad_rows(spell(words.distinct, self.settings.characters.max_bytes))
            spelt = self.characters(spellings.to(words.device))
            inputs.append(words.spread(F.layer_norm(spelt, spelt.shape[1:])))
        states = self.stack(torch.cat(inputs, -1), words.lengths)
        return self.output(self.dropout(states)).float()

    def loss(self, batch: list[Sentence]) -> Tensor:
        words = Words([sentence.words for sentence in batch], self.device)
        emissions = self(words)
        tags, lengths = padded([self._tag_ids(sentence) for sentence in batch], self.device)
        if self.settings.output == "crf":
            losses = self.crf(emissions, tags, lengths)
        else:
            losses = F.cross_entropy(emissions.mT, tags, reduction="none")
            losses = losses * torch.where(tags == 0, self.settings.outside_weight, 1.0)
            losses = losses * real_steps(lengths, tags.shape[1])
        return losses.sum() / lengths.sum()

    def predict_batch(self, batch: list[Sentence], quick: bool) -> list[list[Span]]:
        sentences = [sentence.words for sentence in batch if sentence.words]
        if not sentences:
            return [[] for _ in batch]
        words = Words(sentences, self.device)
        paths = iter(self.crf.decode(self(words), words.lengths))
        return [to_spans([self.tags[i] for i in next(paths)]) if s.words else [] for s in batch]

    def _tag_ids(self, sentence: Sentence) -> list[int]:
        spans = [span for span in sentence.spans if span.label in self.labels]  # dev may have more
        tags = to_tags(spans, len(sentence.words), self.settings.scheme)
        return [self.tags.index(tag) for tag in tags]
