"""A student that hands its most doubtful sentences or texts to its teacher."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from unrolled.data.examples import Worded
from unrolled.data.tokenizer import Quoted, quote_of
from unrolled.runtime.decoders import AnyDecoder, Floats, Ints, softmax
from unrolled.runtime.predictor import ScopeScorer, Scorer

USUAL_SHARE = 0.2
_SHARES = np.linspace(0, 1, 101)
_WEIGHT = 0.6  # of the teacher's answer. It rises with the share, until that answer stands alone.
_EDGE = 1e-7


class Model(NamedTuple):
    scorer: Scorer
    decoder: AnyDecoder


def doubts(decoder: AnyDecoder, examples: Sequence[Worded], scores: Floats) -> Floats:
    """(examples,): the sum over its rows, over the root of their number."""
    counts = _row_counts(decoder, examples)
    each = decoder.doubts(decoder.probabilities(examples, scores))
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.asarray(np.bincount(owners, each, len(counts)) / np.sqrt(counts.clip(1)))


def doubt_by_share(student: Model, examples: Sequence[Worded]) -> list[float]:
    """For each hundredth, the doubt that the examples with that share of the words are above."""
    found = doubts(student.decoder, examples, student.scorer.scores(examples))
    order = np.argsort(-found, kind="stable")
    words = np.array([len(example.words) for example in examples])[order]
    middles = (words.cumsum() - words / 2) / max(1, words.sum())
    return [float(f"{doubt:.4g}") for doubt in np.interp(_SHARES, middles, found[order])]


@dataclass
class Asking:
    """A scorer for the student's decoder. An example is asked about by its own doubt alone.

    The teacher reads the doubtful sentences of a document together, as if they were all of it.
    """

    student: Model
    teacher: Model
    doubt_by_share: list[float]
    share: float

    def scores(self, examples: Sequence[Worded]) -> Floats:
        return self._helped(examples, self.student.scorer.scores(examples))

    def scores_and_likeness(self, examples: Sequence[Worded]) -> tuple[Floats, Floats]:
        """The student alone says what is in scope."""
        scores, likeness = cast(ScopeScorer, self.student.scorer).scores_and_likeness(examples)
        return self._helped(examples, scores), likeness

    def _helped(self, examples: Sequence[Worded], scores: Floats) -> Floats:
        decoder = self.student.decoder
        least = np.interp(self.share, _SHARES, self.doubt_by_share) if self.share < 1 else -np.inf
        is_asked = doubts(decoder, examples, scores) > least
        if not (asked := list(map(_alone, compress(examples, is_asked)))):
            return scores
        rows = np.repeat(is_asked, _row_counts(decoder, examples))
        weight, own = _WEIGHT + (1 - _WEIGHT) * self.share, scores[rows]
        theirs, source = self.teacher.scorer.scores(asked), self.teacher.decoder
        if decoder.yes_or_no:  # each has thresholds of its own
            theirs = theirs + _log_odds(decoder, theirs) - _log_odds(source, theirs)
            scores[rows] = (1 - weight) * own + weight * theirs
        else:
            theirs = decoder.converted(source.probabilities(asked, theirs), source)
            scores[rows] = np.log((1 - weight) * softmax(own) + weight * theirs + _EDGE)
        return scores


def _row_counts(decoder: AnyDecoder, examples: Sequence[Worded]) -> Ints:
    return np.array([len(one.words) if decoder.by_word else 1 for one in examples], np.intp)


def _alone(example: Worded) -> Worded:
    """Without the passage that it may have been placed in."""
    own = copy(example)
    own.words = Quoted(example.words, quote_of(example.words))
    return own


def _log_odds(decoder: AnyDecoder, scores: Floats) -> Floats:
    """Of the threshold of each column of the scores."""
    thresholds = np.resize(vars(decoder)["thresholds"], scores.shape[1])
    return np.asarray(np.log(thresholds / (1 - thresholds)))
