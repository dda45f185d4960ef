"""Text classification by a recurrent acceptor."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from unrolled.data.examples import Classified
from unrolled.data.readers.class_list import spelt_out
from unrolled.data.tokenizer import unit_of, words
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.interface import Embedder
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.nn.attention import span_max, span_mean
from unrolled.nn.layers import Dropout
from unrolled.nn.padding import whole
from unrolled.runtime.decoders import BestLabel
from unrolled.settings.tasks import Task
from unrolled.tasks.classification import self_training
from unrolled.tasks.classification.spec import Classification, ClassifierModel, PoolingModel
from unrolled.tasks.model import Unchecked
from unrolled.tasks.scope import unit_length
from unrolled.tasks.word_network import Rows, WordNetwork, recurrent


class Acceptor(nn.Module):
    """Recurrent layers whose outputs are pooled into one vector, which scores the labels."""

    def __init__(self, settings: PoolingModel, width: int, labels: int) -> None:
        super().__init__()
        self.settings, self.dropout = settings, Dropout(settings.dropout)
        self.stack = recurrent(settings, width, settings.bidirectional) if settings.layers else None
        width = settings.hidden * (1 + settings.bidirectional) if settings.layers else width
        attends = settings.pooling == "attention"
        self.attention = nn.Linear(width, 1, bias=False) if attends else None
        self.output = nn.Linear(width, labels)

    def forward(
        self, x: Tensor, lengths: Tensor, phrases: Sequence[tuple[int, int, int]] = ()
    ) -> Rows:
        """From (texts, time, width): a row for each text, and then for each (text, start, end)."""
        outputs = (self.stack(x, lengths) if self.stack else x).flatten(0, 1).float()
        steps = x.shape[1]
        spans = [[text * steps + start, text * steps + end] for text, start, end in phrases]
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
        return Rows(self.output(self.dropout(pooled)).float(), pooled)


class ClassifierNetwork(WordNetwork[Classified, str]):
    """A labelled phrase pools its own part of its text's outputs, so it costs no second pass.

    A sentence encoder has no such parts, so beside one each phrase is read as a text.
    """

    settings: ClassifierModel

    def __init__(
        self, settings: Task, embedding: Embedder, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        whole_texts = embedding.read_whole_texts()
        super().__init__(settings, embedding, vocabulary, labels)
        self.phrases_alone = whole_texts and bool(self.settings.phrase_weight)

    def build(self) -> None:
        self.acceptor = Acceptor(self.settings, self.width, len(self.labels))

    def sentences(self, example: Classified) -> list[list[str]]:
        return [example.words, *(_phrases(example) if self.phrases_alone else ())]

    def length(self, example: Classified) -> int:
        return len(example.words)

    def rows(self, batch: list[Classified], phrases: bool = False) -> Rows:
        """The texts' rows, and below them the phrases' if asked."""
        texts, spans = [text.words for text in batch], []
        if phrases and self.phrases_alone:
            texts += [words for text in batch for words in _phrases(text)]
        elif phrases:
            spans = [(row, a, b) for row, text in enumerate(batch) for a, b, _ in text.phrases]
        return self.acceptor(*self.inputs(texts), spans)

    def loss(self, batch: list[Classified]) -> Tensor:
        weight = self.settings.phrase_weight if self.training else 0
        inner = [phrase.label for text in batch if weight for phrase in text.phrases]
        scores = self.rows(batch, bool(inner)).scores
        loss = self.label_loss(scores[: len(batch)], [text.label for text in batch])
        return loss + weight * self.label_loss(scores[len(batch) :], inner) if inner else loss

    def self_train(
        self,
        labelled: list[Classified],
        unchecked: Unchecked[Classified],
        met: list[Classified],
        cache: LayerCache,
    ) -> None:
        """Its output is fitted anew, if it is linear in a sentence encoder's vector."""
        model, encoder, count = self.settings, self.embedding, len(self.labels)
        if not (isinstance(encoder, TransformerEmbedder) and encoder.sentence and count > 1):
            return
        if any((model.layers, model.word_size, model.characters, model.projection, model.unfreeze)):
            return
        has_many = len(labelled) > self_training.FEW * count
        if not cast(Classification, self.task).self_training or (has_many and not unchecked.silver):
            return
        named, raw = unchecked.classes or self._named(), [] if has_many else unchecked.raw
        self.precompute([*met, *named, *raw], cache)
        encoder.calibrate([one.words for one in (*labelled, *unchecked.silver, *raw) or named])
        encoder.deviation.fill_(encoder.deviation.square().mean().sqrt())  # which keeps the angles
        checked, silver = self._points(labelled), self._points(unchecked.silver)
        names = self_training.as_examples(self._points(named))
        evidence = checked if labelled else silver
        if not (unchecked.classes or self_training.are_telling(names, evidence)):
            names = self._points([])
        if not self_training.is_separable(checked, names, count):
            raw = []
        head = self_training.self_trained(checked, names, silver, self._points(raw).vectors, count)
        with torch.no_grad():
            self.acceptor.output.weight.copy_(torch.from_numpy(head.weight / self.width**0.5))
            self.acceptor.output.bias.copy_(torch.from_numpy(head.bias))

    def _named(self) -> list[Classified]:
        unit = unit_of(self.task.data.language)
        return [Classified(words(spelt_out(x), unit) or ["_"], x) for x in self.labels]

    def _points(self, texts: list[Classified]) -> self_training.Points:
        ids = {label: index for index, label in enumerate(self.labels)}
        vectors = self.vectors(texts) if texts else np.zeros((0, self.width), np.float32)
        classes = np.array([ids.get(one.label, -1) for one in texts], np.intp)
        return self_training.Points(unit_length(vectors), classes)

    def decoder(self) -> BestLabel:
        return BestLabel(self.labels)


def _phrases(text: Classified) -> list[list[str]]:
    return [text.words[phrase.start : phrase.end] for phrase in text.phrases]
