"""What the networks that read words share: their inputs, their labels, and their rows of scores."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Example
from unrolled.data.privacy import Census, texts_of
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.interface import Embedder, Words
from unrolled.errors import UserError
from unrolled.nn.characters import CharacterCNN, spell
from unrolled.nn.layers import Dropout, LookupTable
from unrolled.nn.padding import pad_rows, real_steps
from unrolled.nn.recurrent import OneWay, Stack, bidirectional
from unrolled.runtime.decoders import Floats, Search
from unrolled.scoring.results import Shape
from unrolled.settings.models import LabellerModel, Network, WordNetworkModel
from unrolled.settings.tasks import Task
from unrolled.storage import read_json, write_json
from unrolled.tasks.calibration import Thresholds, in_order_of
from unrolled.tasks.metric import E, P
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.task_data import TaskData

SHORTCUT = 0.25  # its inputs are many and large, so it would outrun the recurrent layers
MATCHES = 3  # features of a word
_STEM = 5  # characters


class Rows(NamedTuple):
    """A *row* is what gets a label: each word of an example, or the whole of it."""

    scores: Tensor  # (rows, tags)
    vectors: Tensor  # (rows, width), from which the last layer made the scores


class Transduced(NamedTuple):
    """Each head has the whole batch, one after another."""

    scores: Tensor  # (heads × batch, time, tags)
    states: Tensor  # (heads × batch, time, width)
    lengths: Tensor  # (heads × batch,)
    heads: int = 1

    def rows(self) -> Rows:
        """The mean of the heads' scores, and the first one's vectors."""
        size = len(self.lengths) // self.heads
        real = real_steps(self.lengths[:size], self.scores.shape[1])
        scores = self.scores.unflatten(0, (-1, size)).mean(0) if self.heads > 1 else self.scores
        return Rows(scores[real], self.states[:size][real])


class WordNetwork(TaskNetwork[E, P]):
    """A subclass adds its layers in :meth:`build`, and reads :meth:`inputs`.

    One that scores each word has a ``transducer``, returns its result from ``forward``, and
    gives its :meth:`losses`. One that scores whole examples gives its :meth:`rows` and its loss.
    Networks of one kind can teach each other, because they have the same rows and tags.
    """

    transducer: "Transducer | None"
    thresholds: Tensor | None  # (labels,), of one that says yes or no to each label by itself

    def __init__(
        self, settings: Task, embedding: Embedder, vocabulary: Vocabulary, labels: list[str]
    ) -> None:
        super().__init__(settings, embedding)
        self.settings = model = cast(WordNetworkModel, settings.model)
        self.vocabulary, self.labels = vocabulary, labels
        self.tags = labels  # what the scores stand for
        width = model.word_size + embedding.width
        if model.word_size:
            self.table = LookupTable(len(vocabulary), model.word_size, spread=0.1, sparse=True)
        if spelling := model.characters:
            self.characters = CharacterCNN(**spelling.model_dump(exclude={"max_bytes"}))
            width += self.characters.width
        if not width:
            raise UserError("The model has no input. Set `word_size`, or use another embedding.")
        self.projection = nn.Linear(width, model.projection) if model.projection else None
        self.width: int = model.projection or width
        self.dropout = Dropout(model.dropout)
        self.transducer = None
        self.register_buffer("thresholds", None)
        self.build()

    def build(self) -> None:
        """Add the layers that read :meth:`inputs`."""
        raise NotImplementedError

    @classmethod
    def suited_to(cls, settings: Task) -> "type[WordNetwork]":
        """The class of network that these settings ask for."""
        return cls

    @classmethod
    def create(cls, settings: Task, embedding: Embedder, data: TaskData, train: list[E]) -> Self:
        words, labels = _met(train, settings)
        vocabulary = Vocabulary(words, lowercase=True)
        return cast(Self, cls.suited_to(settings)(settings, embedding, vocabulary, labels))

    @classmethod
    def read_parts(cls, settings: Task, embedding: Embedder, folder: Path) -> Self:
        labels = read_json(folder / "labels.json")["labels"]
        vocabulary = Vocabulary.load(folder)
        return cast(Self, cls.suited_to(settings)(settings, embedding, vocabulary, labels))

    def grown(self, settings: Task, embedding: Embedder, train: list[E]) -> Self:
        words, labels = _met(train, settings)
        words = list(dict.fromkeys([*self.vocabulary.words, *words]))
        labels = list(dict.fromkeys([*self.labels, *labels]))
        return type(self)(settings, embedding, Vocabulary(words, lowercase=True), labels)

    def write_parts(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        write_json(folder / "labels.json", {"labels": self.labels})

    def inputs(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor]:
        """(sentences, time, width), and their lengths. An empty sentence is one blank word."""
        words, parts = Words([sentence or [""] for sentence in sentences], self.device), []
        if self.settings.word_size:
            known = torch.tensor(self.vocabulary.ids(words.distinct), device=words.device)
            ids = known[words.index]
            if self.training:
                dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
                ids = ids.masked_fill(dropped, UNKNOWN)
            parts.append(self.table(ids))
        parts.append(self.embedding(words))
        if self.settings.characters:
            spellings = pad_rows(spell(words.distinct, self.settings.characters.max_bytes))
            spelt = self.characters(spellings.to(words.device))
            parts.append(words.spread(F.layer_norm(spelt, spelt.shape[1:])))
        if torch.is_autocast_enabled("cpu"):  # the layers would round them anyway
            parts = [part.bfloat16() for part in parts]
        x = torch.cat(parts, -1)
        return self.projection(self.dropout(x)) if self.projection else x, words.lengths

    def shared_inputs(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor]:
        """The same, for a batch that repeats sentences. Each is read once."""
        distinct: dict[tuple[str, ...], int] = {}
        rows = [distinct.setdefault(tuple(words), len(distinct)) for words in sentences]
        x, lengths = self.inputs([list(words) for words in distinct])
        index = torch.tensor(rows, device=self.device)
        return x.index_select(0, index), lengths[index]

    def label_loss(self, scores: Tensor, labels: list[str]) -> Tensor:
        """The mean cross-entropy. A label that the model lacks counts for nothing."""
        ids = {label: index for index, label in enumerate(self.labels)}
        wanted = torch.tensor([ids.get(label, -1) for label in labels], device=self.device)
        return F.cross_entropy(scores, wanted, ignore_index=-1, reduction="sum") / len(labels)

    def rows(self, batch: list[E]) -> Rows:
        return self(batch).rows()

    def row_count(self, example: E) -> int:
        return len(example.sentences[0]) if self.transducer else 1

    @property
    def vector_width(self) -> int:
        """Of a row's vector."""
        layers = self.transducer or self.get_submodule("acceptor")
        return layers.get_parameter("output.weight").shape[1]

    def losses(self, scores: Tensor, batch: list[E]) -> Tensor:
        """From a transducer's scores. Their sum is the batch's."""
        raise NotImplementedError

    def loss(self, batch: list[E]) -> Tensor:
        scores, _, lengths, heads = self(batch)
        return self.losses(scores, batch * heads).sum() / lengths.sum()

    @property
    def heads(self) -> int:
        return 1 + len(self.transducer.others) if self.transducer else 1

    def soft_loss(self, scores: Tensor, probabilities: Tensor) -> Tensor:
        """The mean over rows, against a teacher's probabilities."""
        if self.thresholds is None:
            return F.cross_entropy(scores, probabilities)
        total = F.binary_cross_entropy_with_logits(scores, probabilities, reduction="sum")
        return total / len(scores)

    def assess(self, batch: list[E]) -> tuple[Tensor, list[P]]:
        if not self.transducer:
            return super().assess(batch)
        output = self(batch)  # once, for both
        loss = self.losses(output.scores, batch * output.heads).sum() / output.lengths.sum()
        return loss, self.decoder().best(batch, _array(output.rows().scores), quick=True)

    def predict_batch(self, batch: list[E], quick: bool) -> list[P]:
        return self.decoder().best(batch, _array(self.rows(batch).scores), quick)

    def scores(self, examples: Sequence[E]) -> Floats:
        if isinstance(self.decoder(), Search):
            return super().scores(examples)
        rows = self.each_rows(list(filter(self.row_count, examples)))
        return _array(torch.cat(rows)) if rows else np.zeros((0, len(self.tags)), np.float32)

    def scores_and_likeness(self, examples: Sequence[E]) -> tuple[Floats, Floats]:
        """Of a classifier that has its clusters."""
        assert self.clusters
        rows = self.in_batches(lambda batch: list(_array(torch.cat(self.rows(batch), 1))), examples)
        both = np.array(rows, np.float32).reshape(-1, len(self.tags) + self.vector_width)
        return both[:, : len(self.tags)], self.clusters.likeness(both[:, len(self.tags) :])

    def vectors(self, examples: Sequence[E]) -> Floats:
        """(rows, width)"""
        return _array(torch.cat(self.each_rows(examples, vectors=True)))

    def each_rows(self, examples: Sequence[E], vectors: bool = False) -> list[Tensor]:
        """Each example's scores, or else its vectors."""

        def of_batch(batch: list[E]) -> Sequence[Tensor]:
            rows, counts = self.rows(batch), list(map(self.row_count, batch))
            return (rows.vectors if vectors else rows.scores).cpu().split(counts)

        return self.in_batches(of_batch, examples)

    def tune(self, train: list[E], dev: list[E]) -> None:
        if dev and self.threshold_by_label():
            self.fit_thresholds(dev)

    def fit_thresholds(self, held_out: list[E]) -> None:
        raise NotImplementedError

    def threshold_by_label(self) -> Thresholds:
        """Empty for a network that has none to fit."""
        if self.thresholds is None:
            return {}
        return dict(zip(self.labels, self.thresholds.tolist(), strict=True))

    def set_thresholds(self, thresholds: Thresholds) -> None:
        self.get_buffer("thresholds").copy_(torch.tensor(in_order_of(self.labels, thresholds)))

    def tune_by(self, teacher: "WordNetwork", unseen: list[E]) -> None:
        """Of a student that has no dev: on raw text that it has not learned from."""

    def tune_like(self, other: Self) -> None:
        if thresholds := other.threshold_by_label():
            self.set_thresholds(thresholds)

    def shape(self) -> Shape:
        return self.transducer.shape() if self.transducer else {}


def _array(scores: Tensor) -> Floats:
    return scores.detach().float().cpu().numpy()


def _met(train: Sequence[Example], settings: Task) -> tuple[list[str], list[str]]:
    """The words of the examples that may be stored, and their labels."""
    census = Census()
    for text in texts_of(train):
        census.add(text)
    words = (word for example in train for words in example.sentences for word in words)
    labels = {label for example in train for label in getattr(example, "labels", ()) if label}
    counted = Vocabulary.counted(words, cast(WordNetworkModel, settings.model).min_count)
    return list(filter(census.allows, counted.words)), sorted(labels)


def recurrent(model: Network, width: int, both_ways: bool = True, **changes: int) -> nn.Module:
    """Layers that take (batch, time, width) and the lengths. ``changes`` replace settings."""
    model = model.model_copy(update=changes)
    shape = (model.cell, width, model.hidden, model.layers, model.dropout, model.residual)
    if both_ways:
        return bidirectional(*shape, model.learned_start)
    return OneWay(Stack(*shape, model.learned_start))


class Transducer(nn.Module):
    """Recurrent layers that give each word ``size`` scores (Irsoy and Cardie 2014)."""

    def __init__(self, settings: LabellerModel, width: int, size: int) -> None:
        super().__init__()
        self.settings, self.dropout = settings, Dropout(settings.dropout)
        self.hidden = _fitting(settings, width, size) if settings.budget else settings.hidden
        self.stack, self.output = _layers(settings, width, self.hidden, size)
        self.shortcut = nn.Linear(width, size, False) if settings.shortcut else None
        single = settings.model_copy(update={"heads": 1})
        self.others = nn.ModuleList(
            Transducer(single, width, size) for _ in range(settings.heads - 1)
        )

    def each_head(self) -> list["Transducer"]:
        return [self, *cast(Iterable[Transducer], self.others)]

    def forward(self, x: Tensor, lengths: Tensor) -> Transduced:
        """From (batch, time, width)."""
        states = self.stack(x, lengths)
        scores = self.output(self.dropout(states)).float()
        if self.shortcut:
            scores = scores + self.shortcut(self.dropout(x)) * SHORTCUT
        heads = [(scores, states, lengths), *(head(x, lengths)[:3] for head in self.others)]
        if self.others:
            scores, states, lengths = map(torch.cat, zip(*heads, strict=True))
        return Transduced(scores, states, lengths, len(heads))

    def shape(self) -> Shape:
        return Shape(
            layers=self.settings.layers,
            bidirectional=self.settings.bidirectional,
            budget=self.settings.budget,
            hidden=self.hidden,
            weights=_count((self.stack, self.output)),
        )


def _layers(
    model: LabellerModel, width: int, hidden: int, tags: int
) -> tuple[nn.Module, nn.Linear]:
    stack = recurrent(model, width, model.bidirectional, hidden=hidden)
    return stack, nn.Linear(hidden * (1 + model.bidirectional), tags)


def _count(modules: tuple[nn.Module, ...]) -> int:
    return sum(weight.numel() for module in modules for weight in module.parameters())


def _fitting(model: LabellerModel, width: int, tags: int) -> int:
    """The number of units that comes nearest to the budget."""
    budget = model.budget or 0

    def weights(hidden: int) -> int:
        with torch.device("meta"):
            return _count(_layers(model, width, hidden, tags))

    above = 1 + bisect_left(range(1, int(budget**0.5) + 1), budget, key=weights)
    return min((max(1, above - 1), above), key=lambda hidden: abs(weights(hidden) - budget))


def matches(texts: list[list[str]], others: list[list[str]], like: Tensor) -> Tensor:
    """Which words of a text recur in another, which few labels cannot teach from vectors.

    The result is (texts, time, MATCHES), as long as ``like`` (after Weissenborn et al. 2017).
    Whether the other text has the word; that over the word's count in its own text, so that rare
    ones stand out; and whether it has a word that starts alike.
    """
    features = np.zeros((*like.shape[:2], MATCHES), np.float32)
    for row, text, other in zip(features, texts, others, strict=True):
        lower, known = [word.lower() for word in text], {word.lower() for word in other}
        counts, stems = Counter(lower), {word[:_STEM] for word in known}
        for place, word in enumerate(lower):
            if word[:_STEM] in stems:
                row[place] = (word in known, (word in known) / counts[word], 1)
    return torch.from_numpy(features).to(like)
