"""From scores to predictions, each with its confidences. Training and exports share these.

Scores are (rows, tags). A *row* is what gets a label: each word of an example, or the whole of it.
The rows of one example follow those of the one before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, groupby, islice, pairwise
from operator import attrgetter
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unrolled.data.examples import Worded
from unrolled.data.tags import WordSpan, in_order, may_follow, tag_set

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]
E = TypeVar("E")  # an example
P = TypeVar("P")  # what is predicted for one

_CELLS = 1 << 18  # of one step through a lattice. For a larger one, BLAS would wake more cores.
_FLOOR = -300  # a score so far below a word's best is raised to this, or its exponential would be 0


class Decoded(NamedTuple, Generic[P]):
    prediction: P
    confidences: list[float]  # one for each of its labels or spans; none if it was searched for


def softmax(scores: Floats) -> Floats:
    turned = np.ascontiguousarray(scores.T)  # NumPy is slow along a short last axis
    powers = np.exp(turned - turned.max(0))
    return (powers / powers.sum(0)).T


def sigmoid(scores: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))


@dataclass
class Decoder(Generic[E, P]):
    """Its fields are all that an export needs of it."""

    labels: list[str]
    key: ClassVar[str] = ""  # of its answer in JSON
    by_word: ClassVar[bool] = False  # a row is a word
    yes_or_no: ClassVar[bool] = False  # to each tag by itself. Otherwise a row has just one.

    def __call__(self, examples: Sequence[E], scores: Floats) -> list[Decoded[P]]:
        raise NotImplementedError

    def best(self, examples: Sequence[E], scores: Floats, quick: bool = False) -> list[P]:
        """Without confidences. ``quick`` allows a shortcut, for the scores during training."""
        return [decoded.prediction for decoded in self(examples, scores)]

    def probabilities(self, examples: Sequence[E], scores: Floats) -> Floats:
        """(rows, tags), as a teacher gives them to its student."""
        return sigmoid(scores) if self.yes_or_no else softmax(scores)

    def doubts(self, probabilities: Floats) -> Floats:
        """(rows,): minus the log-probability of the best answer, or how near a text's second is."""
        if self.yes_or_no:
            return np.asarray(-np.log(np.maximum(probabilities, 1 - probabilities)).sum(1))
        if self.by_word:
            return np.asarray(-np.log(probabilities.max(1)))
        ranked = np.sort(np.pad(probabilities, [(0, 0), (1, 0)]))
        return 1 - (ranked[:, -1] - ranked[:, -2])

    def converted(self, probabilities: Floats, source: "Decoder[E, P]") -> Floats:
        """The probabilities of another decoder of the same labels, for this one's tags."""
        return probabilities


AnyDecoder = Decoder[Any, Any]
AnyDecoded = Decoded[Any]


@dataclass
class Search(Decoder[E, P]):
    """For a network that scores its options as it searches, as a translator does."""

    search: Callable[[Sequence[E]], list[P]]

    def __call__(self, examples: Sequence[E], scores: Floats) -> list[Decoded[P]]:
        return [Decoded(prediction, []) for prediction in self.search(examples)]


class BestLabel(Decoder[object, str]):
    key = "label"

    def __call__(self, examples: Sequence[object], scores: Floats) -> list[Decoded[str]]:
        chosen = zip(scores.argmax(1).tolist(), softmax(scores).max(1).tolist(), strict=True)
        return [Decoded(self.labels[index], [probability]) for index, probability in chosen]


@dataclass
class SomeLabels(Decoder[object, list[str]]):
    thresholds: ArrayLike  # (labels,), as probabilities
    key, yes_or_no = "labels", True

    def __call__(self, examples: Sequence[object], scores: Floats) -> list[Decoded[list[str]]]:
        decoded = [Decoded(list[str](), []) for _ in scores]
        probabilities = sigmoid(scores)
        rows, columns = np.nonzero(probabilities > np.asarray(self.thresholds))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            decoded[row].prediction.append(self.labels[column])
            decoded[row].confidences.append(float(probabilities[row, column]))
        return decoded


class WordLabels(Decoder[Worded, list[str]]):
    key, by_word = "words", True

    def __call__(self, examples: Sequence[Worded], scores: Floats) -> list[Decoded[list[str]]]:
        labels = map(self.labels.__getitem__, scores.argmax(1).tolist())
        confidences = iter(softmax(scores).max(1).tolist())
        lengths = _lengths(examples)
        return [Decoded(list(islice(labels, n)), list(islice(confidences, n))) for n in lengths]


def word_by_word(labels: list[str]) -> list[WordSpan]:
    return [WordSpan(index, index + 1, label) for index, label in enumerate(labels)]


def _lengths(examples: Sequence[Worded]) -> list[int]:
    return [len(example.words) for example in examples]


@dataclass
class Spans(Decoder[Worded, list[WordSpan]]):
    """A word's row scores the spans that start there: by width, and then by label."""

    thresholds: ArrayLike  # (labels,), as probabilities
    clashes: bool  # whether spans may cross, or have the same ends
    key, by_word, yes_or_no = "spans", True, True

    def __call__(self, examples: Sequence[Worded], scores: Floats) -> list[Decoded[list[WordSpan]]]:
        least = np.asarray(self.thresholds)
        scores = scores.reshape(len(scores), scores.shape[1] // len(least), len(least))
        words, widths, labels = places = np.nonzero(scores > np.log(least / (1 - least)))
        edges = np.cumsum([0, *_lengths(examples)])
        owners = edges.searchsorted(words, "right") - 1
        starts = words - edges[owners]
        rows = np.stack([owners, starts, starts + widths + 1, labels], 1).tolist()
        passed: list[dict[WordSpan, float]] = [{} for _ in examples]
        for (owner, start, end, label), probability in zip(
            rows, sigmoid(scores[places]).tolist(), strict=True
        ):
            passed[owner][WordSpan(start, end, self.labels[label])] = probability
        decoded = []
        for probabilities in passed:
            spans = in_order(probabilities if self.clashes else without_clashes(probabilities))
            decoded.append(Decoded(spans, [probabilities[span] for span in spans]))
        return decoded


def without_clashes(probabilities: dict[WordSpan, float]) -> list[WordSpan]:
    """The likeliest first. Each is inside, outside or beside the others (Yu et al. 2020)."""
    kept: dict[tuple[int, int], WordSpan] = {}
    farthest: dict[int, int] = {}  # the end of the spans that start there
    earliest: dict[int, int] = {}  # the start of those that end there
    for span in sorted(probabilities, key=probabilities.__getitem__, reverse=True):
        start, end, _ = span
        inside = range(start + 1, end)
        if not any(farthest.get(at, 0) > end or earliest.get(at, end) < start for at in inside):
            kept.setdefault((start, end), span)
            farthest[start] = max(end, farthest.get(start, 0))
            earliest[end] = min(start, earliest.get(end, start))
    return list(kept.values())


@dataclass
class Tags(Decoder[Worded, list[WordSpan]]):
    """A span's confidence is the probability of all the tag sequences that hold exactly it."""

    scheme: str
    votes: float  # the weight of a document's
    transitions: ArrayLike  # a CRF's, or zeros. Those that the scheme rules out are ignored.
    key, by_word = "spans", True

    def __post_init__(self) -> None:
        self.tags = tag_set(self.labels, self.scheme)
        allowed = allowed_moves(self.tags, self.scheme)
        self._moves = np.where(allowed, self.transitions, -np.inf).astype(np.float32)
        self._is_plain = not self._moves[allowed].any()
        self._inner = np.array([tag[0] in "IE" for tag in self.tags])

    def __call__(self, examples: Sequence[Worded], scores: Floats) -> list[Decoded[list[WordSpan]]]:
        return self.read(self.voted(examples, scores), _lengths(examples), confident=True)

    def best(
        self, examples: Sequence[Worded], scores: Floats, quick: bool = False
    ) -> list[list[WordSpan]]:
        scores = scores if quick else self.voted(examples, scores)
        return [spans for spans, _ in self.read(scores, _lengths(examples), confident=False)]

    def probabilities(self, examples: Sequence[Worded], scores: Floats) -> Floats:
        """Over whole tag sequences, and with the documents' votes."""
        if not len(scores):
            return scores
        lengths = np.array(list(filter(None, _lengths(examples))))
        return Lattice(self.voted(examples, scores), lengths, self._moves).marginals()

    def converted(self, probabilities: Floats, source: Decoder[Worded, list[WordSpan]]) -> Floats:
        assert isinstance(source, Tags)
        return in_scheme(probabilities, source.tags, self.tags)

    def voted(self, examples: Sequence[Worded], scores: Floats) -> Floats:
        if not (self.votes and len(scores)):
            return scores
        return scores + self.votes * document_votes(examples, softmax(scores), self.tags)

    def read(
        self, scores: Floats, lengths: list[int], confident: bool
    ) -> list[Decoded[list[WordSpan]]]:
        """Each sentence's spans, and their confidences if they are asked for."""
        decoded: list[Decoded[list[WordSpan]]] = [Decoded([], []) for _ in lengths]
        filled, edges = np.flatnonzero(lengths), np.append(0, np.cumsum(lengths))
        most = max(1, _CELLS // self._moves.size)
        for first, last in pairwise([*range(0, len(filled), most), len(filled)]):
            part = filled[first:last]
            bounds = np.append(edges[part], edges[part[-1] + 1]) - edges[part[0]]
            rows = scores[edges[part[0]] :][: bounds[-1]]
            self._fill([decoded[index] for index in part.tolist()], rows, bounds, confident)
        return decoded

    def _is_best(self, path: Ints, bounds: Ints) -> bool:
        """Without a CRF, each word's own best tag is the best path, if the scheme allows that."""
        if not self._is_plain:
            return False
        before = np.append(-1, path[:-1])
        before[bounds[:-1]] = -1
        return not (self._moves[before, path].any() or self._moves[path[bounds[1:] - 1], -1].any())

    def _fill(
        self, decoded: list[Decoded[list[WordSpan]]], scores: Floats, bounds: Ints, confident: bool
    ) -> None:
        """``bounds`` are (sentences + 1,): the row at which each starts, and then the end."""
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
            decoded[owner].prediction.append(WordSpan(start, end, self.tags[tag][2:]))
        if confident and len(spans):
            probabilities = lattice().probabilities(path, starts, ends, self._inner)
            for owner, probability in zip(owners.tolist(), probabilities.tolist(), strict=True):
                decoded[owner].confidences.append(probability)


def in_scheme(probabilities: Floats, given: list[str], wanted: list[str]) -> Floats:
    """From (words, given tags) to (words, wanted tags). Both have one set of types.

    A span goes on as often as the next word is inside one, whether or not it began here.
    """
    if given == wanted:
        return probabilities
    columns, found = dict(zip(given, probabilities.astype(np.float32).T, strict=True)), []
    for tag in wanted:
        place, label = tag[0], tag[1:]
        if tag == "O":
            found.append(columns[tag])
        elif len(given) > len(wanted):
            found.append(columns[tag] + columns[{"B": "S", "I": "E"}[place] + label])
        else:
            begins, inside = columns["B" + label], columns["I" + label]
            goes_on = (np.append(inside[1:], 0) / (begins + inside).clip(1e-9)).clip(max=1)
            reaches = begins if place in "BS" else inside
            found.append(reaches * (goes_on if place in "BI" else 1 - goes_on))
    return np.stack(found, 1, dtype=np.float32)


def allowed_moves(tags: list[str], scheme: str) -> Mask:
    """(tags + 1, tags + 1): whether a row's tag may come just before a column's, or the edge."""
    return _allowed((*tags, "O"), scheme)


@lru_cache(8)
def _allowed(tags: tuple[str, ...], scheme: str) -> Mask:
    return np.array([[may_follow(a, b, scheme) for b in tags] for a in tags])


def document_votes(sentences: Sequence[Worded], probabilities: Floats, tags: list[str]) -> Floats:
    """For each word, the mean probability of a tag's type where else its document has that word.

    ``probabilities`` and the result are (words, tags). Case is ignored, so running text speaks for
    a headline in capitals. O gets no votes, nor does a sentence with no document.
    """
    documents: dict[str, dict[str, int]] = {}
    firsts: list[int] = []  # where each word's document first has it
    for document, own in groupby(sentences, attrgetter("document")):
        words = list(chain.from_iterable(sentence.words for sentence in own))
        places = range(len(firsts), len(firsts) + len(words))
        seen = documents.setdefault(document, {})
        firsts += map(seen.setdefault, map(str.casefold, words), places) if document else places
    group = np.array(firsts, np.intp)
    others = (np.bincount(group)[group] - 1).clip(1)
    votes = np.zeros(probabilities.shape[::-1], np.float32)  # (tags, words)
    for label in {tag[2:] for tag in tags[1:]}:
        columns = [index for index, tag in enumerate(tags) if index and tag[2:] == label]
        own = probabilities.T[columns].sum(0)
        votes[columns] = (np.bincount(group, own)[group] - own) / others
    return votes.T


class Lattice:
    """The best sequence of tags, and how likely its stretches are, for many sentences at once.

    Transitions are (tags + 1, tags + 1), from row to column, and the last index is the sentence's
    edge. Words come one sentence after another. Inside, they are in order of time, with the longest
    sentence first, so that each step is one slice and nothing is padded.
    """

    def __init__(self, scores: Floats, lengths: Ints, transitions: Floats) -> None:
        """``scores`` are (words, tags). No sentence is empty."""
        self.transitions, ends = transitions, np.cumsum(lengths)
        rank = np.argsort(np.argsort(-lengths, kind="stable"))
        times = np.arange(len(scores)) - np.repeat(ends - lengths, lengths)
        edges = np.append(0, np.bincount(times).cumsum())
        self.places = edges[times] + np.repeat(rank, lengths)  # (words,), each in time order
        self.lasts, self.count = ends - 1, len(lengths)
        # Each later step's words, and those just before them.
        self.steps = [
            (slice(start, end), slice(before, before + end - start))
            for (before, start), (_, end) in pairwise(pairwise(edges.tolist()))
        ]
        self.scores = np.empty(scores.shape[::-1], scores.dtype)  # (tags, words)
        self.scores.T[self.places] = scores

    def best(self) -> Ints:
        """Each word's tag, (words,), by Viterbi's algorithm."""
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

    def marginals(self) -> Floats:
        """(words, tags): the probability of each tag, over all the sequences."""
        forward, backward, _ = self._forward_backward()
        both = forward * backward
        return np.asarray((both / both.sum(0)).T[self.places], np.float32)

    def _forward_backward(self) -> tuple[Floats, Floats, Floats]:
        """Each (tags, words), up to a factor for each word. The third is the second with the
        word's own scores.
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
        return forward, backward, ahead

    def probabilities(self, path: Ints, starts: Ints, ends: Ints, inner: Mask) -> Floats:
        """For each stretch, the probability that its words have their tags in ``path``, and that
        the next word, if any, has none of the tags that ``inner`` marks.
        """
        forward, backward, ahead = self._forward_backward()
        moves = np.exp(self.transitions[:-1, :-1].astype(np.float64))
        # Given the sentence, tags form a Markov chain, in which i goes on to j with the
        # probability moves[i, j] * ahead[j, next] / backward[i, this].
        at, lasts = self.places, ends - 1
        following, onward_mass = np.roll(at, -1), backward[path, at]
        after = np.roll(path, -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            onward = np.log(moves[path, after] * ahead[after, following] / onward_mass)
        along = np.append(0, np.nan_to_num(onward, nan=0, posinf=0, neginf=0).cumsum())
        both = forward[:, at[starts]] * backward[:, at[starts]]
        opening = both[path[starts], np.arange(len(starts))] / both.sum(0)
        leaving = moves[path[lasts]] * ~inner * ahead[:, following[lasts]].T  # (stretches, tags)
        closing = leaving.sum(1) / onward_mass[lasts]
        is_last = np.zeros(len(path), bool)
        is_last[self.lasts] = True
        return opening * np.exp(along[lasts] - along[starts]) * np.where(is_last[lasts], 1, closing)
