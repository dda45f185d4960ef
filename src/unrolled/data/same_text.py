"""When two texts count as the same: whatever their case, spaces and punctuation."""

import unicodedata
from collections.abc import Iterable

import regex

_RUN = 10  # words in a row, which two texts hardly share by chance
_SHORTEST = 4  # words, below which a text is only sought as a whole sentence
_LEAD = 10  # characters, by which most places in a text are ruled out at one look
_IN_ASCII = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128))).ljust(256)
_MARKS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def key_of(words: Iterable[str]) -> str:
    """Equal for the same texts, however they were split into words."""
    return "".join(_plain(words))


def _plain(words: Iterable[str]) -> list[str]:
    if (text := " ".join(words)).isascii():  # the same, several times as fast
        return text.encode().translate(_IN_ASCII).decode().split() or text.split()
    text = unicodedata.normalize("NFKC", text).casefold()
    return _MARKS.sub(" ", text).split() or text.split()


class HeldOut:
    """Dev and test text, to be found in raw text whose sentences may end elsewhere."""

    def __init__(self, texts: Iterable[list[str]]) -> None:
        self._whole: set[str] = set()
        self._runs: set[str] = set()
        for plain in filter(None, map(_plain, texts)):
            self._whole.add("".join(plain))
            if len(plain) >= _SHORTEST:
                self._runs.add("".join(plain))
            self._runs.update("".join(plain[i : i + _RUN]) for i in range(len(plain) - _RUN + 1))
        self._leads = {run[:_LEAD] for run in self._runs}

    def __contains__(self, words: list[str]) -> bool:
        return not self.cleared([words])

    def cleared(self, passage: list[list[str]]) -> list[list[str]]:
        """The sentences that have no part in a held-out text, or in a run of one."""
        if not self._whole:
            return passage
        sentences = list(map(_plain, passage))
        flat = [word for plain in sentences for word in plain]
        owners = [number for number, plain in enumerate(sentences) for _ in plain]
        found = {number for number, plain in enumerate(sentences) if "".join(plain) in self._whole}
        openings = map("".join, zip(*(flat[i:] for i in range(_SHORTEST)), strict=False))
        for start, opening in enumerate(openings):
            if len(opening) < _LEAD or opening[:_LEAD] in self._leads:
                for end in range(start + _SHORTEST, min(len(flat), start + _RUN) + 1):
                    if "".join(flat[start:end]) in self._runs:
                        found.update(owners[start:end])
        return [words for number, words in enumerate(passage) if number not in found]
