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
from unrolled.settings.models import LabellerModel
from unrolled.tasks.tagging.spec import TaggerModel
from unrolled.tasks.word_network import Transduced, Transducer, WordNetwork


class TagChain(CRF):
    """Spans as a chain of tags: which tags there are, their loss, and their decoder."""

    def __init__(self, labels: list[str], settings: TaggerModel) -> None:
        tags = tag_set(labels, settings.scheme)
        allowed = torch.tensor(allowed_moves(tags, settings.scheme))
        super().__init__(allowed, learn=settings.output == "crf")
        self.labels, self.tags, self.settings = labels, tags, settings

    def transducer(self, settings: LabellerModel, width: int) -> Transducer:
        """One that scores these tags."""
        layers = Transducer(settings, width, len(self.tags))
        nn.init.constant_(layers.output.bias[:1], 2 + math.log(len(self.tags)))  # most words are O
        return layers

    def losses(self, scores: Tensor, batch: Sequence[Sentence]) -> Tensor:
        """From (batch, time, tags)."""
        tags, lengths = padded([self._tag_ids(sentence) for sentence in batch], scores.device)
        if self.settings.output == "crf":
            # A path gets a head start for each word of a span that it misses, which the true path
            # then has to make up: the softmax-margin of Gimpel and Smith (2010).
            margin = (tags != 0) * -math.log(self.settings.outside_weight)
            scores = scores + F.pad(margin[..., None], (0, len(self.tags) - 1))
            return self(scores, tags, lengths)
        losses = F.cross_entropy(scores.mT, tags, reduction="none")
        losses = losses * torch.where(tags == 0, self.settings.outside_weight, 1.0)
        return losses * real_steps(lengths, tags.shape[1])

    def decoder(self) -> Tags:
        settings, transitions = self.settings, self.weight.detach().cpu().numpy()
        return Tags(self.labels, settings.scheme, settings.document_votes, transitions)

    def _tag_ids(self, sentence: Sentence) -> list[int]:
        spans = [span for span in sentence.spans if span.label in self.labels]  # dev may have more
        tags = to_tags(flattened(spans), len(sentence.words), self.settings.scheme)
        return [self.tags.index(tag) for tag in tags]


class TaggerNetwork(WordNetwork[Sentence, list[WordSpan]]):
    """It also serves `kind: spans` with `flat`, whose settings say nothing about tags."""

    settings: LabellerModel
    transducer: Transducer

    def build(self) -> None:
        model = self.settings
        chain = TagChain(self.labels, model if isinstance(model, TaggerModel) else TaggerModel())
        self.transducer = chain.transducer(model, self.width)
        self.crf, self.tags = chain, chain.tags

    def forward(self, batch: list[Sentence]) -> Transduced:
        return self.transducer(*self.inputs([sentence.words for sentence in batch]))

    def losses(self, scores: Tensor, batch: list[Sentence]) -> Tensor:
        return self.crf.losses(scores, batch)

    def decoder(self) -> Tags:
        return self.crf.decoder()

    def probabilities(self, examples: Sequence[Sentence]) -> list[Tensor]:
        """Over whole tag sequences, and with the documents' votes."""

        def marginals(rows: list[Tensor]) -> list[Tensor]:
            sizes = torch.tensor([max(1, len(row)) for row in rows], device=self.device)
            scores = F.pad(pad_sequence(rows, batch_first=True), (0, 0, 0, 1)).to(self.device)
            padded_rows = self.crf.marginals(scores, sizes).cpu()
            return [each[: len(row)] for each, row in zip(padded_rows, rows, strict=True)]

        lengths = [len(sentence.words) for sentence in examples]
        scores = torch.from_numpy(self.decoder().voted(examples, self.scores(examples)))
        return map_batches(marginals, scores.split(lengths), lengths, self.prediction_tokens)
