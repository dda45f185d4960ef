"""An exported teacher's transformer, from words to the layers that its head reads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from unrolled.data.passages import place_of
from unrolled.data.vocabulary import Window, WordPieces
from unrolled.data.windows import INT8_BATCH, TextWindows, Windows, by_length, ownership
from unrolled.runtime.decoders import Floats, Ints
from unrolled.runtime.predictor import Record

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Run = Callable[[list[str], dict[str, Ints]], list[Floats]]


class ExportedEncoder:
    """``rules`` are those under `encoder` in `teacher.json`, and ``run`` runs its graph."""

    def __init__(self, rules: Record, tokenizer: "Tokenizer", run: Run) -> None:
        pieces, size = WordPieces(tokenizer, rules["unknown"]), rules["window"]
        self.run, self.outputs, self.sentence = run, rules["outputs"], rules.get("sentence")
        self.reads_documents: bool = rules["documents"]
        self.windows = Windows(pieces, size, written := rules.get("as_written", False))
        if self.sentence:
            prompt, lowercase = self.sentence["prompt"], self.sentence["lowercase"]
            self.windows = TextWindows(pieces, size, prompt, lowercase, written)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """(words, layers, width). Every word gets a sentence encoder's vector for its text."""
        places = [place_of(s, self.windows.written, not self.reads_documents) for s in sentences]
        split = {passage: self.windows.of(passage) for passage, _ in places}
        states = iter(by_length(self._states, list(chain(*split.values())), INT8_BATCH))
        rows = {
            passage: self._rows(windows, states, len(passage)) for passage, windows in split.items()
        }
        placed = zip(places, sentences, strict=True)
        return np.concatenate([rows[passage][at : at + len(s)] for (passage, at), s in placed])

    def _states(self, windows: list[Window]) -> Floats:
        """(windows, pieces, layers, width)"""
        ids = np.array([window.ids for window in windows], np.int64)
        return np.stack(self.run(self.outputs, {"ids": ids}), 2)

    def _rows(self, windows: list[Window], states: Iterator[Floats], words: int) -> Floats:
        own = list(islice(states, len(windows)))
        if self.sentence:
            pooled = [_pooled(rows, w, self.sentence) for rows, w in zip(own, windows, strict=True)]
            return np.repeat(np.mean(pooled, 0, keepdims=True), words, 0)
        pieces, owners = ownership(windows)
        counts = np.bincount(owners)
        sums = np.add.reduceat(np.concatenate(own)[pieces], counts.cumsum() - counts)
        return np.asarray(sums / counts[:, None, None], np.float32)


def _pooled(states: Floats, window: Window, rules: Record) -> Floats:
    """From (pieces, layers, width), each mode of pooling beside the others."""
    first = 0 if rules["include_prompt"] else min(window.prompt, len(states) - 1)
    rows, places = states[first:], np.arange(first + 1, len(states) + 1)
    modes = {
        "cls": rows[0],
        "lasttoken": rows[-1],
        "max": rows.max(0),
        "mean": rows.mean(0),
        "mean_sqrt_len_tokens": rows.sum(0) / len(rows) ** 0.5,
        "weightedmean": np.tensordot(places / places.sum(), rows, 1),
    }
    return np.concatenate([modes[mode] for mode in rules["pooling"]], -1, dtype=np.float32)
