"""Pretraining a biLM: it predicts each word from the left and from the right, on a corpus."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches
from unrolled.data.corpus import Corpus, pieces
from unrolled.data.privacy import Census
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.declaration import Job
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.spec import BiLMSettings, BiLMTraining
from unrolled.embeddings.interface import Words
from unrolled.errors import UserError
from unrolled.language.scores import SPLITS, counted, save_tokens
from unrolled.scoring.results import Details, Results, Score
from unrolled.settings.training import Compute
from unrolled.training import process_group
from unrolled.training.device import claim_device
from unrolled.training.gradient import Part
from unrolled.training.loop import train

SHARD = 1 << 19  # sentences
_RUNS = 512  # a shard is this many runs of sentences, from all over the corpus


class Shards:
    """A sentence's steps are its words and one boundary."""

    def __init__(self, offsets: NDArray[np.int64], tokens: int, seed: int) -> None:
        self.offsets, self.tokens, self.seed = offsets, tokens, seed
        self.count = -(-(len(offsets) - 1) // SHARD)
        self.sizes = np.array(
            [len(sorted_batches(self._sentences(shard)[1], tokens)) for shard in range(self.count)]
        )

    def batches(self, shard: int, epoch: int) -> list[Batch]:
        rows, steps = self._sentences(shard)
        turn = epoch * self.count + shard
        return [rows[batch] for batch in shuffled_batches(steps, self.tokens, self.seed, turn)]

    def _sentences(self, shard: int) -> tuple[Batch, NDArray[np.int64]]:
        """Their numbers and their steps."""
        total, run = len(self.offsets) - 1, max(1, SHARD // _RUNS)
        rows = np.add.outer(np.arange(shard * run, total, self.count * run), np.arange(run))
        rows = rows[rows < total]
        return rows, self.offsets[rows + 1] - self.offsets[rows] + 1


class Epoch(Sequence[Batch]):
    """The shards in a random order, and each one's batches likewise. It holds one shard."""

    def __init__(self, shards: Shards, epoch: int) -> None:
        self.shards, self.epoch = shards, epoch
        self.order = np.random.default_rng([shards.seed, epoch]).permutation(shards.count)
        self.starts = np.append(0, shards.sizes[self.order].cumsum())
        self._held: dict[int, list[Batch]] = {}

    def __len__(self) -> int:
        return int(self.starts[-1])

    @overload
    def __getitem__(self, index: int) -> Batch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Batch]: ...
    def __getitem__(self, index: int | slice) -> Batch | list[Batch]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        index = range(len(self))[index]
        place = int(np.searchsorted(self.starts, index, "right")) - 1
        if place not in self._held:
            self._held = {place: self.shards.batches(int(self.order[place]), self.epoch)}
        return self._held[place][index - self.starts[place]]


class Text(NamedTuple):
    """Sentence ``i`` is ``spellings[ids[offsets[i] : offsets[i + 1]]]``. None is empty."""

    spellings: NDArray[np.object_]  # (distinct words,)
    ids: NDArray[np.uint32]  # (tokens,)
    offsets: NDArray[np.int64]  # (sentences + 1,)

    @property
    def steps(self) -> NDArray[np.int64]:
        """For each sentence: its words and one boundary."""
        return np.diff(self.offsets) + 1

    def sentences(self, batch: Batch) -> list[list[str]]:
        bounds = zip(self.offsets[batch], self.offsets[batch + 1], strict=True)
        return [self.spellings[self.ids[start:end]].tolist() for start, end in bounds]


class LanguageModelling:
    def __init__(
        self, model: BiLMNetwork, train: Text, dev: Text, settings: BiLMTraining, seed: int
    ) -> None:
        """The sentences of ``train`` are already cut to ``max_length``."""
        self.model, self.train, self.dev, self.settings = model, train, dev, settings
        self.shards = Shards(train.offsets, settings.batch_tokens, seed)

    def batches(self, epoch: int) -> Epoch:
        return Epoch(self.shards, epoch)

    def part(self, batch: Batch, index: int, count: int) -> Part:
        steps = self.train.offsets[batch + 1] - self.train.offsets[batch] + 1
        rows = batch[index::count] if index < len(batch) else batch[:1]
        words = Words(self.train.sentences(rows), self.model.softmax.bias.device)
        return Part(words, float(steps[index::count].sum() / steps.sum()))

    def loss(self, words: Words, carried: None) -> tuple[Tensor, None]:
        states, targets = self.model.predictions(words)
        return self.model.softmax(states.flatten(0, 1), targets.flatten()), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        dev = perplexities(token_scores(self.model, self.dev, self.settings.dev_sentences))
        return -dev["perplexity"], {"loss": math.log(dev["perplexity"]), **dev}


@torch.no_grad()
def token_scores(
    model: BiLMNetwork, text: Text, most: int | None = None, batch_tokens: int = 4096
) -> NDArray[np.float32]:
    """(2, tokens): the exact log-probability of every word and one boundary a sentence.

    Each direction has a sentence in its own order. ``most`` sentences are taken, evenly spread.
    """
    steps = text.steps
    chosen = np.linspace(0, len(steps), min(most or len(steps), len(steps)), False).astype(np.intp)
    by_sentence: dict[int, Tensor] = {}
    for batch in (chosen[rows] for rows in sorted_batches(steps[chosen], batch_tokens)):
        states, targets = model.predictions(Words(text.sentences(batch), model.softmax.bias.device))
        losses = model.softmax.exact_losses(states.flatten(0, 1), targets.flatten()).cpu()
        by_sentence |= zip(batch, losses.view(2, -1).split(steps[batch].tolist(), 1), strict=True)
    return -torch.cat([by_sentence[index] for index in chosen], 1).numpy()


def perplexities(scores: NDArray[np.float32]) -> dict[str, float]:
    with np.errstate(over="ignore"):
        forward, backward = np.exp(-scores.mean(1, dtype=np.float64)).tolist()
    each = {"forward_perplexity": forward, "backward_perplexity": backward}
    return {"perplexity": math.sqrt(forward * backward), **each}


def text_of(corpus: Corpus, split: str, longest: int = 0, scratch: Path | None = None) -> Text:
    ids, offsets = corpus.split(split)
    cut = pieces(offsets, longest or len(ids), scratch)
    return Text(np.array(corpus.words, dtype=object), ids, cut)


def untrained(
    corpus: Corpus, settings: BiLMSettings, scratch: Path | None = None
) -> LanguageModelling:
    """A new model with its objective. Its vocabulary and counts come from train alone."""
    training = settings.training
    text = text_of(corpus, "train", training.max_length, scratch)
    census = Census()
    is_spelt = corpus.unit == "characters"  # a single symbol gives nothing away
    if not is_spelt:
        census.add_corpus(corpus.words, *corpus.split("train"))
    seen = corpus.words[: np.count_nonzero(corpus.counts)]
    ids = [i for i, word in enumerate(seen) if is_spelt or census.allows(word)]
    if not (ids := ids[: settings.model.vocabulary - 2]):
        raise UserError(f"'{corpus.name}' has no word that three different texts hold. Add text.")
    vocabulary, known = Vocabulary([seen[i] for i in ids]), corpus.counts[ids]
    counts = torch.tensor([len(text.ids) - known.sum(), *known, len(text.offsets) - 1])
    model = BiLMNetwork(settings.model, vocabulary, counts, corpus.unit)
    return LanguageModelling(model, text, text_of(corpus, "dev"), training, settings.seed)


def train_bilm(
    job: Job, name: str, corpus_folder: Path, settings: BiLMSettings, compute: Compute
) -> None:
    corpus = Corpus(corpus_folder)
    test = text_of(corpus, "test")
    with claim_device(compute, settings.seed) as device:
        objective = untrained(corpus, settings, job.scratch)
        model = objective.model.to(device)
        curve = train(model, objective, settings.training, compute, job)
        if not process_group.is_main():
            return
        model.save(job.output)
        with job.timing("test"):
            tokens = {"test": token_scores(model, test)}
        tokens["dev"] = token_scores(model, objective.dev)
    save_tokens(job.output, {split: tokens[split][0] for split in SPLITS})
    score = partial(Score, task="language_model", dataset=corpus.name, system=name)
    scores = [
        score(seed=settings.seed, split=split, metric=metric, value=value)
        for split in SPLITS
        for metric, value in perplexities(tokens[split]).items()
    ]
    lacking = np.array(model.vocabulary.ids(corpus.words)) == UNKNOWN
    unknown = np.insert(lacking[test.ids], test.offsets[1:], False)
    details = Details(parameters=sum(weight.numel() for weight in model.parameters()))
    Results(scores, [counted(model.boundary + 1, unknown)], curve, details).save(job.output)
