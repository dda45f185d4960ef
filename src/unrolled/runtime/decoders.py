"""From a network's scores to predictions, each with its confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any, ClassVar

import numpy as np

from unrolled.data.tags import WordSpan, in_order, may_follow, tag_set
from unrolled.runtime.answers import Found
from unrolled.runtime.paths import Array, Lattice
from unrolled.runtime.votes import document_votes

_CELLS = 1 << 21  # of one step of Viterbi's algorithm


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def sigmoid(scores: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))


@dataclass
class Decoder:
    """Its fields are JSON, and all that an export needs of it."""

    labels: list[str]
    key: ClassVar[str]  # of its answer
    by_word: ClassVar[bool] = True  # a row of scores is a word's, or else a whole example's

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        """``scores`` are the rows of one example after another."""
        raise NotImplementedError


class OneLabel(Decoder):
    key, by_word = "label", False

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        chosen = zip(scores.argmax(1).tolist(), softmax(scores).max(1).tolist(), strict=True)
        return [(self.labels[index], chance) for index, chance in chosen]


@dataclass
class SomeLabels(Decoder):
    thresholds: Any  # a probability for each label
    key, by_word = "labels", False

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        found: Found = [([], []) for _ in scores]
        rows, columns = np.nonzero((chances := sigmoid(scores)) > np.asarray(self.thresholds))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            found[row][0].append(self.labels[column])
            found[row][1].append(float(chances[row, column]))
        return found


@dataclass
class Spans(Decoder):
    """A word's row scores the spans that start there: by width, and then by label."""

    thresholds: Any
    clashes: bool  # whether spans may cross, or have the same ends
    key = "spans"

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        least = np.asarray(self.thresholds)
        scores = scores.reshape(len(scores), scores.shape[1] // len(least), len(least))
        places = np.nonzero(scores > np.log(least / (1 - least)))
        chances = sigmoid(scores[places])
        edges = np.cumsum([0, *(len(example.words) for example in examples)])
        owners = edges.searchsorted(places[0], "right") - 1
        starts = places[0] - edges[owners]
        rows = np.stack([owners, starts, starts + places[1] + 1, places[2]], 1).tolist()
        found: list[dict[WordSpan, float]] = [{} for _ in examples]
        for (owner, start, end, label), chance in zip(rows, chances.tolist(), strict=True):
            found[owner][WordSpan(start, end, self.labels[label])] = chance
        kept = (in_order(own if self.clashes else without_clashes(own)) for own in found)
        return [
            (spans, [own[span] for span in spans]) for spans, own in zip(kept, found, strict=True)
        ]


def without_clashes(chances: dict[WordSpan, float]) -> list[WordSpan]:
    """The likeliest first. Each is inside, outside or beside the others (Yu et al. 2020)."""
    kept: dict[tuple[int, int], WordSpan] = {}
    farthest, earliest = (
        dict[int, int](),
        dict[int, int](),
    )  # of the spans that start, and end, there
    for span in sorted(chances, key=chances.__getitem__, reverse=True):
        start, end, _ = span
        inside = range(start + 1, end)
        if not any(farthest.get(at, 0) > end or earliest.get(at, end) < start for at in inside):
            kept.setdefault((start, end), span)
            farthest[start] = max(end, farthest.get(start, 0))
            earliest[end] = min(start, earliest.get(end, start))
    return list(kept.values())


class WordLabels(Decoder):
    key = "words"

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        labels = map(self.labels.__getitem__, scores.argmax(1).tolist())
        chances, lengths = iter(softmax(scores).max(1).tolist()), [len(e.words) for e in examples]
        return [(list(islice(labels, n)), list(islice(chances, n))) for n in lengths]


@dataclass
class Tags(Decoder):
    """A span's confidence is the probability of all the tag sequences that hold exactly it."""

    scheme: str
    votes: float  # the weight of a document's
    transitions: Any  # a CRF's, or zeros. Those that the scheme rules out are ignored.
    key = "spans"

    def __post_init__(self) -> None:
        self.tags = tag_set(self.labels, self.scheme)
        allowed = allowed_moves(self.tags, self.scheme)
        self._moves = np.where(allowed, self.transitions, -np.inf).astype(np.float32)
        self._is_plain = not self._moves[allowed].any()
        self._inner = np.array([tag[0] in "IE" for tag in self.tags])

    def __call__(self, examples: Sequence[Any], scores: Array) -> Found:
        lengths = [len(example.words) for example in examples]
        return self.read(self.voted(examples, scores), lengths, True)

    def voted(self, examples: Sequence[Any], scores: Array) -> Array:
        if not (self.votes and len(scores)):
            return scores
        return scores + self.votes * document_votes(examples, softmax(scores), self.tags)

    def read(self, scores: Array, lengths: list[int], confident: bool) -> Found:
        """Each sentence's spans, and their confidences if they are asked for."""
        found: Found = [([], []) for _ in lengths]
        filled, edges = np.flatnonzero(lengths), np.append(0, np.cumsum(lengths))
        most = max(1, _CELLS // self._moves.size)
        for first, last in pairwise([*range(0, len(filled), most), len(filled)]):
            part = filled[first:last]
            bounds = np.append(edges[part], edges[part[-1] + 1]) - edges[part[0]]
            rows = scores[edges[part[0]] :][: bounds[-1]]
            self._fill([found[index] for index in part.tolist()], rows, bounds, confident)
        return found

    def _is_best(self, path: Array, bounds: Array) -> bool:
        """Without a CRF, each word's own best tag is the best path, if the scheme allows that."""
        if not self._is_plain:
            return False
        before = np.append(-1, path[:-1])
        before[bounds[:-1]] = -1
        return not (self._moves[before, path].any() or self._moves[path[bounds[1:] - 1], -1].any())

    def _fill(self, found: Found, scores: Array, bounds: Array, confident: bool) -> None:
        lattice = cache(lambda: Lattice(scores, np.diff(bounds), self._moves))
        if not self._is_best(path := scores.argmax(1), bounds):
            path = lattice().best()
        opens = np.append(~self._inner[path], True)
        opens[bounds] = True
        cuts = np.flatnonzero(opens)
        marked = np.flatnonzero(path[cuts[:-1]])
        starts, ends = cuts[marked], cuts[marked + 1]
        owners = bounds.searchsorted(starts, "right") - 1
        spans = np.stack([owners, starts - bounds[owners], ends - bounds[owners], path[starts]], 1)
        for owner, start, end, tag in spans.tolist():
            found[owner][0].append(WordSpan(start, end, self.tags[tag][2:]))
        if confident and len(spans):
            chances = lattice().chances(path, starts, ends, self._inner)
            for owner, chance in zip(owners.tolist(), chances.tolist(), strict=True):
                found[owner][1].append(chance)


def allowed_moves(tags: list[str], scheme: str) -> Array:
    """Whether a row's tag may come just before a column's. The last index is the edge."""
    return _allowed((*tags, "O"), scheme)


@lru_cache(8)
def _allowed(tags: tuple[str, ...], scheme: str) -> Array:
    return np.array([[may_follow(a, b, scheme) for b in tags] for a in tags])


DECODERS: dict[str, type[Decoder]] = {
    "tagging": Tags,
    "labelling": WordLabels,
    "classification": OneLabel,
    "spans": Spans,
    "multilabel": SomeLabels,
}
