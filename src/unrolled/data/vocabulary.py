"""Words to ids: by a vocabulary, by their bytes, or by the pieces of a published tokenizer."""

import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from unrolled.data.tokenizer import SPACE, UNSPACED
from unrolled.storage import read_json, write_json

if TYPE_CHECKING:  # only a model that reads pieces needs it
    from tokenizers import Encoding, Tokenizer

UNKNOWN = 0


class Vocabulary:
    """Id 0 is every unknown word. It has no spelling, so no real word can be taken for it."""

    def __init__(self, words: list[str], lowercase: bool = False) -> None:
        self.words = words
        self.lowercase = lowercase
        self._ids = dict(zip(words, range(1, len(words) + 1), strict=True))

    @classmethod
    def counted(cls, words: Iterable[str], min_count: int) -> "Vocabulary":
        """The lower-cased words seen at least ``min_count`` times, commonest first."""
        counts = Counter(word.lower() for word in words).most_common()
        return cls([word for word, count in counts if count >= min_count], lowercase=True)

    def __len__(self) -> int:
        return len(self.words) + 1

    def ids(self, words: Iterable[str]) -> list[int]:
        spellings = map(str.lower, words) if self.lowercase else words
        return [self._ids.get(word, UNKNOWN) for word in spellings]

    def nearest_ids(self, words: Iterable[str]) -> list[int]:
        """Of each word as it is written, or else in lower case."""
        find = self._ids.get
        return [find(word) or find(word.lower(), UNKNOWN) for word in words]

    def save(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", {"lowercase": self.lowercase, "words": self.words})

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(**read_json(folder / "vocabulary.json"))


# Ids 0 to 255 are bytes. The rest are numbered as in the published ELMo weights.
SENTENCE_START, SENTENCE_END, WORD_START, WORD_END, FILLER = range(256, 261)


def spelt(words: Sequence[str], max_bytes: int) -> NDArray[np.int32]:
    """(words, max_bytes + 2): the start mark, the word's first bytes, the end mark, then filler."""
    encoded = [word[:max_bytes].encode(errors="replace")[:max_bytes] for word in words]
    rows = np.array(encoded, f"S{max_bytes}").view(np.uint8).reshape(len(words), max_bytes)
    ids = np.full((len(words), max_bytes + 2), WORD_START, np.int32)
    ids[:, 1:-1] = rows
    past = np.arange(max_bytes + 2) - np.array([len(word) + 1 for word in encoded])[:, None]
    ids[past > 0], ids[past == 0] = FILLER, WORD_END
    return ids


MOST_PIECES = 16  # pieces of a word
_LETTERS = string.ascii_letters * 2  # a word with every change of case
_JOINED = regex.compile(rf"{UNSPACED}|\p{{Hangul}}")


class Window(NamedTuple):
    ids: list[int]
    owners: list[range]  # each piece's words, counted from the passage's start
    prompt: int = 0  # pieces up to the end of a prompt


class WordPieces:
    """With ``any_case``, a word in capitals or in lower case is read in the case in which it has
    the fewest pieces. Tokenizers know most names only as they are usually written.
    """

    def __init__(self, tokenizer: "Tokenizer", unknown: int, any_case: bool = False) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a `[SEP]` in a user's text is text
        self.tokenizer, self.unknown, self.any_case = tokenizer, unknown, any_case
        self._model = tokenizer.model
        self._added = [
            piece.content.strip() for piece in tokenizer.get_added_tokens_decoder().values()
        ]
        self.of = lru_cache(1 << 16)(self.split)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return WordPieces, (self.tokenizer, self.unknown, self.any_case)

    def split(self, word: str) -> list[int]:
        """Never none: tokenizers drop control characters and lone accents."""
        if self.any_case and not word.isascii():
            if _JOINED.fullmatch(word) and (alone := self.tokenizer.token_to_id(word)) is not None:
                return [alone]  # as it stands inside a word
            word = word.removeprefix(SPACE) or word
        ids = self._of_word(word)
        if len(ids) > 1 and self.any_case and (word.islower() or word.isupper()):
            for form in (word.title(), word.lower()):
                if form != word and 0 < len(other := self._of_word(form)) < len(ids):
                    ids = other
                if len(ids) == 1:
                    break
        return ids[:MOST_PIECES] or [self.unknown]

    def _of_word(self, word: str) -> list[int]:
        """As it stands inside a sentence."""
        if self._opening is None or not (word.isascii() and word.isalpha()):
            return self.of_text(" " + word)
        return [piece.id for piece in self._model.tokenize(self._opening + word)]

    @cached_property
    def _opening(self) -> str | None:
        """The mark of a word's start, if adding it is all that is done to plain letters.

        The steps before the tokenizer's model take most of its time, and can then be skipped.
        """
        rules = (self.tokenizer.normalizer, self.tokenizer.pre_tokenizer)
        if not rules[1] or any(piece.isalpha() for piece in self._added):
            return None
        text = rules[0].normalize_str(" " + _LETTERS) if rules[0] else " " + _LETTERS
        parts = [part for part, _ in rules[1].pre_tokenize_str(text)]
        is_plain = len(parts) == 1 and parts[0].endswith(_LETTERS)
        return str(parts[0].removesuffix(_LETTERS)) if is_plain else None

    def of_text(self, text: str) -> list[int]:
        ids: list[int] = self.encoded(text).ids
        return ids

    def encoded(self, text: str) -> "Encoding":
        text = text if text.isascii() else text.encode(errors="replace").decode()
        return self.tokenizer.encode(text, add_special_tokens=False)

    def edges(self) -> tuple[list[int], list[int]]:
        """The marks that open and close a window."""
        sample = self.tokenizer.encode("a")
        inner = [place for place, mark in enumerate(sample.special_tokens_mask) if not mark]
        return sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
