"""The biLM stage: train on a corpus, and report exact perplexity in both directions."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from unrolled.data.corpus import Corpus, pieces
from unrolled.data.privacy import Census
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.declaration import Job
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.objective import LanguageModelling, Text, perplexities, token_scores
from unrolled.embeddings.bilm.spec import BiLMSettings
from unrolled.errors import UserError
from unrolled.language.scores import SPLITS, counted, save_tokens
from unrolled.scoring.results import Details, Results, Score
from unrolled.settings.training import Compute
from unrolled.training import process_group
from unrolled.training.device import claim_device
from unrolled.training.loop import train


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
