"""An export as a predictor. Its scorers run the graphs in ONNX Runtime.

A network is two graphs. That of words runs once for each distinct word, and its vectors are
cached. That of sentences looks them up, and does the rest.
"""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import chain, compress, groupby, pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from unrolled.data.batching import sorted_batches
from unrolled.data.examples import Worded
from unrolled.data.passages import filled, in_context, place_of
from unrolled.data.vocabulary import Vocabulary, WordPieces, spelt
from unrolled.errors import InputError, UserError
from unrolled.runtime import decoders
from unrolled.runtime.asking import USUAL_SHARE, Asking, Model
from unrolled.runtime.decoders import AnyDecoder, Floats, Ints
from unrolled.runtime.encoder import ExportedEncoder
from unrolled.runtime.predictor import Calibration, Predictor, Record, Scorer, Tokenizer
from unrolled.runtime.terms import Weighting, likeness
from unrolled.saved.folders import RULES, ExportFolder
from unrolled.storage import read_json

if TYPE_CHECKING:  # only a model that reads pieces needs it
    import tokenizers

WORDS, SENTENCES, TEXTS, TERMS = "words.onnx", "sentences.onnx", "texts.onnx", "terms.json"
TEACHER_RULES, OF_TEACHER = "teacher.json", "teacher-"  # the latter starts its other files' names
ENCODER, ENCODER_PIECES = f"{OF_TEACHER}encoder.onnx", f"{OF_TEACHER}tokenizer.json"
# The kinds that can be exported, which are also the names of the decoders in `rules.json`.
DECODERS: dict[str, type[AnyDecoder]] = {
    "tagging": decoders.Tags,
    "labelling": decoders.WordLabels,
    "classification": decoders.BestLabel,
    "spans": decoders.Spans,
    "multilabel": decoders.SomeLabels,
}
BATCH_TOKENS, CACHE_BYTES = 1280, 28 << 20
_NEW_WORDS, _TEXTS = 256, 64  # in a batch
_MOST_WORDS, _FEWEST_WORDS, _LONGEST = 100_000, 2_000, 200  # in the cache

_READ_TOGETHER = 4096  # words, by a teacher

Tables = dict[str, Floats]  # each (words, width)
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def load_export(path: Path, cores: int = 1, teacher_share: float | None = None) -> Predictor:
    if cores < 1:
        raise UserError(f"cores is {cores}. Ask for one or more.")
    folder = ExportFolder(path)
    rules, kind = folder.rules, folder.rules["kind"]
    if kind not in DECODERS:
        raise InputError(path / RULES, None, f"is of the kind {kind}. Upgrade unrolled.")
    decoder = decoder_of(rules)
    scorer: Scorer = (
        NetworkScorer(folder, rules, cores) if rules["inputs"] else TermScorer(folder, cores)
    )
    if share := checked_share(path, teacher_share, TEACHER_RULES in folder.sums):
        theirs = read_json(folder.file(TEACHER_RULES))
        teacher = Model(TeacherScorer(folder, theirs, cores), decoder_of(theirs))
        scorer = Asking(Model(scorer, decoder), teacher, theirs["doubt_by_share"], share)
    tokenizer = Tokenizer(rules["language"], rules["tokenizing"])
    calibration = Calibration(**rules["calibration"])
    return Predictor(kind, tokenizer, scorer, decoder, calibration, rules.get("least_likeness"))


def checked_share(path: Path, share: float | None, has_teacher: bool) -> float:
    if share is None:
        return USUAL_SHARE if has_teacher else 0
    if not 0 <= share <= 1:
        raise UserError(f"The teacher's share is {share}. Give one from 0 to 1.")
    if share and not has_teacher:
        remedy = "Export a student with --with-teacher, and use that folder."
        raise InputError(path, None, f"holds no teacher to ask. {remedy}")
    return share


def decoder_of(rules: Record) -> AnyDecoder:
    return DECODERS[rules.get("decoded_as") or rules["kind"]](**rules["decoder"])


class NetworkScorer:
    prefix = ""  # of its files

    def __init__(self, folder: ExportFolder, rules: Record, cores: int) -> None:
        self.cores, self.tags = cores, rules["scores"]
        self.width = self.tags + ("least_likeness" in rules)  # that comes after a text's scores
        self.by_word, self.batch_tokens = decoder_of(rules).by_word, BATCH_TOKENS
        self.feeds = {name: _feed(folder, rule) for name, rule in rules["inputs"].items()}
        self.words = _session(folder, self.prefix + WORDS)
        self.sentences = _session(folder, self.prefix + SENTENCES)
        self.names = [output.name for output in self.words.get_outputs()]
        self.lock = threading.Lock()

    @cached_property
    def cache(self) -> "WordCache":
        return WordCache(self._vectors)

    def scores(self, examples: Sequence[Worded]) -> Floats:
        return self._outputs(examples)[:, : self.tags]

    def scores_and_likeness(self, examples: Sequence[Worded]) -> tuple[Floats, Floats]:
        outputs = self._outputs(examples)
        return outputs[:, :-1], outputs[:, -1]

    def _outputs(self, examples: Sequence[Worded]) -> Floats:
        sentences = self._sentences(examples)
        if len(sentences) == 1:  # as a server is often asked
            with self.lock:
                rows = self.cache.rows(sentences[0])[:, None]
                found = self._run(self.cache.tables, rows, np.array([len(rows)]))
                self.cache.shrink()
                return found.reshape(-1, self.width)
        scores = [np.zeros((0, self.width), np.float32)]
        with self.lock:
            # A part has no more words than the cache holds, unless it is one sentence.
            parts = np.cumsum(list(map(len, sentences))) // self.cache.size
            cuts = [*np.flatnonzero(np.diff(parts, prepend=-1)).tolist(), len(sentences)]
            for part in (sentences[first:last] for first, last in pairwise(cuts)):
                rows = self.cache.rows(list(chain.from_iterable(part)))
                scores.append(self._part(part, self.cache.tables, rows))
            self.cache.shrink()
        return np.concatenate(scores)

    def _sentences(self, examples: Sequence[Worded]) -> list[list[str]]:
        if self.by_word:
            return [example.words for example in examples if example.words]
        return [example.words or [""] for example in examples]

    def _run(self, tables: Tables, rows: Ints, lengths: Ints) -> Floats:
        """From the tables' (time, batch) rows, to (time, batch, tags) or (batch, tags)."""
        outputs = self.sentences.run(None, {**tables, "rows": rows, "lengths": lengths})
        return np.column_stack(outputs) if len(outputs) > 1 else outputs[0]

    def _vectors(self, words: list[str], **more: Floats) -> Tables:
        """``more`` are further inputs of the graph, with a row for each word."""

        def run(batch: slice) -> list[Floats]:
            inputs = {name: feed(words[batch]) for name, feed in self.feeds.items()}
            return self.words.run(None, inputs | {name: x[batch] for name, x in more.items()})

        batches = [slice(at, at + _NEW_WORDS) for at in range(0, len(words), _NEW_WORDS)]
        tables = map(np.concatenate, zip(*_each(run, batches, self.cores), strict=True))
        return dict(zip(self.names, tables, strict=True))

    def _part(self, sentences: list[list[str]], tables: Tables, rows: Ints) -> Floats:
        lengths = np.array(list(map(len, sentences)), np.int64)
        starts = lengths.cumsum() - lengths
        scores = np.empty((len(rows) if self.by_word else len(lengths), self.width), np.float32)

        def run(batch: Ints) -> None:
            times = np.arange(lengths[batch[-1]])[:, None]
            real = times < lengths[batch]  # (time, batch)
            places = starts[batch] + times * real
            padded = self._run(tables, rows[places], lengths[batch])
            if self.by_word:
                scores[places[real]] = padded[real]
            else:
                scores[batch] = padded

        list(_each(run, sorted_batches(lengths, self.batch_tokens), self.cores))
        return scores


class TeacherScorer(NetworkScorer):
    """With a transformer, a word's vector depends on its sentence, and so none is cached."""

    prefix = OF_TEACHER

    def __init__(self, folder: ExportFolder, rules: Record, cores: int) -> None:
        super().__init__(folder, rules, cores)
        self.encoder = None
        if "encoder" in rules:
            # Its threads do not survive a fork, so each process has a session of its own.
            of_process = cache(lambda process: _session(folder, ENCODER, threads=cores))

            def run(outputs: list[str], inputs: dict[str, Ints]) -> list[Floats]:
                return of_process(os.getpid() if cores > 1 else 0).run(outputs, inputs)

            of_process(os.getpid() if cores > 1 else 0)  # so that a damaged file shows at once
            self.encoder = ExportedEncoder(
                rules["encoder"], _tokenizer(folder, ENCODER_PIECES), run
            )

    def scores(self, examples: Sequence[Worded]) -> Floats:
        if not (encoder := self.encoder):
            return super().scores(examples)
        sentences = self._sentences(in_context(examples) if encoder.reads_documents else examples)
        passages = (list(own) for _, own in groupby(sentences, lambda words: place_of(words)[0]))
        scores = [np.zeros((0, self.width), np.float32)]
        for some in filled(passages, lambda own: sum(map(len, own)), _READ_TOGETHER):
            words = list(chain.from_iterable(part := list(chain(*some))))
            tables = self._vectors(words, layers=encoder(part))
            scores.append(self._part(part, tables, np.arange(len(words))))
        return np.concatenate(scores)


def _tokenizer(folder: ExportFolder, name: str) -> "tokenizers.Tokenizer":
    import tokenizers

    return tokenizers.Tokenizer.from_file(str(folder.file(name)))


def _feed(folder: ExportFolder, rule: Record) -> Callable[[list[str]], Ints]:
    """One input of the graph of words, as `rules.json` describes it: (words,) or (words, ids)."""
    if rule["type"] == "bytes":
        return lambda words: spelt(words, rule["max_bytes"])
    if rule["type"] in ("pieces", "any_case_pieces"):
        pieces = WordPieces(
            _tokenizer(folder, rule["file"]), rule["unknown"], rule["type"] != "pieces"
        )
        return lambda words: _padded(list(map(pieces.split, words)))
    vocabulary = Vocabulary(read_json(folder.file(rule["file"]))["words"], rule["case"] == "lower")
    find = vocabulary.nearest_ids if rule["case"] == "exact, then lower" else vocabulary.ids
    return lambda words: np.array(find(words), np.int32)


def _padded(rows: list[list[int]]) -> Ints:
    counts = np.array(list(map(len, rows)))
    ids = np.full((len(rows), counts.max()), -1, np.int32)
    ids[np.arange(ids.shape[1]) < counts[:, None]] = list(chain.from_iterable(rows))
    return ids


class WordCache:
    """The vectors of the words met lately. When it is full, the half used least makes room."""

    _free: Ints  # rows
    _uses: Floats  # (rows,)

    def __init__(self, compute: Callable[[list[str]], Tables]) -> None:
        self.compute, sample = compute, compute([""])
        each = sum(row.nbytes for row in sample.values())
        self.size = min(max(CACHE_BYTES // each, _FEWEST_WORDS), _MOST_WORDS)
        self._shapes = {name: (row.shape[1], row.dtype) for name, row in sample.items()}
        self._empty(self.size)

    def rows(self, words: list[str]) -> Ints:
        """Each word's row in ``tables``, until the next call."""
        rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.intp, len(words))
        missing = rows < 0
        unknown = list(compress(words, missing.tolist()))
        if new := list(dict.fromkeys(unknown)):
            if len(new) > len(self._free) and not self._make_room(len(new), rows[~missing]):
                self._empty(max(self.size, len(set(words))))
                return self.rows(words)
            computed, places = self.compute(new), self._free[: len(new)]
            self._free = self._free[len(new) :]
            for name, table in self.tables.items():
                table[places] = computed[name]
            self._rows.update(zip(new, places.tolist(), strict=True))
            rows[missing] = list(map(self._rows.__getitem__, unknown))
            for word in (word for word in new if len(word) > _LONGEST):  # they would fill memory
                del self._rows[word]
        np.add.at(self._uses, rows, 1)
        return rows

    def shrink(self) -> None:
        """After a sentence with more distinct words than it holds."""
        if len(self._uses) > self.size:
            self._empty(self.size)

    def _empty(self, size: int) -> None:
        shapes = self._shapes.items()
        self.tables = {name: np.empty((size, width), dtype) for name, (width, dtype) in shapes}
        self._rows: dict[str, int] = {}
        self._free, self._uses = np.arange(size), np.zeros(size)

    def _make_room(self, wanted: int, needed: Ints) -> bool:
        uses = self._uses.copy()
        uses[needed] = np.inf
        freed = np.argsort(uses, kind="stable")[: max(wanted, len(uses) // 2)]
        if len(freed) < wanted or np.isinf(uses[freed[wanted - 1]]):
            return False
        self._free = np.sort(freed[np.isfinite(uses[freed])])
        self._uses = self._uses / 2
        self._uses[self._free] = 0
        kept = (self._uses > 0).tolist()
        self._rows = {word: row for word, row in self._rows.items() if kept[row]}
        return True


class TermScorer:
    """For TF-IDF."""

    def __init__(self, folder: ExportFolder, cores: int) -> None:
        self.cores, self.width = cores, folder.rules["scores"]
        terms, self.decoder = read_json(folder.file(TERMS)), decoder_of(folder.rules)
        self.weighting, self.graph = Weighting(terms, terms["idf"]), _session(folder, TEXTS)

    def scores(self, examples: Sequence[Worded]) -> Floats:
        return self.scores_and_likeness(examples)[0]

    def scores_and_likeness(self, examples: Sequence[Worded]) -> tuple[Floats, Floats]:
        def run(batch: Ints) -> None:
            rows, values, counts, known[batch] = self.weighting(
                [examples[index] for index in batch]
            )
            ids = np.zeros((len(batch), max(1, *counts)), np.int32)
            weights, real = np.zeros(ids.shape, np.float32), np.arange(ids.shape[1]) < np.c_[counts]
            ids[real], weights[real] = rows, values
            scores[batch] = self.graph.run(None, {"rows": ids, "weights": weights})[0]

        scores = np.empty((len(examples), self.width), np.float32)
        known = np.empty(len(examples), np.float32)
        batches = sorted_batches([len(example.text) for example in examples], 64 * _TEXTS)
        list(_each(run, batches, self.cores))
        return scores, likeness(self.decoder.probabilities(examples, scores), known)


class _Output(Protocol):
    name: str


class Session(Protocol):
    """ONNX Runtime's."""

    def run(
        self, outputs: list[str] | None, inputs: Mapping[str, Floats | Ints]
    ) -> list[Floats]: ...

    def get_outputs(self) -> list[_Output]: ...


def _session(folder: ExportFolder, name: str, threads: int = 1) -> Session:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    path, options = folder.file(name), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_cpu_mem_arena = False  # it would keep the most that it ever needed
    options.enable_mem_pattern = False  # it is kept for each shape, and shapes seldom recur
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors have no base of their own
        problem = f"cannot be run ({error}). Upgrade onnxruntime, or export the model anew."
        raise InputError(path, None, problem) from error


def _each(run: Callable[[Batch], Result], batches: Sequence[Batch], cores: int) -> Iterable[Result]:
    """Cores take whole batches: one step of a recurrent layer is too small to share."""
    if cores == 1 or len(batches) < 2:
        return map(run, batches)
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(run, batches))
