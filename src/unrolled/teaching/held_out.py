"""Telling dev and test text, however it was split or spelt."""

from collections.abc import Iterable

import regex

from unrolled.data.task_data import TaskData
from unrolled.kinds import task_kind

_RUN = 10  # words in a row, which two texts hardly share by chance
_SHORTEST = 4  # words, below which a text is only sought as a whole sentence
_MARKS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


class HeldOut:
    """Case, spaces and punctuation are ignored."""

    def __init__(self, folds: Iterable[TaskData]) -> None:
        self.keys: set[str] = set()
        for words in (own for data in folds for own in _held_out(data)):
            plain = _plain(words)
            starts = range(len(plain) - _RUN + 1)
            self.keys.update(["".join(plain)], ("".join(plain[i : i + _RUN]) for i in starts))

    def __contains__(self, words: list[str]) -> bool:
        return not self.cleared([words])

    def cleared(self, passage: list[list[str]]) -> list[list[str]]:
        """The sentences that have no part in a held-out text, or in a run of one."""
        sentences = list(map(_plain, passage))
        flat = [word for plain in sentences for word in plain]
        owners = [number for number, plain in enumerate(sentences) for _ in plain]
        found = {number for number, plain in enumerate(sentences) if "".join(plain) in self.keys}
        for start in range(len(flat) - _SHORTEST + 1):
            key = "".join(flat[start : start + _SHORTEST - 1])
            for end in range(start + _SHORTEST - 1, min(len(flat), start + _RUN)):
                key += flat[end]
                if key in self.keys:
                    found.update(owners[start : end + 1])
        return [words for number, words in enumerate(passage) if number not in found]


def _held_out(data: TaskData) -> Iterable[list[str]]:
    examples = [*data.examples("dev"), *data.examples("test")]
    return map(task_kind(data.about["kind"]).raw_words, examples)


def key_of(words: list[str]) -> str:
    """The same for texts that differ only in case, spaces and punctuation."""
    return "".join(_plain(words))


def _plain(words: list[str]) -> list[str]:
    return _MARKS.sub(" ", " ".join(words).casefold()).split() or words
