"""The biLM stage: train on a corpus, and report exact perplexity in both directions."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches
from unrolled.data.corpus import Corpus, pieces
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm import BiLM
from unrolled.embeddings.words import Words
from unrolled.job import Job
from unrolled.scoring.results import Results, Score
from unrolled.settings.embeddings import BiLMSettings
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device
from unrolled.training.loop import train


class LanguageModelling:
    """The biLM's objective. Its vocabulary and counts come from the training split alone."""

    def __init__(self, corpus: Corpus, settings: BiLMSettings, device: torch.device) -> None:
        self.corpus, self.settings, self.device = corpus, settings, device
        self.spellings = np.array(corpus.words, dtype=object)
        self.ids, offsets = corpus.split("train")
        self.offsets = pieces(offsets, settings.training.max_length)
        size = min(settings.model.vocabulary - 2, int(np.count_nonzero(corpus.counts)))
        counts = [corpus.counts[size:].sum(), *corpus.counts[:size], len(self.offsets) - 1]
        vocabulary = Vocabulary(corpus.words[:size])
        self.model = BiLM(settings.model, vocabulary, torch.tensor(counts), corpus.unit).to(device)

    def batches(self, epoch: int) -> list[Batch]:
        tokens = self.settings.training.batch_tokens
        return shuffled_batches(np.diff(self.offsets) + 1, tokens, self.settings.seed, epoch)

    def loss(self, batch: Batch, carried: Any) -> tuple[Tensor, None]:
        states, targets = self.model.predictions(self._words(self.ids, self.offsets, batch))
        return self.model.softmax(states.flatten(0, 1), targets.flatten()), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        found = self.perplexities("dev")
        return -found["perplexity"], {"loss": math.log(found["perplexity"]), **found}

    @torch.no_grad()
    def perplexities(self, split: str, batch_tokens: int = 4096) -> dict[str, float]:
        """Over every word and one boundary a sentence. Unknown words count as one class."""
        ids, offsets = self.corpus.split(split)
        offsets = np.unique(offsets)  # an empty line has nothing to embed
        totals = torch.zeros(2, dtype=torch.float64, device=self.device)
        for batch in sorted_batches(np.diff(offsets) + 1, batch_tokens):
            states, targets = self.model.predictions(self._words(ids, offsets, batch))
            losses = self.model.softmax.exact_losses(states.flatten(0, 1), targets.flatten())
            totals += losses.view(2, -1).double().sum(1)
        forward, backward = (totals / (len(ids) + len(offsets) - 1)).exp().tolist()
        return {
            "perplexity": math.sqrt(forward * backward),
            "forward_perplexity": forward,
            "backward_perplexity": backward,
        }

    def _words(self, ids: NDArray[np.uint32], offsets: NDArray[np.int64], batch: Batch) -> Words:
        sentences = [self.spellings[ids[offsets[i] : offsets[i + 1]]].tolist() for i in batch]
        return Words(sentences, self.device)


def train_bilm(
    job: Job, name: str, corpus_folder: Path, settings: BiLMSettings, compute: Compute
) -> None:
    corpus = Corpus(corpus_folder)
    with claim_device(compute, settings.seed) as device:
        objective = LanguageModelling(corpus, settings, device)
        curve = train(objective.model, objective, settings.training, compute, job)
        objective.model.save(job.output)
        scores = [
            Score(
                task="language_model",
                dataset=corpus.name,
                system=name,
                seed=settings.seed,
                split=split,
                metric=metric,
                value=value,
            )
            for split in ("dev", "test")
            for metric, value in objective.perplexities(split).items()
        ]
    classes = objective.model.boundary + 1
    note = f"{name}: exact softmax over {classes:,} classes; all rarer words are one of them."
    Results(scores, [note], curve).save(job.output)
