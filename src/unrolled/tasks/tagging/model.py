"""A span tagger with a CRF (Lample et al. 2016) or a softmax (Irsoy and Cardie 2014)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import map_batches
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan, flattened, tag_set, to_tags
from unrolled.nn.crf import CRF
from unrolled.nn.padding import padded, real_steps
from unrolled.runtime.decoders import Tags, allowed_moves
from unrolled.tasks.transducer import Transducer


class TaggerNetwork(Transducer[Sentence, WordSpan]):
    def build(self) -> None:
        super().build()
        nn.init.constant_(self.output.bias[:1], 2 + math.log(len(self.tags)))  # most words are O
        allowed = torch.tensor(allowed_moves(self.tags, self.settings.scheme))
        self.crf = CRF(allowed, learn=self.settings.output == "crf")

    def tag_set(self) -> list[str]:
        return tag_set(self.labels, self.settings.scheme)

    def losses(self, scores: Tensor, batch: list[Sentence]) -> Tensor:
        tags, lengths = padded([self._tag_ids(sentence) for sentence in batch], self.device)
        if self.settings.output == "crf":
            # A path gets a head start for each word of a span that it misses, which the true path
            # then has to make up: the softmax-margin of Gimpel and Smith (2010).
            margin = (tags != 0) * -math.log(self.settings.outside_weight)
            scores = scores + F.pad(margin[..., None], (0, len(self.tags) - 1))
            return self.crf(scores, tags, lengths)
        losses = F.cross_entropy(scores.mT, tags, reduction="none")
        losses = losses * torch.where(tags == 0, self.settings.outside_weight, 1.0)
        return losses * real_steps(lengths, tags.shape[1])

    def decoder(self) -> Tags:
        model, transitions = self.settings, self.crf.weight.detach().cpu().numpy()
        return Tags(self.labels, model.scheme, model.document_votes, transitions)

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[WordSpan]]:
        rows = scores.detach()[real_steps(lengths, scores.shape[1])].cpu().numpy()
        return [spans for spans, _ in self.decoder().read(rows, lengths.tolist(), False)]

    def predict(self, examples: Sequence[Sentence], quick: bool = False) -> list[list[WordSpan]]:
        decoder, lengths = self.decoder(), [len(sentence.words) for sentence in examples]
        scores = decoder.voted(examples, self.scores(examples))
        return [spans for spans, _ in decoder.read(scores, lengths, False)]

    def chances(self, examples: Sequence[Sentence]) -> list[Tensor]:
        """Over whole tag sequences, and with the documents' votes."""

        def marginals(rows: list[Tensor]) -> list[Tensor]:
            sizes = torch.tensor([max(1, len(row)) for row in rows], device=self.device)
            scores = F.pad(pad_sequence(rows, batch_first=True), (0, 0, 0, 1)).to(self.device)
            found = self.crf.marginals(scores, sizes).cpu()
            return [own[: len(row)] for own, row in zip(found, rows, strict=True)]

        lengths = [len(sentence.words) for sentence in examples]
        scores = torch.from_numpy(self.decoder().voted(examples, self.scores(examples)))
        return map_batches(marginals, scores.split(lengths), lengths, self.prediction_tokens)

    def _tag_ids(self, sentence: Sentence) -> list[int]:
        spans = [span for span in sentence.spans if span.label in self.labels]  # dev may have more
        tags = to_tags(flattened(spans), len(sentence.words), self.settings.scheme)
        return [self.tags.index(tag) for tag in tags]
