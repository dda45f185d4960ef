"""The best sequence of tags, and how likely its stretches are, for many sentences at once.

Transitions are (tags + 1, tags + 1), from row to column, and the last index is the sentence's edge.
Words come one sentence after another. Inside, they are in order of time, with the longest
sentence first, so that each step is one slice and nothing is padded.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_FLOOR = -300  # a score so far below a word's best is raised to this, or its exponential would be 0


class Lattice:
    def __init__(self, scores: Array, lengths: Array, transitions: Array) -> None:
        """``scores`` are (words, tags). No sentence is empty."""
        self.transitions, ends = transitions, np.cumsum(lengths)
        rank = np.argsort(np.argsort(-lengths, kind="stable"))
        times = np.arange(len(scores)) - np.repeat(ends - lengths, lengths)
        edges = np.append(0, np.bincount(times).cumsum())
        self.places = edges[times] + np.repeat(rank, lengths)
        self.lasts, self.count = ends - 1, len(lengths)
        # Each later step's words, and those just before them.
        self.steps = [
            (slice(start, end), slice(before, before + end - start))
            for (before, start), (_, end) in pairwise(pairwise(edges.tolist()))
        ]
        self.scores = np.empty(scores.shape[::-1], scores.dtype)
        self.scores.T[self.places] = scores

    def best(self) -> Array:
        """Each word's tag, by Viterbi's algorithm."""
        moves, best = self.transitions[:-1, :-1], self.scores.copy()
        best[:, : self.count] += self.transitions[-1, :-1, None]
        deep = moves[:, :, None]
        for now, before in self.steps:
            best[:, now] += np.maximum.reduce(best[:, None, before] + deep)
        path, lasts = np.empty(len(self.places), np.intp), self.places[self.lasts]
        path[lasts] = (best[:, lasts] + self.transitions[:-1, -1:]).argmax(0)
        for now, before in reversed(self.steps):
            path[before] = (best[:, before] + moves.take(path[now], 1)).argmax(0)
        return path[self.places]

    def chances(self, path: Array, starts: Array, ends: Array, inner: Array) -> Array:
        """For each stretch, the probability that its words have their tags in ``path``, and that
        the next word, if any, has none of the tags that ``inner`` marks.
        """
        weights = np.exp(self.transitions.astype(np.float64))
        moves = weights[:-1, :-1]
        factors = np.exp(np.maximum(self.scores - self.scores.max(0), _FLOOR), dtype=np.float64)
        forward, backward, ahead = factors.copy(), np.empty_like(factors), factors
        forward[:, : self.count] *= weights[-1, :-1, None]
        for now, before in self.steps:
            known = forward[:, before]
            forward[:, now] *= moves.T @ (known / np.add.reduce(known))
        backward[:, self.places[self.lasts]] = weights[:-1, -1:]
        for now, before in reversed(self.steps):
            known = ahead[:, now] * backward[:, now]
            ahead[:, now] = known = known / np.add.reduce(known)
            backward[:, before] = moves @ known
        # Given the sentence, tags form a Markov chain, in which i goes on to j with the
        # probability moves[i, j] * ahead[j, next] / backward[i, this].
        at, lasts = self.places, ends - 1
        following, own = np.roll(at, -1), backward[path, at]
        after = np.roll(path, -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            onward = np.log(moves[path, after] * ahead[after, following] / own)
        along = np.append(0, np.nan_to_num(onward, nan=0, posinf=0, neginf=0).cumsum())
        both = forward[:, at[starts]] * backward[:, at[starts]]
        opening = both[path[starts], np.arange(len(starts))] / both.sum(0)
        closing = (moves[path[lasts]] * ~inner * ahead[:, following[lasts]].T).sum(1) / own[lasts]
        is_last = np.zeros(len(path), bool)
        is_last[self.lasts] = True
        return opening * np.exp(along[lasts] - along[starts]) * np.where(is_last[lasts], 1, closing)
