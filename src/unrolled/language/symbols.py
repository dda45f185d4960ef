"""What a language model predicts, and text as one stream of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.data import tokenizer
from unrolled.data.corpus import Corpus, spooled, stretches
from unrolled.storage import read_json, write_json

UNKNOWN, END = 0, 1
UNKNOWN_WORD = "<unk>"  # a corpus that writes this has chosen its own vocabulary

Stream = NDArray[np.int32]  # every line's ids, with END after each. It is read as if after an END.


@dataclass(frozen=True)
class Symbols:
    """The unknown word, the end of a line, and then ``words`` by falling frequency."""

    words: list[str]
    unit: str  # "words", "elided", "spaced" or "characters"

    @classmethod
    def of(cls, corpus: Corpus, most: int, min_count: int) -> "Symbols":
        common = corpus.words[: np.count_nonzero(corpus.counts >= min_count)]
        return cls([word for word in common if word != UNKNOWN_WORD][: most - 2], corpus.unit)

    def __len__(self) -> int:
        return len(self.words) + 2

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, 2)}

    def ids(self, words: list[str]) -> Stream:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int32)

    def stream(
        self, corpus: Corpus, split: str, fraction: float = 1, scratch: Path | None = None
    ) -> Stream:
        ids, offsets = corpus.split(split)
        lines, known = max(1, round(fraction * (len(offsets) - 1))), self.ids(corpus.words)
        blocks = (
            np.insert(known[ids[bounds[0] : bounds[-1]]], bounds[1:] - bounds[0], END)
            for _, bounds in stretches(offsets[: lines + 1])
        )
        return spooled(blocks, np.int32, scratch)

    def encode(self, text: str) -> Stream:
        """Split as the training text was. A line break is an END, and none is added."""
        lines = (self.ids(tokenizer.split(line, self.unit)) for line in text.split("\n"))
        return np.concatenate([np.append(ids, END) for ids in lines])[:-1].astype(np.int32)

    def decode(self, ids: list[int]) -> str:
        characters = self.unit == "characters"
        spellings = ["\ufffd" if characters else UNKNOWN_WORD, "\n", *self.words]
        if characters:
            return "".join(spellings[i] for i in ids)
        return "\n".join(line.strip() for line in " ".join(spellings[i] for i in ids).split("\n"))

    def save(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", {"unit": self.unit, "words": self.words})

    @classmethod
    def load(cls, folder: Path) -> "Symbols":
        return cls(**read_json(folder / "vocabulary.json"))
