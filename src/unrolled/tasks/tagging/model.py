"""A span tagger with a CRF (Lample et al. 2016) or a softmax (Irsoy and Cardie 2014)."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import map_batches
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan, may_follow, tag_set, to_spans, to_tags
from unrolled.embeddings.words import padded
from unrolled.nn.crf import CRF
from unrolled.nn.recurrent import real_steps
from unrolled.tasks.tagging.document_votes import document_votes
from unrolled.tasks.transducer import Transducer


class TaggerNetwork(Transducer[Sentence, WordSpan]):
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

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[WordSpan]]:
        return [to_spans([self.tags[i] for i in path]) for path in self.crf.decode(scores, lengths)]

    def predict(self, examples: Sequence[Sentence], quick: bool = False) -> list[list[WordSpan]]:
        if not self.settings.document_votes:
            return super().predict(examples, quick)
        return self._each(examples, self.decode, [])

    def predict_with_confidence(self, examples: Sequence[Sentence]) -> list[tuple[Any, Any]]:
        """A span's confidence is the probability of all the tag sequences that hold exactly it."""
        return self._each(examples, self._with_confidence, ([], []))

    def chances(self, examples: Sequence[Sentence]) -> list[Tensor]:
        """Over whole tag sequences, and with the documents' votes."""

        def marginals(scores: Tensor, lengths: Tensor) -> list[Tensor]:
            rows = zip(self.crf.marginals(scores, lengths).cpu(), lengths.tolist(), strict=True)
            return [row[:length] for row, length in rows]

        return self._each(examples, marginals, None)

    def _with_confidence(self, scores: Tensor, lengths: Tensor) -> list[tuple[Any, Any]]:
        paths = self.crf.decode(scores, lengths)
        inner = torch.tensor([tag[0] == "I" for tag in self.tags], device=self.device)
        tables = self.crf.stretches(scores, padded(paths, self.device)[0], lengths, inner)
        found = []
        for path, opening, closing in zip(paths, *(t.tolist() for t in tables), strict=True):
            spans = to_spans([self.tags[index] for index in path])
            found.append((spans, [math.exp(opening[a] + closing[b - 1]) for a, b, _ in spans]))
        return found

    @torch.no_grad()
    def _each(
        self, examples: Sequence[Sentence], read: Callable[[Tensor, Tensor], list[Any]], empty: Any
    ) -> list[Any]:
        """What ``read`` makes of each sentence's tag scores, once its document has voted."""
        filled = [sentence for sentence in examples if sentence.words]
        lengths, tokens = [len(sentence.words) for sentence in filled], self.prediction_tokens
        scores = self.each_rows(filled, 0)
        if self.settings.document_votes and filled:
            flat = torch.cat(scores)
            votes = document_votes(filled, flat.softmax(1), self.tags)
            scores = list((flat + self.settings.document_votes * votes).split(lengths))

        def of_batch(rows: list[Tensor]) -> list[Any]:
            sizes = torch.tensor([len(row) for row in rows], device=self.device)
            return read(pad_sequence(rows, batch_first=True).to(self.device), sizes)

        found = iter(map_batches(of_batch, scores, lengths, tokens))
        return [next(found) if sentence.words else empty for sentence in examples]

    def _tag_ids(self, sentence: Sentence) -> list[int]:
        spans = [span for span in sentence.spans if span.label in self.labels]  # dev may have more
        tags = to_tags(spans, len(sentence.words), self.settings.scheme)
        return [self.tags.index(tag) for tag in tags]
