"""What the graph of words is fed. Each input is described in ``rules.json``."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from unrolled.data.vocabulary import Vocabulary, spelt
from unrolled.runtime.paths import Array
from unrolled.saved.folders import ExportFolder
from unrolled.storage import read_json

Feed = Callable[[list[str]], Array]


def feed_of(folder: ExportFolder, rule: dict[str, Any]) -> Feed:
    if rule["type"] == "bytes":
        return lambda words: spelt(words, rule["max_bytes"])
    if rule["type"] == "pieces":
        return _pieces(folder, rule)
    vocabulary = Vocabulary(read_json(folder.file(rule["file"]))["words"], rule["case"] == "lower")
    find = vocabulary.nearest_ids if rule["case"] == "exact, then lower" else vocabulary.ids
    return lambda words: np.array(find(words), np.int32)


def _pieces(folder: ExportFolder, rule: dict[str, Any]) -> Feed:
    from tokenizers import Tokenizer

    from unrolled.data.vocabulary import WordPieces

    pieces = WordPieces(Tokenizer.from_file(str(folder.file(rule["file"]))), rule["unknown"])

    def feed(words: list[str]) -> Array:
        split = list(map(pieces.split, words))
        counts = np.array(list(map(len, split)))
        ids = np.full((len(words), counts.max()), -1, np.int32)
        ids[np.arange(ids.shape[1]) < counts[:, None]] = list(chain.from_iterable(split))
        return ids

    return feed
