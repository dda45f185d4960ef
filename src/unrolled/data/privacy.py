"""What a model may store of a user's text: the one rule, for every table of words or pieces.

An entry needs ``FEWEST_TEXTS`` different texts that hold it outside any identifier. A model reads
every other word by its characters or its pieces.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, groupby

import numpy as np
import regex
from numpy.typing import NDArray

from unrolled.data.corpus import stretches
from unrolled.data.examples import Example
from unrolled.data.same_text import key_of
from unrolled.data.tokenizer import tokens_of

FEWEST_TEXTS = 3
MARK = "fewest_texts"  # the key of a `model.json` whose tables follow the rule
VARIED = "varied:"  # the document of an example that may be an altered copy of another
_LONGEST = 100  # words of a corpus that are one text
_SPACE = "▁"  # as SentencePiece writes it
_ENDS = frozenset(".!?。！？।؟")
# What looks like the number of an account, an address, a key or a password. It errs towards too
# many: such a word is only left out of that text's count, and is still learned from other texts.
_WORD = regex.compile(
    r"""
    ^(?!(?:19|20)\d\ds?$) (?:\D*+\d){4}                    # four digits, other than a year
    | (?<![a-zA-Z\d]) (?=[a-zA-Z]*+\d) (?=\d*+[a-zA-Z]) [a-zA-Z\d]{6}  # letters among digits
    | ^(?:.*?[a-z][A-Z]){3}+                               # letters in a random case
    | [a-zA-Z]{32} | ^(?=.{16})[^_]*+_+[a-zA-Z] | (?i:\b[a-f]{12})  # keys with no digit
    | @\w | :// | \w=\w | \w\.[a-z]{2,}/ | \bwww\.         # addresses, handles and links
    | (?i:\w\.(?:com|org|net|edu|gov|info|io|co|uk|de|fr|cn|jp|ru)\b)
    """,
    regex.VERBOSE,
)
# The rest are sought in words that are joined by spaces, wherever the tokenizer cut them.
_LINK = r"(?:\ ?[-.@/\\:?=&#%+~!$*^])++\ ?\w++"
_CHAIN = regex.compile(rf"\b\w++(?:{_LINK})++")
_SECRET = (
    r"\b(?:pass(?:word|code|phrase|wort)|passwd|pwd|pin|cvv|otp|token|secret|key|login|username"
    r"|mot\ de\ passe|contraseña|senha|wachtwoord|пароль)|密\ ?[码碼]|パ\ ?ス\ ?ワ\ ?ー\ ?ド"
)
_GROUPS = regex.compile(
    rf"""
    \d(?:[-\ ().+/–]{{0,5}}+\d){{6,}}                      # seven digits, in any groups
    | \b[A-Z]{{2}}\d\d(?:\ [A-Z\d]{{1,4}}\b){{3,}}         # an IBAN
    | \b[A-Z\d]{{4,6}}(?:\ ?-\ ?[A-Z\d]{{4,6}}\b){{2,}}    # a licence key
    | @\ \w++                                              # a handle
    | (?i:(?:{_SECRET})(?:\ (?:is|was|ist|est|es|是|为|は)\b|\ ?[:=：])++)
      [\ "'«]*+\K\w++(?:{_LINK})*+                         # what follows "password:"
    """,
    regex.VERBOSE,
)


@lru_cache(1 << 16)
def is_identifier(word: str) -> bool:
    """By its own look, whatever stands around it."""
    return len(word) > 64 or bool(_WORD.search(word))


def identifiers(words: Sequence[str]) -> set[int]:
    """The places of the words that are one, or a part of one."""
    found = {place for place, word in enumerate(words) if is_identifier(word)}
    text = " ".join(words)
    spans = [match.span() for match in _GROUPS.finditer(text)]
    spans += [m.span() for m in _CHAIN.finditer(text) if is_identifier(m[0].replace(" ", ""))]
    if spans:
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        for start, end in spans:
            found.update(range(bisect_right(starts, start) - 1, bisect_left(starts, end)))
    return found


class Census:
    """How many different texts hold each word, or each of some other features.

    A sentence counts only where it is first met. It is the same sentence in another case, with
    other punctuation, with other identifiers in it, or inside another text.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._seen: set[int] = set()

    def new_parts(self, words: Sequence[str]) -> list[slice]:
        """The stretches of a text that count. It is then a text that has been met."""
        hidden, counted, start = identifiers(words), set[int](), 0
        ends = [at + 1 for at, word in enumerate(words) if word in _ENDS and at not in hidden]
        sentences = []
        for end in (*ends, len(words)):
            sentences.append([at for at in range(start, end) if at not in hidden])
            start = end
        keys = [hash(key_of([words[at] for at in places])) for places in sentences]
        shown = [word for at, word in enumerate(words) if at not in hidden]
        wholes = [hash(key_of(list(words))), hash(key_of(shown))]
        if self._seen.isdisjoint(wholes):
            for key, places in zip(keys, sentences, strict=True):
                if key not in self._seen:
                    counted.update(places)
        self._seen.update(wholes + keys)
        runs = (list(run) for own, run in groupby(range(len(words)), counted.__contains__) if own)
        return [slice(run[0], run[-1] + 1) for run in runs]

    def add(
        self, words: Sequence[str], features: Callable[[Sequence[str]], Iterable[str]] = iter
    ) -> None:
        parts = self.new_parts(words)
        self.count(feature.lower() for part in parts for feature in features(words[part]))

    def count(self, features: Iterable[str]) -> None:
        """Those of one text's new parts."""
        self.counts.update(set(features))

    def add_corpus(
        self, words: Sequence[str], ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> None:
        """It skips the sentences that could change no verdict, which are most of a large corpus."""
        unsure = np.array([not is_identifier(word) for word in words], bool)
        is_end = np.array([word in _ENDS for word in words], bool)
        for _, bounds in stretches(offsets):
            block = ids[bounds[0] : bounds[-1]]
            places = bounds[0] + np.flatnonzero(unsure[block])
            for row in np.unique(np.searchsorted(bounds, places, "right") - 1).tolist():
                for own in _texts_in(ids[bounds[row] : bounds[row + 1]], is_end):
                    if waiting := own[unsure[own]].tolist():
                        self.add([words[index] for index in own.tolist()])
                        unsure[waiting] = [not self.allows(words[index]) for index in waiting]

    def holds(self, feature: str) -> bool:
        return self.counts[feature] >= FEWEST_TEXTS

    def allows(self, word: str) -> bool:
        return self.holds(word.lower()) and not is_identifier(word)


def _texts_in(line: NDArray[np.uint32], is_end: NDArray[np.bool_]) -> Iterator[NDArray[np.uint32]]:
    """A corpus may be one line. It is cut where a sentence ends, if any does."""
    while len(line) > _LONGEST:
        ends = np.flatnonzero(is_end[line[:_LONGEST]])
        cut = ends[-1] + 1 if len(ends) else _LONGEST
        yield line[:cut]
        line = line[cut:]
    yield line


def texts_of(examples: Iterable[Example]) -> Iterator[list[str]]:
    return (words for one in examples if one.document != VARIED for words in one.sentences)


def screened_subwords(proto: bytes, lines: Iterable[str]) -> tuple[bytes, list[bool]]:
    """A SentencePiece model with only the pieces that may be stored, and which those are.

    Whatever holds a piece holds its halves, so each one that stays can still be merged.
    """
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(proto)  # type: ignore[attr-defined]
    census = Census()
    learned = {one.piece for one in model.pieces if one.type == one.NORMAL} - {_SPACE}
    longest = max(map(len, learned), default=0)

    @lru_cache(1 << 16)
    def pieces_in(word: str) -> set[str]:
        spelt = _SPACE + word
        return learned & {spelt[i : i + n + 1] for i in range(len(spelt)) for n in range(longest)}

    for line in lines:
        words, starts, ends = tokens_of(line)
        parts = (line[starts[part.start] : ends[part.stop - 1]] for part in census.new_parts(words))
        census.count(piece for part in parts for word in part.split() for piece in pieces_in(word))
    kept = [one.piece not in learned or census.holds(one.piece) for one in model.pieces]
    pieces = list(compress(model.pieces, kept))
    del model.pieces[:]
    model.pieces.extend(pieces)
    return model.SerializeToString(), kept
