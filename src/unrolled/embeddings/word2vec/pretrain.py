"""The word2vec stage: CBOW or skip-gram with negative sampling, by gensim."""

import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from numpy.typing import NDArray
from safetensors.numpy import save_file

from unrolled.data.corpus import Corpus, counts_of, pieces, spooled, stretches
from unrolled.data.privacy import FEWEST_TEXTS, MARK, Census
from unrolled.data.vocabulary import Vocabulary
from unrolled.declaration import CurvePoint, Job
from unrolled.embeddings.word2vec.spec import Word2VecSettings
from unrolled.errors import UserError
from unrolled.scoring.results import Details, Results, Score
from unrolled.scoring.word_vectors import SIMILARITY_FILES, analogy_scores, similarity_scores
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.training.progress import last_checkpoint, next_checkpoint, progress_bar

# gensim sums its loss in float32, which stops growing on a large corpus. Training a block at a
# time keeps each sum small, and gives points to resume from.
BLOCK_SENTENCES = 4000


def train_word2vec(
    job: Job, name: str, corpus_folder: Path, settings: Word2VecSettings, compute: Compute
) -> None:
    corpus = Corpus(corpus_folder)
    spellings = [word.lower() for word in corpus.words] if settings.lowercase else corpus.words
    ids, offsets, seen = _text(corpus, settings.fraction, job.scratch)
    counts: Counter[str] = Counter()
    for word, count in zip(spellings, seen.tolist(), strict=True):
        counts[word] += count
    if sum(count >= settings.min_count for count in counts.values()) < 2:
        raise UserError(f"word2vec.{name}: too few words reach `min_count`. Lower it, or add text.")
    model = Word2Vec(
        sg=settings.algorithm == "skipgram",
        vector_size=settings.size,
        window=settings.window,
        negative=settings.negative,
        sample=settings.subsample,
        min_count=settings.min_count,
        seed=settings.seed,
        workers=1,  # more would race, and no run could be repeated
    )
    model.build_vocab_from_freq(counts)
    with job.timing("training"):
        curve = _fit(job, model, ids, offsets, spellings, settings, compute.checkpoint_seconds)

    # The words that may not be stored have still been the others' contexts.
    census = Census()
    census.add_corpus(corpus.words, ids, offsets)
    words = list(filter(census.allows, model.wv.index_to_key))
    vectors = model.wv.vectors[[model.wv.key_to_index[word] for word in words]]
    description = {"kind": "word2vec", "unit": corpus.unit, "settings": settings.model_dump()}
    write_json(job.output / "model.json", description | {MARK: FEWEST_TEXTS})
    Vocabulary(words, settings.lowercase).save(job.output)
    save_file({"vectors": vectors}, job.output / "weights.safetensors")
    measured = {("analogy", "google_analogies"): analogy_scores(words, vectors)}
    for dataset in SIMILARITY_FILES:
        measured["similarity", dataset] = similarity_scores(words, vectors, dataset)
    score = partial(Score, system=name, fraction=settings.fraction, seed=settings.seed)
    scores = [
        score(task=task, dataset=dataset, split="test", metric=metric, value=value)
        for (task, dataset), values in measured.items()
        for metric, value in values.items()
    ]
    details = Details(algorithm=settings.algorithm, size=settings.size, words=len(ids))
    Results(scores, curve=curve, details=details).save(job.output)


def _text(
    corpus: Corpus, fraction: float, scratch: Path
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int64]]:
    """Of an evenly spread share of train: (tokens,) ids, their offsets, and (words,) counts."""
    ids, offsets = corpus.split("train")
    if fraction == 1:
        return ids, offsets, corpus.counts

    def kept() -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int64]]]:
        total = 0
        for first, bounds in stretches(offsets):
            lengths = np.diff(bounds)
            chosen = np.diff(np.ceil(fraction * (first + np.arange(len(bounds))))) > 0
            words = ids[bounds[0] : bounds[-1]][np.repeat(chosen, lengths)]
            yield words, total + lengths[chosen].cumsum()
            total += len(words)

    share = spooled((words for words, _ in kept()), ids.dtype, scratch)
    starts = spooled(chain([offsets[:1]], (ends for _, ends in kept())), offsets.dtype, scratch)
    return share, starts, np.minimum(counts_of(share, len(corpus.counts)), corpus.counts)


def _fit(
    job: Job,
    model: Word2Vec,
    ids: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    spellings: list[str],
    settings: Word2VecSettings,
    checkpoint_seconds: float,
) -> list[CurvePoint]:
    offsets = pieces(offsets, MAX_WORDS_IN_BATCH, job.scratch)  # gensim would drop the rest
    lookup = np.array(spellings, dtype=object)
    per_epoch = -(-(len(offsets) - 1) // BLOCK_SENTENCES)
    total = settings.epochs * per_epoch
    rates = np.linspace(settings.learning_rate, settings.learning_rate / 250, total + 1)

    path, saved_at = job.scratch / "checkpoint.npz", time.monotonic()
    losses: list[float] = []
    if last := last_checkpoint(path):
        with np.load(last) as saved:
            model.wv.vectors, model.syn1neg = saved["vectors"], saved["contexts"]
            losses = saved["losses"].tolist()

    def point(epoch: int) -> CurvePoint:
        loss = fmean(losses[(epoch - 1) * per_epoch : epoch * per_epoch])
        return {"step": epoch * per_epoch, "epoch": epoch, "train_loss": loss}

    with progress_bar(job.title, len(losses), total) as bar:
        for step in range(len(losses), total):
            epoch, block = divmod(step, per_epoch)
            order = np.random.default_rng([settings.seed, epoch]).permutation(per_epoch)
            bounds = offsets[order[block] * BLOCK_SENTENCES :][: BLOCK_SENTENCES + 1]
            text = lookup[ids[bounds[0] : bounds[-1]]].tolist()
            sentences = [text[a:b] for a, b in pairwise((bounds - bounds[0]).tolist())]
            model.random = np.random.RandomState([settings.seed, step])
            trained, _ = model.train(
                sentences,
                total_examples=len(sentences),
                epochs=1,
                start_alpha=rates[step],
                end_alpha=rates[step + 1],
                compute_loss=True,
            )
            losses.append(model.get_latest_training_loss() / max(1, trained))
            bar.update()
            if block == per_epoch - 1:
                job.log(point(epoch + 1))
            if step == total - 1 or time.monotonic() - saved_at >= checkpoint_seconds:
                with next_checkpoint(path) as file:
                    np.savez(file, vectors=model.wv.vectors, contexts=model.syn1neg, losses=losses)
                saved_at = time.monotonic()
    return [point(epoch + 1) for epoch in range(settings.epochs)]
