"""A passage's pieces, cut into what a transformer can read at once."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby
from typing import TypeVar

import numpy as np
import regex
from numpy.typing import NDArray

from unrolled.data.passages import filled
from unrolled.data.vocabulary import Window, WordPieces

CONTEXT = range(0)  # the owners of a piece that is read only for its neighbours' sake
_LONGEST = 64  # characters of a word that are read
INT8_BATCH = 384  # pieces
States = TypeVar("States")
_UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\uff01-\uff65]"
_ADDED_SPACE = regex.compile(  # by splitting a text into words and joining those again
    r" (?=[.,;:!?%)\]}]+(?: |$)|(?i:n't|'(?:s|re|ve|ll|d|m))\b)"
    rf"|(?<=[(\[{{$£¿¡]|\p{{L}}'|{_UNSPACED}) | (?={_UNSPACED})"
)


class Windows:
    """Every piece is owned in one window, where it has an eighth of a window on either side.

    With ``written``, a passage is text in parts, one for each word. Models that were stored
    without it are given words, and read each by itself.
    """

    def __init__(self, pieces: WordPieces, size: int, written: bool = False) -> None:
        self.pieces, self.size, self.margin, self.written = pieces, size, size // 8, written
        self.opening, self.closing = pieces.edges()

    def of(self, passage: Sequence[str]) -> list[Window]:
        if self.written:
            return self._cut(*self._aligned(passage), self.opening)
        split = [self.pieces.of(word) for word in passage]
        owners = [range(word, word + 1) for word, part in enumerate(split) for _ in part]
        return self._cut([piece for pieces in split for piece in pieces], owners, self.opening)

    def _aligned(self, passage: Sequence[str]) -> tuple[list[int], list[range]]:
        """A piece belongs to each word that it touches. A word with none gets the unknown one."""
        parts = [part[:_LONGEST] for part in passage]
        encoded = self.pieces.encoded(" " + "".join(parts))  # as it would stand after other text
        starts, ids, owners, reached = [*accumulate(map(len, parts), initial=1)][1:-1], [], [], 0
        for piece, (start, end) in zip(encoded.ids, encoded.offsets, strict=True):
            first = max(bisect_right(starts, start), reached - 1)
            if first > reached:
                ids.append(self.pieces.unknown)
                owners.append(range(reached, first))
            reached = max(first, bisect_right(starts, end - 1)) + 1
            ids.append(piece)
            owners.append(range(first, reached))
        if reached < len(parts):
            return [*ids, self.pieces.unknown], [*owners, range(reached, len(parts))]
        return ids, owners

    def _cut(self, ids: list[int], owners: list[range], opening: list[int]) -> list[Window]:
        room = self.size - len(opening) - len(self.closing)
        # The passage's two ends need no margin.
        inner, step = max(1, len(ids) - 2 * self.margin), room - 2 * self.margin
        cuts = (self.margin + np.linspace(0, inner, -(-inner // step) + 1).astype(int)).tolist()
        windows = []
        for start, end in zip([0, *cuts[1:-1]], [*cuts[1:-1], len(ids)], strict=True):
            before = opening + ids[max(0, start - self.margin) : start]
            after = ids[end : end + self.margin] + self.closing
            owned = [CONTEXT] * len(before) + owners[start:end] + [CONTEXT] * len(after)
            windows.append(Window(before + ids[start:end] + after, owned))
        return windows


class TextWindows(Windows):
    """For a sentence encoder, which reads running text, after its prompt in every window."""

    def __init__(
        self, pieces: WordPieces, size: int, prompt: str, lowercase: bool, written: bool
    ) -> None:
        super().__init__(pieces, size, written)
        self.prompt, self.lowercase = prompt, lowercase
        self.prompt_length = len(self._ids(prompt.rstrip()))

    def of(self, passage: Sequence[str]) -> list[Window]:
        text = "".join(passage) if self.written else " ".join(passage)
        if not self.written or all(part[0] == " " for part in passage[1:]):  # it came as words
            text = _ADDED_SPACE.sub("", text)
        ids = self._ids(self.prompt + text)
        opening, ids = self.opening + ids[: self.prompt_length], ids[self.prompt_length :]
        windows = self._cut(ids, [range(1)] * len(ids), opening)
        return [part._replace(prompt=len(opening) if self.prompt else 0) for part in windows]

    def _ids(self, text: str) -> list[int]:
        return self.pieces.of_text(text.lower() if self.lowercase else text)


def ownership(windows: list[Window]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a piece, counted through a passage's windows, and a word that it belongs to."""
    owners = [words for window in windows for words in window.owners]
    pieces = np.repeat(np.arange(len(owners)), list(map(len, owners)))
    return pieces, np.array([word for words in owners for word in words], np.intp)


def by_length(
    read: Callable[[list[Window]], Iterable[States]], windows: list[Window], pieces: int
) -> list[States]:
    """Reads batches that need no padding, and gives the results in the windows' own order."""
    lengths, states = [len(window.ids) for window in windows], dict[int, States]()
    order = sorted(range(len(windows)), key=lengths.__getitem__)
    for _, alike in groupby(order, lengths.__getitem__):
        for batch in filled(alike, lengths.__getitem__, pieces):
            states |= zip(batch, read([windows[index] for index in batch]), strict=True)
    return [states[index] for index in range(len(windows))]
