"""The tokenize stage: stream raw text into the files that :class:`Corpus` maps."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.data.corpus import ID, OFFSET, WITHHELD
from unrolled.data.dataset import SPLITS, open_dataset
from unrolled.data.readers.text import read_text
from unrolled.data.tokenizer import unit_of
from unrolled.errors import UserError
from unrolled.job import Job
from unrolled.settings.data import CorpusSettings
from unrolled.storage import write_json

HELD_OUT_SHARE = 0.02
HELD_OUT_MOST = 5000  # sentences
_BLOCK = 1 << 22  # ids in memory at a time

_Split = tuple[NDArray[np.uint32], NDArray[np.int64]]  # ids, and each sentence's length


def tokenize_corpus(job: Job, raw: list[Path], settings: CorpusSettings) -> None:
    index: dict[str, int] = defaultdict(count().__next__)  # ids in order of appearance, for now
    unit, splits = _unit(raw, settings), {}
    for split in SPLITS:
        path, lengths = job.scratch / f"{split}.ids", array("q")
        with path.open("wb") as file:
            for words in _sentences(raw, settings, split):
                file.write(array("I", map(index.__getitem__, words)))
                lengths.append(len(words))
        if any(lengths):
            splits[split] = (np.asarray(np.memmap(path, np.uint32, "r")), np.array(lengths))
    name = "+".join(text.source for text in settings.text)
    if unit == "characters" and "train" in splits:
        splits["train"] = _in_three_lines(*splits["train"])
    if "train" not in splits or np.count_nonzero(splits["train"][1]) < 3:
        raise UserError(f"'{name}' has fewer than 3 sentences of training text. Check its files.")
    for split in ("test", "dev"):
        if split not in splits:
            splits["train"], splits[split] = _hold_out(*splits["train"])

    counts = np.zeros(len(index), np.int64)
    for block in _blocks(splits["train"][0]):
        counts += np.bincount(block, minlength=len(index))
    if WITHHELD in index:
        counts[index[WITHHELD]] = 0
    order = np.argsort(-counts, kind="stable")
    renumber = np.argsort(order).astype(ID)
    for split, (ids, sizes) in splits.items():
        with (job.output / f"{split}.ids").open("wb") as file:
            for block in _blocks(ids):
                file.write(renumber[block].tobytes())
        np.append(0, np.cumsum(sizes)).astype(OFFSET).tofile(job.output / f"{split}.offsets")
    spellings = list(index)
    vocabulary = {"words": [spellings[i] for i in order], "counts": counts[order].tolist()}
    write_json(job.output / "vocabulary.json", vocabulary)
    totals = {s: {"sentences": len(splits[s][1]), "tokens": len(splits[s][0])} for s in SPLITS}
    write_json(job.output / "corpus.json", {"dataset": name, "unit": unit, **totals})


def _unit(raw: list[Path], settings: CorpusSettings) -> str:
    """`words` or `elided` by our tokenizer's rules, `spaced` as written, or `characters`."""
    formats = set()
    for folder, text in zip(raw, settings.text, strict=True):
        with open_dataset(folder, text) as dataset:
            formats.add(dataset.settings.format)
            language = dataset.settings.language
    if "characters" in formats and len(formats) > 1:
        raise UserError("A corpus mixes characters with words. Give all its sources one of them.")
    if formats == {"tokenized"}:
        return "spaced"
    return "characters" if "characters" in formats else unit_of(language)


def _sentences(raw: list[Path], settings: CorpusSettings, split: str) -> Iterator[list[str]]:
    for folder, text in zip(raw, settings.text, strict=True):
        with open_dataset(folder, text) as dataset:
            for path in dataset.files(split):
                sentences = read_text(path, dataset.settings)
                if (first := next(sentences, None)) is None:
                    print(f"warning: {text.source}: {path.name} holds no text", file=sys.stderr)
                else:
                    yield first
                    yield from sentences


def _hold_out(ids: NDArray[np.uint32], lengths: NDArray[np.int64]) -> tuple[_Split, _Split]:
    """Cut off the end of the text, which shares less with the rest than a random sample would."""
    filled = np.flatnonzero(lengths)
    first = filled[-int(min(max(1, HELD_OUT_SHARE * len(filled)), HELD_OUT_MOST))]
    cut = lengths[:first].sum()
    return (ids[:cut], lengths[:first]), (ids[cut:], lengths[first:])


def _in_three_lines(ids: NDArray[np.uint32], lengths: NDArray[np.int64]) -> _Split:
    """A symbol stream may have no line breaks. Two near its end then give it dev and test."""
    if np.count_nonzero(lengths) >= 3:
        return ids, lengths
    held = int(HELD_OUT_SHARE * len(ids))
    return ids, np.diff(np.union1d(lengths.cumsum(), [0, len(ids) - 2 * held, len(ids) - held]))


def _blocks(ids: NDArray[np.uint32]) -> Iterator[NDArray[np.uint32]]:
    return (ids[start : start + _BLOCK] for start in range(0, len(ids), _BLOCK))
