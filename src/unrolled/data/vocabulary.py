"""Words to ids."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from unrolled.storage import read_json, write_json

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
