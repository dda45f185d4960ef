"""Text classification by a recurrent acceptor."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from unrolled.data.examples import Classified
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.interface import Embedder
from unrolled.nn.pooling import span_max, span_mean, whole
from unrolled.saved.folders import is_tfidf
from unrolled.tasks.choosing import Choosing
from unrolled.tasks.classification.tfidf_model import TfidfNetwork
from unrolled.tasks.teachable import Teachable
from unrolled.tasks.word_network import recurrent


class ClassifierNetwork(Teachable[Classified, str], Choosing[Classified]):
    """A labelled phrase pools its own part of its text's outputs, so it costs no second pass.

    A sentence encoder has no such parts, so beside one each phrase is read as a text.
    """

    def __init__(
        self, settings: Any, embedding: Embedder, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        whole_texts = embedding.read_whole_texts()
        super().__init__(settings, embedding, vocabulary, labels)
        self.phrases_alone = whole_texts and bool(getattr(self.settings, "phrase_weight", 0))

    def build(self) -> None:
        model = self.settings
        width = model.hidden * (1 + model.bidirectional) if model.layers else self.width
        self.stack = recurrent(model, self.width, model.bidirectional) if model.layers else None
        self.attention = nn.Linear(width, 1, bias=False) if model.pooling == "attention" else None
        self.output = nn.Linear(width, len(self.labels))

    def forward(self, batch: list[Classified], phrases: bool = False) -> Tensor:
        """A score for each label: (texts, labels), and below them the phrases if asked."""
        return self.rows(batch, phrases)[0]

    def sentences(self, example: Classified) -> list[list[str]]:
        return [example.words, *(_phrases(example) if self.phrases_alone else ())]

    def row_count(self, example: Classified) -> int:
        return 1

    def rows(self, batch: list[Classified], phrases: bool = False) -> tuple[Tensor, Tensor]:
        texts = [text.words for text in batch]
        if phrases and self.phrases_alone:
            texts, phrases = texts + [words for text in batch for words in _phrases(text)], False
        x, lengths = self.inputs(texts)
        outputs = (self.stack(x, lengths) if self.stack else x).flatten(0, 1).float()
        steps = x.shape[1]
        spans = [
            [row * steps + phrase.start, row * steps + phrase.end]
            for row, text in enumerate(batch if phrases else [])
            for phrase in text.phrases
        ]
        inner = lengths.new_tensor(spans).view(-1, 2).T
        starts, ends = torch.cat([torch.stack(whole(lengths, steps)), inner], 1)
        if self.attention:
            pooled = span_mean(outputs, starts, ends, self.attention(outputs))
        elif self.settings.pooling == "mean":
            pooled = span_mean(outputs, starts, ends)
        elif self.settings.pooling == "max":
            pooled = span_max(outputs, starts, ends)
        else:
            hidden = self.settings.hidden
            pooled = torch.cat([outputs[ends - 1, :hidden], outputs[starts, hidden:]], 1)
        return self.output(self.dropout(pooled)).float(), pooled

    def loss(self, batch: list[Classified]) -> Tensor:
        weight = self.settings.phrase_weight * self.training
        inner = [phrase.label for text in batch if weight for phrase in text.phrases]
        scores = self(batch, bool(inner))
        loss = self.label_loss(scores[: len(batch)], [text.label for text in batch])
        return loss + weight * self.label_loss(scores[len(batch) :], inner) if inner else loss

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Any:
        if is_tfidf(folder):
            return TfidfNetwork.load(folder)
        return super().load(folder, embedding_folder)


def _phrases(text: Classified) -> list[list[str]]:
    return [text.words[phrase.start : phrase.end] for phrase in text.phrases]
