"""Words to the pieces of a published tokenizer."""

from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

MOST = 16  # pieces of a word


class Window(NamedTuple):
    ids: list[int]
    owners: list[int]  # each piece's word, counted from the passage's start
    prompt: int = 0  # pieces up to the end of a prompt


class WordPieces:
    def __init__(self, tokenizer: Tokenizer, unknown: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a `[SEP]` in a user's text is text
        self.tokenizer, self.unknown = tokenizer, unknown
        self.of = lru_cache(1 << 16)(self.split)

    def split(self, word: str) -> list[int]:
        """Never none: tokenizers drop control characters and lone accents."""
        return self.of_text(" " + word)[:MOST] or [self.unknown]  # as it stands inside a sentence

    def of_text(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def edges(self) -> tuple[list[int], list[int]]:
        """The marks that open and close a window."""
        sample = self.tokenizer.encode("a")
        inner = [place for place, mark in enumerate(sample.special_tokens_mask) if not mark]
        return sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
