"""A translator: subword tables and an output layer around an encoder-decoder.

Beam search runs with one translator, or with the mean of several translators' probabilities.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.batching import map_batches
from unrolled.data.limits import check_text
from unrolled.data.tokenizer import tokenize
from unrolled.embeddings.interface import Embedder, Words
from unrolled.nn.cells import State, selected
from unrolled.nn.layers import LookupTable
from unrolled.nn.padding import padded
from unrolled.nn.search import beam_search
from unrolled.nn.softmax import linear_cross_entropy
from unrolled.scoring.results import Shape
from unrolled.settings.tasks import Task
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation import sentences
from unrolled.tasks.translation.copying import Copying
from unrolled.tasks.translation.encoder_decoder import DecoderOutput, EncoderDecoder, Memory
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.sentences import Candidate
from unrolled.tasks.translation.settings import Decoding, Translation
from unrolled.tasks.translation.subwords import END, PAD, START, UNKNOWN, Subwords

_SOURCE = 10_000  # characters
_REMEMBERED = 1 << 18  # sentences whose pieces are kept between epochs
_HYPOTHESIS_TOKENS = 16384  # in a batch: source pieces times the beam


class _Source(NamedTuple):
    pieces: list[int]  # ending with the end mark
    words: list[str]
    word_of_piece: list[int]


class TranslatorNetwork(TaskNetwork[Pair, str]):
    """A pretrained embedding reads the source's words, and each piece gets its word's vector."""

    most_characters, most_words = sentences.TEXT, ()

    def __init__(
        self, settings: Task, embedding: Embedder, source: Subwords, target: Subwords
    ) -> None:
        super().__init__(settings, embedding)
        assert isinstance(settings, Translation)
        self.settings = model = settings.model
        self.decoding = settings.decoding
        self.source, self.target = source, Subwords(target.proto, model.right_to_left)
        self._source = lru_cache(_REMEMBERED)(self._split_source)
        self._target = lru_cache(_REMEMBERED)(self.target.encode)

        size = model.piece_size
        self.target_table = LookupTable(len(target), size, spread=1)
        is_joint = source.proto == target.proto
        self.source_table = None if is_joint else LookupTable(len(source), size, spread=1)
        self.output_table = None if model.tied else LookupTable(len(target), size, spread=1)
        self.network = EncoderDecoder(model, embedding.width)
        self.bias = nn.Parameter(torch.zeros(len(target)))

    @classmethod
    def create(cls, settings: Task, embedding: Embedder, data: TaskData, train: list[Pair]) -> Self:
        return cls.read_parts(settings, embedding, data.folder)

    @classmethod
    def read_parts(cls, settings: Task, embedding: Embedder, folder: Path) -> Self:
        sides = (Subwords.load(folder / f"{side}.spm") for side in ("source", "target"))
        return cls(settings, embedding, *sides)

    def grown(self, settings: Task, embedding: Embedder, train: list[Pair]) -> Self:
        """The old subwords can spell anything."""
        return type(self)(settings, embedding, self.source, self.target)

    def write_parts(self, folder: Path) -> None:
        (folder / "source.spm").write_bytes(self.source.proto)
        (folder / "target.spm").write_bytes(self.target.proto)

    def sentences(self, example: Pair) -> list[list[str]]:
        return [self._source(example.source).words]

    def length(self, example: Pair) -> int:
        return max(len(self._source(example.source).pieces), len(self._target(example.target)) + 1)

    def shape(self) -> Shape:
        weights = sum(w.numel() for name, w in self.named_parameters() if "embedding." not in name)
        return cast(Shape, self.settings.model_dump() | {"weights": weights})

    def encode(self, texts: list[str]) -> tuple[Memory, State]:
        """What the decoder can look up, and its first state."""
        sources = [self._source(text) for text in texts]
        pieces, lengths = padded([source.pieces for source in sources], self.device)
        learned = self._read(self.source_table or self.target_table, pieces)
        pretrained = learned[..., :0]
        if self.embedding.width:
            vectors = self.embedding(Words([source.words for source in sources], self.device))
            index, _ = padded([source.word_of_piece for source in sources], self.device)
            rows = index + vectors.shape[1] * torch.arange(len(texts), device=self.device)[:, None]
            pretrained = F.embedding(rows, vectors.flatten(0, 1))
        return self.network.encode(learned, pretrained, lengths)

    def decode(self, previous: Tensor, memory: Memory, state: State) -> DecoderOutput:
        """After the pieces ``previous``, (sources * hypotheses, time)."""
        read = previous if self.settings.previous_word else torch.full_like(previous, START)
        return self.network.decode(self._read(self.target_table, read), memory, state)

    def _read(self, table: LookupTable, pieces: Tensor) -> Tensor:
        if not (self.training and self.settings.word_dropout):
            return table(pieces)
        kept = F.dropout(self.bias.new_ones(pieces.shape), self.settings.word_dropout)
        return table(pieces) * kept[..., None]

    def logits(self, outputs: Tensor) -> Tensor:
        """Minus infinity for the pieces that cannot be written."""
        bias = self.bias.clone()
        bias[[PAD, START, UNKNOWN]] = -torch.inf
        return F.linear(outputs, (self.output_table or self.target_table).weight, bias)

    def forced(self, batch: list[Pair]) -> tuple[DecoderOutput, Tensor]:
        """The decoder led along the targets, and their pieces, (pairs, time), with end marks."""
        ids, _ = padded([[START, *self._target(pair.target), END] for pair in batch], self.device)
        distinct: dict[str, int] = {}
        rows = [distinct.setdefault(pair.source, len(distinct)) for pair in batch]
        memory, state = self.encode(list(distinct))
        if len(distinct) < len(batch):  # as in an n-best list
            index = torch.tensor(rows, device=self.device)
            memory, state = memory.of(index), selected(state, index)
        return self.decode(ids[:, :-1], memory, state), ids[:, 1:]

    def loss(self, batch: list[Pair]) -> Tensor:
        decoded, targets = self.forced(batch)
        real = (targets.flatten() != PAD).nonzero()[:, 0]
        return linear_cross_entropy(
            decoded.outputs.flatten(0, 1).index_select(0, real),
            (self.output_table or self.target_table).weight,
            self.bias,
            targets.flatten()[real],
            self.settings.label_smoothing,
        )

    @torch.no_grad()
    def log_probabilities(self, pairs: list[Pair]) -> list[float]:
        """Of each target, with its end mark, given its source."""

        def of(batch: list[Pair]) -> list[float]:
            decoded, targets = self.forced(batch)
            logits = self.logits(decoded.outputs).flatten(0, 1)
            losses = F.cross_entropy(logits, targets.flatten(), ignore_index=PAD, reduction="none")
            return losses.view(targets.shape).sum(1).neg().tolist()

        longest: dict[str, int] = {}  # so that the candidates of a source share a batch
        for pair in pairs:
            longest[pair.source] = max(longest.get(pair.source, 0), self.length(pair))
        return map_batches(of, pairs, [longest[p.source] for p in pairs], self.prediction_tokens)

    def predict_batch(self, batch: list[Pair], quick: bool) -> list[str]:
        for pair in batch:  # of labelled files, which are not split
            check_text(pair.source, f"source that starts {pair.source[:40]!r}", _SOURCE)
        decoding = self.decoding.model_copy(update={"beam": 1}) if quick else self.decoding
        return [best.text for (best,) in search([self], [p.source for p in batch], decoding)]

    def _split_source(self, text: str) -> _Source:
        tokens = tokenize(text)
        starts = [token.start for token in tokens]
        owners = [max(0, bisect_left(starts, end) - 1) for end in self.source.ends(text)]
        words = [token.word for token in tokens] or [""]
        return _Source([*self.source.encode(text), END], words, [*owners, len(words) - 1])


@torch.no_grad()
def n_best(
    models: Sequence[TranslatorNetwork], sources: list[str], decoding: Decoding, count: int = 1
) -> list[list[Candidate]]:
    """Up to ``count`` distinct translations of each source, best first."""
    lengths = [len(models[0].source.encode(source)) + 1 for source in sources]
    tokens = max(1, _HYPOTHESIS_TOKENS // decoding.beam)
    return map_batches(lambda part: search(models, part, decoding, count), sources, lengths, tokens)


def search(
    models: Sequence[TranslatorNetwork], sources: list[str], decoding: Decoding, count: int = 1
) -> list[list[Candidate]]:
    """The same for one batch. A source with nothing to translate comes back as it is."""
    copyings = list(map(Copying, sources))
    hypotheses = Hypotheses(models, [copying.shown for copying in copyings], decoding.beam)
    pieces = torch.stack([memory.real.sum(1) for memory in hypotheses.memories]).amax(0)
    limits, marks = 2 * pieces + 10, (START, END)
    outputs = beam_search(hypotheses, limits, decoding.beam, decoding.length_penalty, marks, count)
    lists = []
    for copying, ranked in zip(copyings, outputs, strict=True):
        scores: dict[str, float] = {copying.mended(""): 0} if copying.is_all_kept else {}
        for tokens, score in () if copying.is_all_kept else ranked:
            scores.setdefault(copying.mended(models[0].target.decode(tokens)), score)
        lists.append([Candidate(*entry) for entry in scores.items()])
    return lists


class Hypotheses:
    """Each model's state for ``beam`` hypotheses a source."""

    def __init__(self, models: Sequence[TranslatorNetwork], sources: list[str], beam: int) -> None:
        self.models, self.beam = models, beam
        rows = torch.arange(len(sources), device=models[0].device).repeat_interleave(beam)
        encoded = [model.encode(sources) for model in models]
        self.memories = [memory for memory, _ in encoded]
        self.states = [selected(state, rows) for _, state in encoded]

    def step(self, previous: Tensor) -> Tensor:
        logits = []
        for index, (model, memory) in enumerate(zip(self.models, self.memories, strict=True)):
            decoded = model.decode(previous.reshape(-1, 1), memory, self.states[index])
            self.states[index] = decoded.state
            logits.append(model.logits(decoded.outputs.view(*previous.shape, -1)))
        if len(logits) == 1:
            return logits[0].log_softmax(-1)
        total = logits[0].softmax(-1)
        for other in logits[1:]:
            total += other.softmax(-1)
        return total.div_(len(logits)).log_()

    def keep(self, inputs: Tensor, parents: Tensor) -> None:
        self.states = selected(self.states, (inputs[:, None] * self.beam + parents).flatten())
        if len(inputs) < len(self.memories[0].real):
            self.memories = [memory.of(inputs) for memory in self.memories]
