"""A span tagger with a CRF (Lample et al. 2016) or a softmax (Irsoy and Cardie 2014)."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan, flattened, tag_set, to_tags
from unrolled.nn.crf import CRF
from unrolled.nn.padding import padded, real_steps
from unrolled.runtime.decoders import Tags, allowed_moves
from unrolled.scoring.tuning import SHIFTS, best_shift
from unrolled.settings.models import LabellerModel
from unrolled.tasks.calibration import OUTSIDE, Thresholds
from unrolled.tasks.kind import metric_of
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
        for head in layers.each_head():  # most words are O
            nn.init.constant_(head.output.bias[:1], 2 + math.log(len(self.tags)))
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
    _lowered = 0.0  # how far the score of O has been, since training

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

    def tune_by(self, teacher: WordNetwork, unseen: list[Sentence]) -> None:
        """The least change with which it finds as many spans as its teacher, but for chance.

        Among few spans, a couple of names that it does not know would otherwise move it far.
        """
        if not self.threshold_by_label():
            return
        wanted, found = sum(map(len, teacher.predict(unseen))), self._shifted(unseen)

        def miss(shift: float) -> tuple[float, float]:
            return max(abs(sum(map(len, found(shift))) - wanted), wanted**0.5 / 2), abs(shift)

        allowed = SHIFTS[np.abs(SHIFTS) <= wanted**0.5 / 5].tolist()
        self.set_thresholds({OUTSIDE: self._lowered + min(allowed, key=miss)})
        self._lowered = 0  # its folds fit what is left

    def fit_thresholds(self, held_out: list[Sentence]) -> None:
        metric = metric_of(self.task.kind, held_out, self.task.metric)
        found, spans = self._shifted(held_out), sum(len(one.spans) for one in held_out)
        shift = best_shift(lambda shift: metric.score(found(shift)), spans)
        self.set_thresholds({OUTSIDE: self._lowered + shift})

    def threshold_by_label(self) -> Thresholds:
        return {OUTSIDE: self._lowered} if getattr(self.task, "balance", True) else {}

    @torch.no_grad()
    def set_thresholds(self, thresholds: Thresholds) -> None:
        """It goes into the output's bias, so a student and an export have it with no more ado."""
        for head in self.transducer.each_head():
            head.output.bias[0] -= thresholds[OUTSIDE] - self._lowered
        self._lowered = thresholds[OUTSIDE]

    def _shifted(self, examples: list[Sentence]) -> Callable[[float], list[list[WordSpan]]]:
        scores = self.scores(examples)
        decoder, outside = self.decoder(), np.eye(len(self.tags), dtype=np.float32)[0]
        return lambda shift: decoder.best(examples, scores - shift * outside)
