"""A transformer, as a task reads it."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

import torch
from pydantic import ValidationError
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from unrolled.data.batching import map_batches
from unrolled.data.passages import Passage, filled, place_of
from unrolled.data.vocabulary import Window
from unrolled.data.windows import INT8_BATCH, Windows, by_length, ownership
from unrolled.embeddings.interface import BATCH_TOKENS, Embedder, Words
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.passage_cache import PassageCache
from unrolled.embeddings.transformer.int8 import Int8Encoder, int8_encoder, int8_graph, load_windows
from unrolled.embeddings.transformer.published import files_of, made_by
from unrolled.embeddings.transformer.sentences import SentenceHead, SentenceReading
from unrolled.embeddings.transformer.spec import Pinned, TransformerSettings
from unrolled.errors import InputError
from unrolled.saved.folders import read_description
from unrolled.storage import write_json
from unrolled.training.device import has_bfloat16

if TYPE_CHECKING:  # transformers takes seconds to import, and stored layers need none of it
    from unrolled.embeddings.transformer.encoder import Encoder

_LAYOUT = 2  # rises when the same text would give other stored layers
_FIXED_BATCH = 128  # pieces
_SORTED = 8192  # words whose windows are batched by length together
_RECENT = 50_000  # rows that are held of passages which were not stored
_CALIBRATION = 20_000  # words


class TransformerEmbedder(Embedder):
    """A word is the mean of its pieces.

    Frozen, it gives a learned mix of standardised layers. Unfrozen, it gives the highest of them,
    sentence by sentence, and the layers below those that train are still computed only once.
    A sentence encoder that reads whole texts gives every word its own vector for the text.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.folder, self.description = folder.resolve(), cast(Pinned, read_description(folder))
        self.settings = settings = TransformerSettings.model_validate(self.description["settings"])
        self.width, self.read = self.description["width"], settings.layers or []
        self.reads_documents = settings.documents and not unfreeze
        self.frozen_layers, self.upper = self.read, None
        if unfreeze:
            from unrolled.embeddings.transformer.encoder import Encoder

            self.read = self.read[-1:]
            self.frozen_layers = [max(0, self.read[0] - settings.tuned_layers)]
            self.upper = Encoder(self._files, self.frozen_layers[0], self.read[0], torch.float32)
            self.upper.without_table()
            self.upper.blocks.requires_grad_(True)
            self.upper.own_rate = settings.learning_rate  # type: ignore[assignment]
        self._final_norm = self.description.get("final_norm", False)
        self._as_written = self.description.get("as_written", False)
        self.sentence: SentenceReading | None = None
        self._start_mix()
        self._stored: dict[Passage, Tensor] = {}
        self._recent: dict[Passage, Tensor] = {}

    def read_whole_texts(self) -> bool:
        if "sentence" in self.description and not self.sentence:
            try:
                self.sentence = SentenceReading.model_validate(self.description["sentence"])
            except ValidationError as error:
                problem = "has settings that this release does not know. Upgrade unrolled."
                raise InputError(self.folder / "model.json", None, problem) from error
            self.width, self.read = self.sentence.width, self.read[-1:]
            self.frozen_layers, self.reads_documents = self.frozen_layers[-1:], False
            self._start_mix()
        return self.sentence is not None

    def forward(self, words: Words) -> Tensor:
        weights = self.scalars.softmax(0)[:, None] / self.deviation
        return (self._layers(words.sentences) * weights).sum(2) - (self.mean * weights).sum(0)

    def layers(self, words: Words) -> Tensor:
        return self._layers(words.sentences).float()

    @torch.no_grad()
    def calibrate(self, sentences: Sequence[Sequence[str]]) -> None:
        """A few units of such networks are tens of times larger than the rest."""
        step = 1 + sum(map(len, sentences)) // _CALIBRATION
        was_training, rows = self.training, list[Tensor]()
        self.eval()
        for batch in filled(filter(None, sentences[::step]), len, BATCH_TOKENS // 4):
            padded = zip(self._layers(batch), batch, strict=True)
            rows += [layers[: len(words)].float() for layers, words in padded]
        self.train(was_training)
        deviation, self.mean = torch.std_mean(torch.cat(rows), 0, correction=0)
        self.deviation = deviation.clamp(min=0.1 * float(deviation.median()) + 1e-6)

    def precompute(self, sentences: Sequence[Sequence[str]], cache: LayerCache) -> None:
        self._stored, self._recent = {}, {}
        if not (passages := {self._place(words)[0] for words in sentences if words}):
            return
        way = "int8" if self._is_int8 else [str(self._dtype), self.scalars.device.type]
        reader = [_LAYOUT, made_by(), way, self.settings.revision, self.settings.window]
        reader += [self.settings.layers if self._is_int8 else None, self.frozen_layers]
        reader += [bool(self.upper), self._final_norm, self._as_written]
        reader += [self.sentence.model_dump() if self.sentence else None]
        row = len(self.frozen_layers), self.description["width"] if self.upper else self.width
        self._stored = PassageCache(cache, json.dumps(reader), row).stored(
            passages, self._row_count, partial(self._computed, to_store=True)
        )

    def save(self, folder: Path) -> None:
        """Layers that were trained are among the task's own weights."""
        description = self.description
        if description.get("suits_int8") and self.settings.precision == "auto":
            taken = {"precision": "int8" if self._is_int8 else "bfloat16"}
            description = description | {"settings": description["settings"] | taken}
        write_json(folder / "model.json", dict(description))

    def _start_mix(self) -> None:
        self.scalars = nn.Parameter(torch.zeros(len(self.read)))
        self.register_buffer("mean", torch.zeros(len(self.read), self.width))
        self.register_buffer("deviation", torch.ones(len(self.read), self.width))

    def _row_count(self, passage: Passage) -> int:
        if self.upper:
            return sum(len(window.ids) for window in self.windows.of(passage))
        return 1 if self.sentence else len(passage)

    def _place(self, words: Sequence[str]) -> tuple[Passage, int]:
        return place_of(words, self._as_written, alone=not self.reads_documents)

    def _layers(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(batch, time, layers, width)"""
        places, device = list(map(self._place, sentences)), self.scalars.device
        rows = self._frozen([passage for passage, _ in places])
        if self.upper:
            split = [self.windows.of(passage) for passage, _ in places]
            windows = [window for parts in split for window in parts]
            whole = torch.cat([row[:, 0].float() for row in rows])  # a CPU's autocast refuses half
            pieces = whole.split([len(window.ids) for window in windows])
            below = pad_sequence([*pieces], batch_first=True).to(device)
            states = iter(self.upper(windows, self.read, below, self._final_norm))
            rows = [self.pooled(parts, states) for parts in split]
        if self.sentence:
            texts = pad_sequence(rows, batch_first=True).to(device)
            return texts.expand(-1, max(map(len, sentences)), -1, -1)
        placed = zip(rows, places, sentences, strict=True)
        rows = [passage[start : start + len(words)] for passage, (_, start), words in placed]
        return pad_sequence(rows, batch_first=True).to(device)

    def _frozen(self, passages: list[Passage]) -> list[Tensor]:
        held = {text: self._stored.get(text, self._recent.get(text)) for text in passages}
        missing = [text for text, rows in held.items() if rows is None]
        computed = dict(zip(missing, self._computed(missing), strict=True))
        if self.reads_documents and computed:  # its other sentences are in other batches
            self._recent |= computed
            total = sum(map(len, self._recent))
            while total > _RECENT:
                total -= len(self._recent.pop(next(iter(self._recent))))
        return [computed[text] if (rows := held[text]) is None else rows for text in passages]

    def _computed(self, passages: list[Passage], to_store: bool = False) -> Iterator[Tensor]:
        """For each passage (rows, layers, width). Below tuned layers, a row is a piece."""
        for group in filled(passages, len, _SORTED):
            split = [self.windows.of(passage) for passage in group]
            states = iter(self._states([window for parts in split for window in parts], to_store))
            for windows in split:
                if self.upper:
                    rows = torch.cat([*islice(states, len(windows))])
                else:
                    rows = self.pooled(windows, states)
                yield rows.clamp(-6e4, 6e4).half().cpu()

    def _states(self, windows: list[Window], to_store: bool) -> list[Tensor]:
        """For each window (pieces, layers, width)."""

        def read(batch: list[Window]) -> list[Tensor]:
            with torch.no_grad(), torch.autocast(self.scalars.device.type, enabled=False):
                states = self._lower(batch, self.frozen_layers, final_norm=self._final_norm)
            return [rows[: len(window.ids)] for rows, window in zip(states, batch, strict=True)]

        def read_in_one_shape(batch: list[Window]) -> list[Tensor]:
            """torch rounds by a batch's shape, and stored rows must not depend on their batch."""
            spare = _FIXED_BATCH // len(batch[0].ids) - len(batch)
            return read(batch + batch[:1] * spare)[: len(batch)]

        if self._is_int8:
            return by_length(partial(self._int8, layers=self.frozen_layers), windows, INT8_BATCH)
        if to_store and self.scalars.device.type == "cpu":
            return by_length(read_in_one_shape, windows, _FIXED_BATCH)
        return map_batches(read, windows, [len(w.ids) for w in windows], BATCH_TOKENS // 2)

    @cached_property
    def pooled(self) -> Callable[[list[Window], Iterator[Tensor]], Tensor]:
        """A passage's pieces become a row for each word, or one for the whole text."""
        if not self.sentence:
            return _by_word
        name, revision = self.settings.model, str(self.settings.revision)
        folder = files_of(name, revision, self.folder, self.sentence.files)
        return SentenceHead(self.sentence, folder)

    @cached_property
    def _files(self) -> Path:
        return files_of(self.settings.model, str(self.settings.revision), self.folder)

    @cached_property
    def windows(self) -> Windows:
        windows = Windows(self.word_windows.pieces, self.word_windows.size, self._as_written)
        return self.sentence.windows(windows) if self.sentence else windows

    @property
    def word_windows(self) -> Windows:
        return load_windows(self._files, str(self.settings.revision), self.settings.window)

    @cached_property
    def _is_int8(self) -> bool:
        """`auto` is settled by the device that first reads, and a saved model keeps to that."""
        if self.upper:
            return False
        if self.settings.precision == "auto":
            return "suits_int8" in self.description and self.scalars.device.type == "cpu"
        return self.settings.precision == "int8"

    @property
    def int8_file(self) -> Path:
        revision, layers = str(self.settings.revision), self.settings.layers or []
        return int8_graph(self._files, revision, layers, self._final_norm, self.word_windows)

    @property
    def _int8(self) -> Int8Encoder:
        return int8_encoder(self.int8_file, torch.get_num_threads())

    @property
    def _lower(self) -> "Encoder":
        from unrolled.embeddings.transformer.encoder import frozen_encoder

        return frozen_encoder(self._files, self.frozen_layers[-1], self._dtype, self.scalars.device)

    @property
    def _dtype(self) -> torch.dtype:
        reduced = self.settings.precision != "float32" and has_bfloat16(self.scalars.device)
        return torch.bfloat16 if reduced else torch.float32


def _by_word(windows: list[Window], states: Iterator[Tensor]) -> Tensor:
    """Takes the next states, one for each of a passage's windows."""
    rows = torch.cat([next(states)[: len(window.ids)] for window in windows]).float()
    pieces, words = (torch.from_numpy(one).to(rows.device) for one in ownership(windows))
    counts = words.bincount()
    sums = rows.new_zeros(len(counts), *rows.shape[1:]).index_add(0, words, rows[pieces])
    return sums / counts[:, None, None]
