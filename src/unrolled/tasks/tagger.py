"""A span tagger with a CRF (Lample et al. 2016) or a softmax (Irsoy and Cardie 2014)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import map_batches
from unrolled.data.examples import Sentence
from unrolled.data.tags import Span, may_follow, tag_set, to_spans, to_tags
from unrolled.embeddings.words import padded
from unrolled.nn.crf import CRF
from unrolled.nn.recurrent import real_steps
from unrolled.tasks.document_votes import document_votes
from unrolled.tasks.word_network import WordNetwork


class Tagger(WordNetwork[Sentence, Span]):
    def build(self) -> None:
        super().build()
        nn.init.constant_(self.output.bias[:1], 2 + math.log(len(self.tags)))  # most words are O
        edged, scheme = [*self.tags, "O"], self.settings.scheme
        allowed = torch.tensor([[may_follow(a, b, scheme) for b in edged] for a in edged])
        self.crf = CRF(allowed, learn=self.settings.output == "crf")

    def tag_set(self) -> list[str]:
        return tag_set(self.labels, self.settings.scheme)

    def losses(self, scores: Tensor, batch: list[Sentence]) -> Tensor:
        tags, lengths = padded([self._tag_ids(sentence) for sentence in batch], self.device)
        if self.settings.output == "crf":
            return self.crf(scores, tags, lengths)
        losses = F.cross_entropy(scores.mT, tags, reduction="none")
        losses = losses * torch.where(tags == 0, self.settings.outside_weight, 1.0)
        return losses * real_steps(lengths, tags.shape[1])

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[Span]]:
        return [to_spans([self.tags[i] for i in path]) for path in self.crf.decode(scores, lengths)]

    @torch.no_grad()
    def predict(self, examples: Sequence[Sentence], quick: bool = False) -> list[list[Span]]:
        filled = [sentence for sentence in examples if sentence.words]
        if not (self.settings.document_votes and filled):
            return super().predict(examples, quick)
        lengths, tokens = [len(sentence.words) for sentence in filled], self.prediction_tokens
        scores = torch.cat(map_batches(self._scores, filled, lengths, tokens))
        votes = document_votes(filled, scores.softmax(1), self.tags)
        voted = (scores + self.settings.document_votes * votes).split(lengths)
        found = iter(map_batches(self._spans, voted, lengths, tokens))
        return [next(found) if sentence.words else [] for sentence in examples]

    def _scores(self, batch: list[Sentence]) -> list[Tensor]:
        scores = self(batch)[0].cpu()
        return [row[: len(sentence.words)] for row, sentence in zip(scores, batch, strict=True)]

    def _spans(self, scores: list[Tensor]) -> list[list[Span]]:
        lengths = torch.tensor([len(row) for row in scores], device=self.device)
        return self.decode(pad_sequence(scores, batch_first=True).to(self.device), lengths)

    def _tag_ids(self, sentence: Sentence) -> list[int]:
        spans = [span for span in sentence.spans if span.label in self.labels]  # dev may have more
        tags = to_tags(spans, len(sentence.words), self.settings.scheme)
        return [self.tags.index(tag) for tag in tags]
