"""A passage's pieces, cut into what a transformer can read at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unrolled.embeddings.word_pieces import WordPieces

CONTEXT = -1  # the owner of a piece that is read only for its neighbours' sake


class Window(NamedTuple):
    ids: list[int]
    owners: list[int]  # each piece's word, counted from the passage's start


class Windows:
    """Every piece is owned in one window, where it has an eighth of a window on either side."""

    def __init__(self, pieces: WordPieces, size: int) -> None:
        self.pieces = pieces
        self.opening, self.closing = pieces.edges()
        self.room, self.margin = size - len(self.opening) - len(self.closing), size // 8

    def of(self, passage: Sequence[str]) -> list[Window]:
        split = [self.pieces.of(word) for word in passage]
        ids = [piece for own in split for piece in own]
        owners = [word for word, own in enumerate(split) for _ in own]
        # The passage's two ends need no margin.
        inner, step = max(1, len(ids) - 2 * self.margin), self.room - 2 * self.margin
        cuts = (self.margin + np.linspace(0, inner, -(-inner // step) + 1).astype(int)).tolist()
        found = []
        for start, end in zip([0, *cuts[1:-1]], [*cuts[1:-1], len(ids)], strict=True):
            before = self.opening + ids[max(0, start - self.margin) : start]
            after = ids[end : end + self.margin] + self.closing
            own = [CONTEXT] * len(before) + owners[start:end] + [CONTEXT] * len(after)
            found.append(Window(before + ids[start:end] + after, own))
        return found
