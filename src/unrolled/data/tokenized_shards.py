"""A corpus's files as a stream of shards, which any number of processes can tokenize."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unrolled.data.dataset import Dataset
from unrolled.data.readers.text import Passage, Splitter, read_passages
from unrolled.data.same_text import HeldOut
from unrolled.processes import mapped
from unrolled.settings.data import TextSource

SHARD = 1 << 20  # characters


class Tokenized(NamedTuple):
    path: Path
    words: list[str]  # in order of appearance
    ids: NDArray[np.uint32]  # places in `words`
    lengths: NDArray[np.int64]  # of the sentences
    removed: int  # sentences that were held out


def tokenized_shards(
    dataset: Dataset[TextSource], split: str, workers: int, held: HeldOut
) -> Iterator[Tokenized]:
    paths = dataset.files(split)
    empty = dict.fromkeys(paths)
    shards = chain.from_iterable(_shards(path, dataset.settings) for path in paths)
    removed = 0
    for shard in mapped(partial(_tokenize, held), shards, workers):
        removed += shard.removed
        if len(shard.lengths) or shard.removed:
            empty.pop(shard.path, None)
        if len(shard.lengths):
            yield shard
    if removed:
        note = f"sentences left out for being a task's dev or test text: {removed:,}"
        print(f"{dataset.settings.source}: {note}", file=sys.stderr)
    for path in empty:
        print(f"warning: {dataset.settings.source}: {path.name} holds no text", file=sys.stderr)


def _shards(path: Path, settings: TextSource) -> Iterator[tuple[Splitter, list[Passage]]]:
    splitter, passages = read_passages(path, settings)
    held, size = [], 0
    for passage in passages:
        held.append(passage)
        size += len(passage[1]) + 20
        if size >= SHARD:
            yield splitter, held
            held, size = [], 0
    yield splitter, held


def _tokenize(held: HeldOut, shard: tuple[Splitter, list[Passage]]) -> Tokenized:
    splitter, passages = shard
    index: dict[str, int] = defaultdict(count().__next__)
    ids, lengths = array("I"), array("q")
    sentences = list(splitter.sentences(passages))
    for words in held.cleared(sentences):
        ids.extend(map(index.__getitem__, words))
        lengths.append(len(words))
    removed = len(sentences) - len(lengths)
    return Tokenized(splitter.path, list(index), np.array(ids), np.array(lengths), removed)
