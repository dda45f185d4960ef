"""Neural language models: a word table, a fixed window or a recurrent stack, and a softmax.

They train on running text, with backpropagation through time cut every few steps.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unrolled.language.scores import perplexity
from unrolled.language.settings import FeedForwardModel, RecurrentModel, StreamTraining
from unrolled.language.symbols import END, Stream, Symbols
from unrolled.nn.cells import State, detached, replaced
from unrolled.nn.layers import Dropout, VariationalDropout
from unrolled.nn.padding import sent
from unrolled.nn.recurrent import Stack
from unrolled.nn.softmax import (
    AdaptiveSoftmax,
    ClassSoftmax,
    FullSoftmax,
    SampledSoftmax,
    frequency_classes,
)
from unrolled.saved.folders import read_description, read_weights, save_model
from unrolled.training.gradient import Part

TABLE_SCALE = 2.5  # rows are read this much larger than stored, so they learn faster than layers
_SCORED = 4096  # tokens at a time
_DEV_LANE = 2000  # tokens: long enough that a cold start hardly shows on the curve
_RESTARTING = 4  # one lane in this many
_GRAM_SIZES = (3, 4)  # characters, counting a mark at each end of the word
_LETTERS = 16  # a longer word is known by its last ones
_GRAM_SHARE = 0.5


class FeedForward(nn.Module):
    """tanh layers over the last few words (Bengio et al. 2003). Its state is those words."""

    def __init__(self, settings: FeedForwardModel, size: int) -> None:
        super().__init__()
        self.window = settings.window
        widths = [settings.window * size] + [settings.hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(nn.Linear(width, settings.hidden) for width in widths)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, before: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        steps = x.shape[1]
        if before is None:
            before = x.new_zeros(len(x), self.window - 1, x.shape[2])
        read = torch.cat([before, self.dropout(x)], 1)
        x = torch.cat([read[:, first : first + steps] for first in range(self.window)], -1)
        outputs: list[Tensor] = []
        for layer in self.layers:
            outputs.append(layer(self.dropout(outputs[-1]) if outputs else x).tanh())
        return outputs, read[:, steps:]


class NeuralModel(nn.Module):
    counts: Tensor

    def __init__(
        self, settings: FeedForwardModel | RecurrentModel, symbols: Symbols, counts: Tensor
    ) -> None:
        """``counts`` are each symbol's in the training text."""
        super().__init__()
        self.settings, self.symbols = settings, symbols
        self.register_buffer("counts", counts)
        size, hidden = settings.word_size or settings.hidden, settings.hidden
        self.table = None if settings.tied else nn.Embedding(len(symbols), size)
        if self.table:
            nn.init.normal_(self.table.weight, std=0.3 * size**-0.5)
        self.word_dropout = Dropout(settings.embedding_dropout)
        self.dropout = Dropout(settings.dropout)
        if isinstance(settings, FeedForwardModel):
            self.body: FeedForward | Stack = FeedForward(settings, size)
        else:
            shape = (settings.cell, size, hidden, settings.layers, settings.dropout)
            dropped = settings.variational, settings.weight_dropout
            self.body = Stack(*shape, settings.residual, settings.learned_start, *dropped)
            if settings.variational:
                self.dropout = VariationalDropout(settings.dropout)
        self.projection = nn.Identity() if size == hidden else nn.Linear(hidden, size)
        self.softmax = _output_layer(settings, size, counts)

    @property
    def device(self) -> torch.device:
        return self.counts.device

    def embed(self, ids: Tensor) -> Tensor:
        table = self.table or cast(nn.Module, self.softmax.weight)
        kept = self.word_dropout(torch.ones(len(self.symbols), device=self.device))
        return table(ids) * (TABLE_SCALE * kept[ids][..., None])

    def forward(self, ids: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """What the softmax reads after each of (batch, time) ids, and the state after the last."""
        layers, state = self.body(self.embed(ids), state)
        return TABLE_SCALE * self.projection(self.dropout(layers[-1])), state

    def pairs(self, stream: Stream) -> tuple[Tensor, Tensor]:
        """The id that is read before each token, and the token."""
        ids = torch.from_numpy(np.append(END, stream)).to(self.device)
        return ids[:-1], ids[1:]

    @torch.no_grad()
    def read(self, stream: Stream, lanes: int = 1) -> Tensor:
        """(tokens, width): the state that predicts each token.

        More ``lanes`` are faster. Each is a stretch of the text that starts without context.
        """
        inputs = self.pairs(stream)[0]
        inputs = nn.functional.pad(inputs, (0, -len(inputs) % lanes)).view(lanes, -1)
        state, outputs = None, []
        for ids in inputs.split(max(1, _SCORED // lanes), 1):
            hidden, state = self(ids, state)
            outputs.append(hidden)
        return torch.cat(outputs, 1).flatten(0, 1)[: len(stream)]

    @torch.no_grad()
    def score_states(self, hidden: Tensor, stream: Stream) -> NDArray[np.float32]:
        chunks = zip(hidden.split(_SCORED), self.pairs(stream)[1].split(_SCORED), strict=True)
        return -torch.cat([self.softmax.exact_losses(h, t) for h, t in chunks]).cpu().numpy()

    def score(self, stream: Stream, lanes: int = 1) -> NDArray[np.float32]:
        """(tokens,): log p of every token."""
        return self.score_states(self.read(stream, lanes), stream)

    @torch.no_grad()
    def advance(
        self, ids: list[int], state: State | None = None
    ) -> tuple[NDArray[np.float32], State]:
        """(symbols,): log p of every symbol after ``ids``, and the state from which to go on."""
        hidden, state = self(torch.tensor([ids], device=self.device), state)
        return self.softmax.log_probabilities(hidden[:, -1])[0].cpu().numpy(), state

    def save(self, folder: Path) -> None:
        kind = "feed_forward" if isinstance(self.body, FeedForward) else "recurrent"
        description = {"kind": kind, "settings": self.settings.model_dump()}
        save_model(folder, description, self.state_dict())
        self.symbols.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "NeuralModel":
        description, weights = read_description(folder), read_weights(folder)
        shape = FeedForwardModel if description["kind"] == "feed_forward" else RecurrentModel
        model = cls(shape(**description["settings"]), Symbols.load(folder), weights["counts"])
        model.load_state_dict(weights)
        return model.eval()


def _output_layer(
    settings: FeedForwardModel | RecurrentModel, width: int, counts: Tensor
) -> FullSoftmax | ClassSoftmax | AdaptiveSoftmax:
    match settings.output:
        case "full":
            return FullSoftmax(width, counts)
        case "sampled":  # updated densely: weight decay on the table is worth more than the time
            return SampledSoftmax(width, counts, settings.samples, sparse=False)
        case "class":
            return ClassSoftmax(width, counts, frequency_classes(counts, settings.classes))
        case "adaptive":
            return AdaptiveSoftmax(width, len(counts), settings.cutoffs)


class RunningText:
    """The text is a ring, read in lanes that start at even distances around it.

    Each epoch turns the ring by a random amount, so the cuts fall in new places.
    """

    def __init__(
        self, model: NeuralModel, train: Stream, dev: Stream, settings: StreamTraining, seed: int
    ) -> None:
        self.model, self.train, self.dev, self.seed = model, train, dev, seed
        self.steps = min(settings.steps, len(train))
        lanes = max(1, min(settings.batch_tokens, len(train)) // self.steps)
        self.lane = -(-len(train) // lanes)
        self.places = self.lane * np.arange(lanes)[:, None] + np.arange(self.steps + 1)

    def batches(self, epoch: int) -> range:
        turn = int(np.random.default_rng([self.seed, epoch]).integers(len(self.train)))
        return range(turn, turn + self.lane, self.steps)

    def ids(self, batch: int, lanes: slice | NDArray[np.intp] = slice(None)) -> Tensor:
        """(lanes, steps + 1)."""
        ids = self.train.take(self.places[lanes] + batch, mode="wrap")
        return sent(torch.from_numpy(ids).long(), self.model.device)

    def part(self, batch: int, index: int, count: int) -> Part:
        """Each part keeps to its own lanes, and so to its own state."""
        assigned = np.arange(index, len(self.places), count)
        lanes = assigned if len(assigned) else np.zeros(1, np.intp)
        restarting = sent(torch.from_numpy(lanes % _RESTARTING == 0), self.model.device)
        return Part((self.ids(batch, lanes), restarting), len(assigned) / len(self.places))

    def loss(self, inputs: tuple[Tensor, Tensor], carried: State | None) -> tuple[Tensor, State]:
        """A learned start is trained by a few lanes, which take it where a batch opens a line."""
        (ids, restarting), body = inputs, self.model.body
        start = body.start(len(ids)) if isinstance(body, Stack) else None
        if carried is not None and start is not None:
            carried = replaced(carried, start, (ids[:, 0] == END) & restarting)
        hidden, state = self.model(ids[:, :-1], carried)
        return self.model.softmax(hidden.flatten(0, 1), ids[:, 1:].flatten()), detached(state)

    def evaluate(self) -> tuple[float, dict[str, float]]:
        scores = self.model.score(self.dev, lanes=min(64, 1 + len(self.dev) // _DEV_LANE))
        loss = -float(scores.mean(dtype=np.float64))
        return -loss, {"loss": loss, "perplexity": perplexity(scores)}


def shared_grams(words: list[str]) -> list[list[str]]:
    """Each word's character n-grams that another word has too."""
    marked = [f" {word} "[-_LETTERS - 2 :] for word in words]
    grams = [{w[i : i + n] for n in _GRAM_SIZES for i in range(len(w) - n + 1)} for w in marked]
    uses = Counter(gram for word in grams for gram in word)
    return [sorted(gram for gram in word if uses[gram] > 1) for word in grams]


class SpeltTable(nn.Module):
    """Stands in for a word table, and starts equal to it.

    Words that are spelt alike share part of their vectors while they train (Takase et al. 2019):

        row(w) = own(w) + ½ · Σ_{g in w} gram(g) / √(the number of those g)
    """

    spellings: Tensor
    shares: Tensor

    def __init__(self, own: nn.Embedding, symbols: Symbols) -> None:
        super().__init__()
        grams = [[], [], *shared_grams(symbols.words)]
        ids = {gram: i for i, gram in enumerate(sorted({g for word in grams for g in word}), 1)}
        rows = [torch.tensor([ids[gram] for gram in word] or [0]) for word in grams]
        spellings = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        shares = _GRAM_SHARE * (spellings > 0).sum(1, keepdim=True).clamp(min=1) ** -0.5
        self.register_buffer("spellings", spellings, persistent=False)
        self.register_buffer("shares", shares, persistent=False)
        zeros = torch.zeros(len(ids) + 1, own.embedding_dim)
        self.own = own
        self.settled: Tensor | None = None
        self.grams = nn.EmbeddingBag.from_pretrained(zeros, freeze=False, mode="sum", padding_idx=0)

    def forward(self, ids: Tensor) -> Tensor:
        words, places = ids.unique(return_inverse=True)
        rows = self.own(words) + self.shares[words] * self.grams(self.spellings[words])
        return nn.functional.embedding(places, rows)

    @property
    def weight(self) -> Tensor:
        if self.settled is not None:
            return self.settled
        return self.own.weight + self.shares * self.grams(self.spellings)

    def train(self, mode: bool = True) -> Self:
        """Scoring reads the whole table many times, so it is summed once, on the way there."""
        self.settled = None
        if not mode:
            self.settled = self.weight.detach()
        return super().train(mode)


@contextmanager
def spelt(softmax: nn.Module, symbols: Symbols) -> Iterator[None]:
    """Afterwards the n-grams are added into the rows, so a model is no larger for them."""
    own = cast(nn.Embedding, softmax.weight)
    table = softmax.weight = SpeltTable(own, symbols).to(own.weight.device)
    yield
    with torch.no_grad():
        own.weight.copy_(table.eval().weight)
    softmax.weight = own
