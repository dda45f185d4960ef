"""Running an export's graphs: examples in, rows of scores out."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any

import numpy as np

from unrolled.data.batching import sorted_batches
from unrolled.errors import InputError
from unrolled.runtime.paths import Array
from unrolled.runtime.terms import Weighting
from unrolled.runtime.word_cache import WordCache
from unrolled.runtime.word_inputs import feed_of
from unrolled.saved.folders import ExportFolder
from unrolled.storage import read_json

WORDS, SENTENCES, TEXTS, TERMS = "words.onnx", "sentences.onnx", "texts.onnx", "terms.json"
BATCH_TOKENS = 2048
_NEW_WORDS, _TEXTS = 256, 64  # in a batch


def _session(folder: ExportFolder, name: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    path, options = folder.file(name), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.enable_mem_pattern = False  # it is kept for each shape, and shapes seldom recur
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors have no base of their own
        problem = f"cannot be run ({error}). Upgrade onnxruntime, or export the model anew."
        raise InputError(path, None, problem) from error


class Scorer:
    def __init__(self, folder: ExportFolder, cores: int) -> None:
        self.cores, self.width = cores, folder.rules["scores"]

    def __call__(self, examples: Sequence[Any]) -> Array:
        raise NotImplementedError

    def each(self, function: Callable[[Any], Any], batches: Sequence[Any]) -> Iterable[Any]:
        """Cores take whole batches: one step of a recurrent layer is too small to share."""
        if self.cores == 1 or len(batches) < 2:
            return map(function, batches)
        with ThreadPoolExecutor(self.cores) as pool:
            return list(pool.map(function, batches))


class NetworkScorer(Scorer):
    def __init__(self, folder: ExportFolder, cores: int, by_word: bool) -> None:
        super().__init__(folder, cores)
        self.by_word, self.batch_tokens = by_word, BATCH_TOKENS
        self.feeds = {name: feed_of(folder, rule) for name, rule in folder.rules["inputs"].items()}
        self.words, self.sentences = _session(folder, WORDS), _session(folder, SENTENCES)
        self.names = [output.name for output in self.words.get_outputs()]
        self.cache, self.lock = WordCache(self._vectors), threading.Lock()

    def __call__(self, examples: Sequence[Any]) -> Array:
        if self.by_word:
            sentences = [example.words for example in examples if example.words]
        else:
            sentences = [example.words or [""] for example in examples]
        if len(sentences) == 1:  # as a server is often asked
            with self.lock:
                rows = self.cache.rows(sentences[0])[:, None]
                given = self.cache.tables | {"rows": rows, "lengths": np.array([len(rows)])}
                return np.reshape(self.sentences.run(None, given)[0], (-1, self.width))
        # A part has no more words than the cache holds, unless it is one sentence.
        parts = np.cumsum(list(map(len, sentences))) // self.cache.size
        cuts = [*np.flatnonzero(np.diff(parts, prepend=-1)).tolist(), len(sentences)]
        with self.lock:
            found = [self._part(sentences[first:last]) for first, last in pairwise(cuts)]
        return np.concatenate([np.zeros((0, self.width), np.float32), *found])

    def _vectors(self, words: list[str]) -> dict[str, Array]:
        def run(own: list[str]) -> Any:
            return self.words.run(None, {name: feed(own) for name, feed in self.feeds.items()})

        batches = [words[at : at + _NEW_WORDS] for at in range(0, len(words), _NEW_WORDS)]
        tables = map(np.concatenate, zip(*self.each(run, batches), strict=True))
        return dict(zip(self.names, tables, strict=True))

    def _part(self, sentences: list[list[str]]) -> Array:
        rows = self.cache.rows(list(chain.from_iterable(sentences)))
        lengths = np.array(list(map(len, sentences)), np.int64)
        starts = lengths.cumsum() - lengths
        scores = np.empty((len(rows) if self.by_word else len(lengths), self.width), np.float32)

        def run(batch: Array) -> None:
            times = np.arange(lengths[batch[-1]])[:, None]
            real = times < lengths[batch]
            places = starts[batch] + times * real
            given = self.cache.tables | {"rows": rows[places], "lengths": lengths[batch]}
            (found,) = self.sentences.run(None, given)
            if self.by_word:
                scores[places[real]] = found[real]
            else:
                scores[batch] = found

        list(self.each(run, sorted_batches(lengths, self.batch_tokens)))
        return scores


class TermScorer(Scorer):
    def __init__(self, folder: ExportFolder, cores: int) -> None:
        super().__init__(folder, cores)
        terms = read_json(folder.file(TERMS))
        self.weighting, self.graph = Weighting(terms, terms["idf"]), _session(folder, TEXTS)

    def __call__(self, examples: Sequence[Any]) -> Array:
        def run(texts: list[Any]) -> Any:
            rows, values, counts = self.weighting(texts)
            ids = np.zeros((len(texts), max(1, *counts)), np.int32)
            weights, real = np.zeros(ids.shape, np.float32), np.arange(ids.shape[1]) < np.c_[counts]
            ids[real], weights[real] = rows, values
            return self.graph.run(None, {"rows": ids, "weights": weights})[0]

        scores = np.empty((len(examples), self.width), np.float32)
        batches = sorted_batches([len(one.text) for one in examples], 64 * _TEXTS)
        texts = [[examples[index] for index in batch] for batch in batches]
        for batch, found in zip(batches, self.each(run, texts), strict=True):
            scores[batch] = found
        return scores
