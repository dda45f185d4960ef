"""The tokenize stage: stream raw text into the files that :class:`Corpus` maps.

The text is cut into shards, which any number of processes can tokenize.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unrolled.data.corpus import BLOCK, ID, OFFSET, WITHHELD, spooled, stretches
from unrolled.data.dataset import SPLITS, open_dataset
from unrolled.data.readers.text import Passage, Splitter, read_passages
from unrolled.data.same_text import HeldOut
from unrolled.data.tokenizer import unit_of
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.processes import mapped
from unrolled.settings.data import CorpusSettings, TextSource
from unrolled.storage import read_json, write_json

SHARD = 1 << 20  # characters
HELD_OUT_TEXTS = "texts.json"  # in the output of the hold_out stage
HELD_OUT_SHARE = 0.02
HELD_OUT_MOST = 5000  # sentences


class _Tokenized(NamedTuple):
    path: Path
    words: list[str]  # in order of appearance
    ids: NDArray[np.uint32]  # places in `words`
    lengths: NDArray[np.int64]  # of the sentences
    removed: int  # sentences that were held out


class _Split(NamedTuple):
    """Some sentences of a file of ids."""

    path: Path
    offsets: NDArray[np.int64]

    @property
    def tokens(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def filled(self) -> tuple[int, NDArray[np.intp]]:
        """How many sentences are not empty, and the numbers of the last of those."""
        total, last = 0, np.empty(0, np.intp)
        for first, bounds in stretches(self.offsets):
            found = first + np.flatnonzero(np.diff(bounds))
            total, last = total + len(found), np.append(last, found)[-HELD_OUT_MOST:]
        return total, last

    def blocks(self) -> Iterator[NDArray[np.uint32]]:
        start, end = self.offsets[[0, -1]].tolist()
        for at in range(start, end, BLOCK):
            yield np.fromfile(self.path, ID, min(BLOCK, end - at), offset=at * ID.itemsize)


def tokenize_corpus(
    job: Job, raw: list[Path], settings: CorpusSettings, held_out: Sequence[Path] = ()
) -> None:
    """``held_out`` are the lists of text that its training split must not have."""
    texts = [text for folder in held_out for text in read_json(folder / HELD_OUT_TEXTS)["texts"]]
    held = HeldOut([text] for text in texts)
    index: dict[str, int] = defaultdict(count().__next__)  # ids in order of appearance, for now
    unit, splits = _unit(raw, settings), {}
    for split in SPLITS:
        path = job.scratch / f"{split}.ids"
        shards = _shards(raw, settings, split, held if split == "train" else HeldOut([]))
        ends = chain([np.zeros(1)], _write_ids(shards, index, path))
        if (found := _Split(path, spooled(ends, OFFSET, job.scratch))).tokens:
            splits[split] = found
    name = "+".join(text.source for text in settings.text)
    if unit == "characters" and "train" in splits:
        splits["train"] = _in_three_lines(splits["train"])
    if "train" not in splits or splits["train"].filled()[0] < 3:
        besides = " besides the tasks' dev and test" if texts else ""
        problem = f"'{name}' has fewer than 3 sentences of training text{besides}."
        raise UserError(f"{problem} Check its files, or add text that has no labels.")
    for split in ("test", "dev"):
        if split not in splits:
            splits["train"], splits[split] = _hold_out(splits["train"])

    counts = np.zeros(len(index), np.int64)
    for block in splits["train"].blocks():
        counts += np.bincount(block, minlength=len(index))
    if WITHHELD in index:
        counts[index[WITHHELD]] = 0
    order = np.argsort(-counts, kind="stable")
    renumber = np.argsort(order).astype(ID)
    for split, found in splits.items():
        with (job.output / f"{split}.ids").open("wb") as file:
            file.writelines(renumber[block].tobytes() for block in found.blocks())
        with (job.output / f"{split}.offsets").open("wb") as file:
            for at in range(0, len(found.offsets), BLOCK):
                file.write((found.offsets[at : at + BLOCK] - found.offsets[0]).astype(OFFSET).data)
    spellings = list(index)
    vocabulary = {"words": [spellings[i] for i in order], "counts": counts[order].tolist()}
    write_json(job.output / "vocabulary.json", vocabulary)
    totals = {
        s: {"sentences": len(splits[s].offsets) - 1, "tokens": splits[s].tokens} for s in SPLITS
    }
    write_json(job.output / "corpus.json", {"dataset": name, "unit": unit, **totals})


def _unit(raw: list[Path], settings: CorpusSettings) -> str:
    """`words` or `elided` by our tokenizer's rules, `spaced` as written, or `characters`."""
    formats = set()
    for folder, text in zip(raw, settings.text, strict=True):
        with open_dataset(folder, text) as dataset:
            formats.add(dataset.settings.format)
            unit = unit_of(dataset.settings.language, dataset.settings.tokenizing)
    if "characters" in formats and len(formats) > 1:
        raise UserError("A corpus mixes characters with words. Give all its sources one of them.")
    if formats == {"tokenized"}:
        return "spaced"
    return "characters" if "characters" in formats else unit


def _shards(
    raw: list[Path], settings: CorpusSettings, split: str, held: HeldOut
) -> Iterator[_Tokenized]:
    for folder, text in zip(raw, settings.text, strict=True):
        with open_dataset(folder, text) as dataset:
            paths = dataset.files(split)
            empty, removed = dict.fromkeys(paths), 0
            shards = (shard for path in paths for shard in _passage_shards(path, dataset.settings))
            for shard in mapped(partial(_tokenize, held), shards, settings.workers):
                removed += shard.removed
                if len(shard.lengths) or shard.removed:
                    empty.pop(shard.path, None)
                if len(shard.lengths):
                    yield shard
        if removed:
            note = f"sentences left out for being a task's dev or test text: {removed:,}"
            print(f"{text.source}: {note}", file=sys.stderr)
        for path in empty:
            print(f"warning: {text.source}: {path.name} holds no text", file=sys.stderr)


def _passage_shards(path: Path, settings: TextSource) -> Iterator[tuple[Splitter, list[Passage]]]:
    splitter, passages = read_passages(path, settings)
    held, size = [], 0
    for passage in passages:
        held.append(passage)
        size += len(passage[1]) + 20
        if size >= SHARD:
            yield splitter, held
            held, size = [], 0
    yield splitter, held


def _tokenize(held: HeldOut, shard: tuple[Splitter, list[Passage]]) -> _Tokenized:
    splitter, passages = shard
    index: dict[str, int] = defaultdict(count().__next__)
    ids, lengths = array("I"), array("q")
    sentences = list(splitter.sentences(passages))
    for words in held.cleared(sentences):
        ids.extend(map(index.__getitem__, words))
        lengths.append(len(words))
    removed = len(sentences) - len(lengths)
    return _Tokenized(splitter.path, list(index), np.array(ids), np.array(lengths), removed)


def _write_ids(
    shards: Iterator[_Tokenized], index: dict[str, int], path: Path
) -> Iterator[NDArray[np.int64]]:
    """Yields where the sentences end, a shard at a time."""
    with path.open("wb") as file:
        for shard in shards:
            yield file.tell() // ID.itemsize + shard.lengths.cumsum()
            known = np.fromiter(map(index.__getitem__, shard.words), ID)
            file.write(known[shard.ids].tobytes())


def _hold_out(text: _Split) -> tuple[_Split, _Split]:
    """Cut off the end of the text, which shares less with the rest than a random sample would."""
    filled, last = text.filled()
    first = last[-int(min(max(1, HELD_OUT_SHARE * filled), HELD_OUT_MOST))]
    return _Split(text.path, text.offsets[: first + 1]), _Split(text.path, text.offsets[first:])


def _in_three_lines(text: _Split) -> _Split:
    """A symbol stream may have no line breaks. Two near its end then give it dev and test."""
    if text.filled()[0] >= 3:
        return text
    held, end = int(HELD_OUT_SHARE * text.tokens), text.tokens
    return _Split(text.path, np.union1d(text.offsets, [end - 2 * held, end - held]))
