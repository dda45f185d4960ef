"""An encoder-decoder with attention over subwords (Luong et al. 2015, without input feeding)."""

from bisect import bisect_left
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Pair, TaskData
from unrolled.data.subwords import END, PAD, START, UNKNOWN, Subwords
from unrolled.data.tokenizer import tokenize
from unrolled.embeddings.interface import Embedding
from unrolled.embeddings.words import Words, padded
from unrolled.nn.attention import Attention, Memory
from unrolled.nn.cells import State, has_memory
from unrolled.nn.cross_entropy import linear_cross_entropy
from unrolled.nn.dropout import Dropout
from unrolled.nn.recurrent import Stack, bidirectional, real_steps
from unrolled.nn.search import beam_search
from unrolled.nn.table import Table
from unrolled.settings.tasks import Translation
from unrolled.tasks.model import TaskModel

_REMEMBERED = 1 << 18  # sentences whose pieces are kept between epochs


class _Source(NamedTuple):
    pieces: list[int]  # ending with the end mark
    words: list[str]
    word_of_piece: list[int]


class Translator(TaskModel[Pair, str]):
    """A pretrained embedding reads the source's words, and each piece gets its word's vector.

    The vectors of the source pieces under attention are added straight to the output, after
    Nguyen and Chiang (2018). Attention then pays from the first step, and is learned sooner.
    """

    def __init__(
        self, settings: Translation, embedding: Embedding, source: Subwords, target: Subwords
    ) -> None:
        super().__init__(settings, embedding)
        self.settings = model = settings.model
        self.decoding = settings.decoding
        self.source, self.target = source, target
        self._source = lru_cache(_REMEMBERED)(self._split_source)
        self._target = lru_cache(_REMEMBERED)(target.encode)

        size, hidden = model.piece_size, model.hidden
        self.target_table = Table(len(target), size, spread=1)  # also the output layer
        self.source_table = (
            None if source.proto == target.proto else Table(len(source), size, spread=1)
        )
        width = size + embedding.width
        shape = (model.cell, width, hidden, model.layers, model.dropout)
        self.encoder = bidirectional(*shape, model.residual, model.learned_start)
        self.bridge = nn.Linear(2 * hidden, model.layers * hidden)
        self.decoder = Stack(model.cell, size, hidden, model.layers, model.dropout, model.residual)
        self.attention = Attention(hidden, 2 * hidden)
        self.combine = nn.Linear(3 * hidden, size)
        self.bias = nn.Parameter(torch.zeros(len(target)))
        self.dropout = Dropout(model.dropout)

    @classmethod
    def create(
        cls, settings: Translation, embedding: Embedding, data: TaskData, train: list[Pair]
    ) -> Self:
        return cls.read_parts(settings, embedding, data.folder)

    @classmethod
    def read_parts(cls, settings: Translation, embedding: Embedding, folder: Path) -> Self:
        sides = (Subwords((folder / f"{side}.spm").read_bytes()) for side in ("source", "target"))
        return cls(settings, embedding, *sides)

    def write_parts(self, folder: Path) -> None:
        (folder / "source.spm").write_bytes(self.source.proto)
        (folder / "target.spm").write_bytes(self.target.proto)

    def words(self, example: Pair) -> list[str]:
        return self._source(example.source).words

    def length(self, example: Pair) -> int:
        return max(len(self._source(example.source).pieces), len(self._target(example.target)) + 1)

    def encode(self, batch: list[Pair]) -> tuple[Memory, list[State]]:
        """What attention reads, and the decoder's first state."""
        sources = [self._source(pair.source) for pair in batch]
        pieces, lengths = padded([source.pieces for source in sources], self.device)
        x = own = (self.source_table or self.target_table)(pieces)
        if self.embedding.width:
            vectors = self.embedding(Words([source.words for source in sources], self.device))
            index, _ = padded([source.word_of_piece for source in sources], self.device)
            rows = index + vectors.shape[1] * torch.arange(len(batch), device=self.device)[:, None]
            x = torch.cat([x, F.embedding(rows, vectors.flatten(0, 1))], -1)
        states, real = self.encoder(x, lengths), real_steps(lengths, pieces.shape[1])
        summary = (states * real[..., None]).sum(1) / lengths[:, None]
        first = self.bridge(summary).tanh().float()[None].chunk(self.settings.layers, -1)
        start = [h.contiguous() for h in first]
        memory = Memory(self.attention.keys(states), torch.cat([states, own.to(states)], -1), real)
        return memory, [(h, h) if has_memory(self.settings.cell) else h for h in start]

    def decode(
        self, previous: Tensor, memory: Memory, states: list[State]
    ) -> tuple[Tensor, list[State]]:
        """Outputs (sources, queries, size) after ``previous``, (sources * hypotheses, time)."""
        layers, states = self.decoder(self.target_table(previous), states)
        queries = layers[-1].reshape(len(memory.keys), -1, self.settings.hidden)
        widths = [2 * self.settings.hidden, self.settings.piece_size]
        context, attended_pieces = self.attention(queries, memory).split(widths, -1)
        joined = torch.cat([queries, context], -1)
        return self.combine(self.dropout(joined)) + attended_pieces, states

    def log_probabilities(self, outputs: Tensor) -> Tensor:
        """Over the pieces that can be written."""
        logits = F.linear(outputs, self.target_table.weight, self.bias)
        logits[..., [PAD, START, UNKNOWN]] = -torch.inf
        return logits.log_softmax(-1)

    def loss(self, batch: list[Pair]) -> Tensor:
        ids, _ = padded([[START, *self._target(pair.target), END] for pair in batch], self.device)
        outputs, _ = self.decode(ids[:, :-1], *self.encode(batch))
        targets = ids[:, 1:].flatten()
        real = (targets != PAD).nonzero()[:, 0]
        hidden, smoothing = (
            outputs.flatten(0, 1).index_select(0, real),
            self.settings.label_smoothing,
        )
        weight = self.target_table.weight
        return linear_cross_entropy(hidden, weight, self.bias, targets[real], smoothing)

    def predict_batch(self, batch: list[Pair], quick: bool) -> list[str]:
        beam = 1 if quick else self.decoding.beam
        memory, states = self.encode(batch)
        limits = 2 * memory.real.sum(1) + 10
        decoder = Hypotheses(self, memory, states, beam)
        found = beam_search(decoder, limits, beam, self.decoding.length_penalty, START, END)
        return [
            self.target.decode(best.tokens) if pair.source.strip() else ""
            for pair, best in zip(batch, found, strict=True)
        ]

    def _split_source(self, text: str) -> _Source:
        tokens = tokenize(text)
        starts = [token.start for token in tokens]
        owners = [max(0, bisect_left(starts, end) - 1) for end in self.source.ends(text)]
        words = [token.word for token in tokens] or [""]
        return _Source([*self.source.encode(text), END], words, [*owners, len(words) - 1])


class Hypotheses:
    """The decoder's state in beam search. A source's hypotheses share one copy of its memory."""

    def __init__(self, model: Translator, memory: Memory, states: list[State], beam: int) -> None:
        self.model, self.memory, self.beam = model, memory, beam
        sources = torch.arange(len(memory.keys), device=model.device)
        self.states = _select(states, sources.repeat_interleave(beam))

    def step(self, previous: Tensor) -> Tensor:
        outputs, self.states = self.model.decode(previous.reshape(-1, 1), self.memory, self.states)
        return self.model.log_probabilities(outputs)

    def keep(self, inputs: Tensor, parents: Tensor) -> None:
        self.states = _select(self.states, (inputs[:, None] * self.beam + parents).flatten())
        if len(inputs) < len(self.memory.keys):
            self.memory = Memory(*(part[inputs] for part in self.memory))


def _select(states: list[State], rows: Tensor) -> list[State]:
    return [
        tuple(part[:, rows] for part in state) if isinstance(state, tuple) else state[:, rows]
        for state in states
    ]
