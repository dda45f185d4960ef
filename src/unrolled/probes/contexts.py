"""A word's nearest uses in a biLM's top layer, beside the one list that word vectors give."""

from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from unrolled.data import tokenizer
from unrolled.data.corpus import Corpus
from unrolled.data.vocabulary import Vocabulary
from unrolled.declaration import Job
from unrolled.embeddings.interface import load_embedding, sentence_layers
from unrolled.embeddings.kind import is_word_table
from unrolled.errors import UserError
from unrolled.probes.stages import Contexts
from unrolled.scoring.word_vectors import nearest_words, unit_vectors
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.training.device import claim_device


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
    corpus, found = Corpus(corpus_folder), []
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
            found.append({"word": word, "searched": len(pool), "neighbours": near, "queries": rows})
    names = settings.model_dump(include={"embedding", "beside"})
    write_json(job.output / "contexts.json", names | {"words": found})


def _uses(corpus: Corpus, word: str, most: int) -> list[list[str]]:
    ids, offsets = corpus.split("train")
    places = np.flatnonzero(ids == [*corpus.words, word].index(word))
    rows = np.unique(np.searchsorted(offsets, places, "right") - 1)[:most]
    return [[corpus.words[i] for i in ids[offsets[row] : offsets[row + 1]]] for row in rows]
