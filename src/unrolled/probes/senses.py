"""Whether an embedding's layers tell a word's senses apart.

`probe_senses` takes the nearest sense centroid in each layer (Peters et al. 2018, section 5.3).
`find_contexts` shows a word's nearest uses in the top layer, beside the one list of word vectors.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from unrolled.data import tokenizer
from unrolled.data.corpus import Corpus
from unrolled.data.dataset import open_dataset
from unrolled.data.readers.senses import Instance, Sensed, read_semcor, read_sense_test
from unrolled.data.vocabulary import Vocabulary
from unrolled.declaration import Job
from unrolled.embeddings.interface import Embedder, load_embedding, sentence_layers
from unrolled.embeddings.kind import is_word_table
from unrolled.errors import UserError
from unrolled.probes.stages import Contexts, SenseProbe
from unrolled.scoring.bootstrap import Tallies, run_name, save_tallies
from unrolled.scoring.results import Results, Score
from unrolled.scoring.word_vectors import nearest_words, unit_vectors
from unrolled.settings.data import Source
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.training.device import claim_device

Lemma = tuple[str, str]


def probe_senses(
    job: Job,
    name: str,
    train_folder: Path,
    test_folder: Path,
    embedding_folder: Path,
    settings: SenseProbe,
    compute: Compute,
) -> None:
    with open_dataset(train_folder, Source(source=settings.train)) as dataset:
        train = [sentence for path in dataset.files("train") for sentence in read_semcor(path)]
    with open_dataset(test_folder, Source(source=settings.test, train=[])) as dataset:
        texts = dataset.matching(f"{settings.part}.data.xml")[0]
        keys = dataset.matching(f"{settings.part}.gold.key.txt")[0]
        test = [sentence for sentence in read_sense_test(texts, keys) if sentence.instances]
    with claim_device(compute, 0) as device:
        embedding = load_embedding(embedding_folder).to(device).eval()
        tallies, covered = tally_senses(embedding, train, test, device)
    run = partial(Score, task=name, dataset=settings.test, split="test", metric="accuracy")
    scores = [
        run(system=system, value=100 * counts[:, 0].sum() / counts[:, 1].sum())
        for system, counts in tallies.items()
    ]
    total = sum(len(sentence.instances) for sentence in test)
    notes = [
        f"Each row takes the nearest centroid, by cosine, of the lemma's senses in {settings.train}"
        f", in one layer of {settings.embedding}; layer0 has no context. memorise takes the "
        "lemma's most frequent sense there.",
        f"Of {total:,} instances in {settings.part}, {total - covered:,} have a lemma that "
        f"{settings.train} lacks. They count as wrong in every row.",
    ]
    Results(scores, notes).save(job.output)
    save_tallies(job.output, {run_name(system): counts for system, counts in tallies.items()})


def tally_senses(
    embedding: Embedder, train: list[Sensed], test: list[Sensed], device: torch.device
) -> tuple[dict[str, Tallies], int]:
    """For each system and test sentence, right and all instances; and how many could be right."""
    wanted = {instance.lemma for sentence in test for instance in sentence.instances}
    counts: dict[Lemma, Counter[str]] = defaultdict(Counter)
    for instance in (i for sentence in train for i in sentence.instances if i.lemma in wanted):
        counts[instance.lemma].update(instance.senses)
    ambiguous = {lemma for lemma, senses in counts.items() if len(senses) > 1}
    useful = [s for s in train if any(instance.lemma in ambiguous for instance in s.instances)]
    sums: dict[str, Tensor] = {}  # a cosine needs no mean
    for _, instance, vector in _vectors(embedding, useful, device):
        for sense in instance.senses if instance.lemma in ambiguous else ():
            sums[sense] = sums.get(sense, 0) + vector

    tallies: dict[str, Tallies] = defaultdict(lambda: np.zeros((len(test), 2)))
    covered = 0
    for index, instance, vector in _vectors(embedding, test, device):
        senses = [sense for sense, _ in counts[instance.lemma].most_common()]
        covered += bool(senses)
        answers = [senses[0] if senses else ""] * (1 + len(vector))
        if len(senses) > 1:
            centroids = torch.stack([sums[sense] for sense in senses])
            # Rounded, so that equal centroids go to the commoner sense and not to rounding error.
            nearness = torch.cosine_similarity(centroids, vector, -1).round(decimals=5)
            answers[1:] = [senses[row] for row in nearness.argmax(0).tolist()]
        systems = ["memorise", *(f"layer{depth}" for depth in range(len(vector)))]
        for system, answer in zip(systems, answers, strict=True):
            tallies[system][index] += (answer in instance.senses, 1)
    return tallies, covered


def _vectors(
    embedding: Embedder, sentences: list[Sensed], device: torch.device
) -> Iterator[tuple[int, Instance, Tensor]]:
    """Each instance's sentence, and its (layers, width) as the mean over its words."""
    for index, layers in sentence_layers(embedding, [s.words for s in sentences], device):
        for instance in sentences[index].instances:
            yield index, instance, layers[instance.start : instance.end].mean(0)


def find_contexts(
    job: Job,
    corpus_folder: Path,
    embedding_folder: Path,
    beside_folder: Path,
    settings: Contexts,
    compute: Compute,
) -> None:
    if not is_word_table(beside_folder):
        raise UserError(f"`beside: {settings.beside}` is not word vectors. Name some.")
    vectors = load_file(beside_folder / "weights.safetensors")["vectors"]
    index, unit = unit_vectors(Vocabulary.load(beside_folder).words, vectors)
    corpus, entries = Corpus(corpus_folder), []
    with claim_device(compute, 0) as device:
        embedding = load_embedding(embedding_folder).to(device).eval()
        for word, texts in settings.queries.items():
            queries = [tokenizer.split(text, corpus.unit) for text in texts]
            if lacking := [t for t, words in zip(texts, queries, strict=True) if word not in words]:
                raise UserError(f"The query '{lacking[0]}' lacks the word '{word}'. Add it.")
            pool = [words for words in _uses(corpus, word, settings.search) if words not in queries]
            sentences = queries + pool
            top = {
                row: layers[sentences[row].index(word), -1].clone()
                for row, layers in sentence_layers(embedding, sentences, device)
            }
            rows = []
            for row, text in enumerate(texts):
                cosines = {
                    " ".join(words): torch.cosine_similarity(top[row], top[other], 0).item()
                    for other, words in enumerate(pool, len(queries))
                }
                nearest = sorted(cosines, key=cosines.__getitem__, reverse=True)[: settings.count]
                rows.append({"query": text, "nearest": nearest})
            near = nearest_words(index, unit, word)
            entry = {"word": word, "searched": len(pool), "neighbours": near, "queries": rows}
            entries.append(entry)
    names = settings.model_dump(include={"embedding", "beside"})
    write_json(job.output / "contexts.json", names | {"words": entries})


def _uses(corpus: Corpus, word: str, most: int) -> list[list[str]]:
    ids, offsets = corpus.split("train")
    places = np.flatnonzero(ids == [*corpus.words, word].index(word))
    rows = np.unique(np.searchsorted(offsets, places, "right") - 1)[:most]
    return [[corpus.words[i] for i in ids[offsets[row] : offsets[row + 1]]] for row in rows]
