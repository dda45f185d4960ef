"""A passage's pieces, cut into what a transformer can read at once."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np
import regex

from unrolled.data.passages import filled
from unrolled.data.vocabulary import Window, WordPieces

CONTEXT = -1  # the owner of a piece that is read only for its neighbours' sake
INT8_BATCH = 384  # pieces
States = TypeVar("States")
_UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\uff01-\uff65]"
_ADDED_SPACE = regex.compile(  # by splitting a text into words and joining those again
    r" (?=[.,;:!?%)\]}]+(?: |$)|(?i:n't|'(?:s|re|ve|ll|d|m))\b)"
    rf"|(?<=[(\[{{$£¿¡]|\p{{L}}'|{_UNSPACED}) | (?={_UNSPACED})"
)


class Windows:
    """Every piece is owned in one window, where it has an eighth of a window on either side."""

    def __init__(self, pieces: WordPieces, size: int) -> None:
        self.pieces, self.size, self.margin = pieces, size, size // 8
        self.opening, self.closing = pieces.edges()

    def of(self, passage: Sequence[str]) -> list[Window]:
        split = [self.pieces.of(word) for word in passage]
        ids = [piece for pieces in split for piece in pieces]
        return self._cut(ids, [word for word, part in enumerate(split) for _ in part], self.opening)

    def _cut(self, ids: list[int], owners: list[int], opening: list[int]) -> list[Window]:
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

    def __init__(self, pieces: WordPieces, size: int, prompt: str, lowercase: bool) -> None:
        super().__init__(pieces, size)
        self.prompt, self.lowercase = prompt, lowercase
        self.prompt_length = len(self._ids(prompt.rstrip()))

    def of(self, passage: Sequence[str]) -> list[Window]:
        ids = self._ids(self.prompt + _ADDED_SPACE.sub("", " ".join(passage)))
        opening, ids = self.opening + ids[: self.prompt_length], ids[self.prompt_length :]
        windows = self._cut(ids, [0] * len(ids), opening)
        return [part._replace(prompt=len(opening) if self.prompt else 0) for part in windows]

    def _ids(self, text: str) -> list[int]:
        return self.pieces.of_text(text.lower() if self.lowercase else text)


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
