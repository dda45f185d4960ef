"""The whole word2vec stage against a direct gensim call with the same settings, on one core each.

The stage's time is its whole process: starting, MLflow, checkpoints, scoring and saving. gensim's
is reading a file of the same words, building the vocabulary and training.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence

from unrolled.data.corpus import Corpus
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.pipeline.stage_command import FORCE
from unrolled.scoring.results import Results
from unrolled.scoring.word_vectors import analogy_scores

STUDY = "studies/word-vectors.yaml"


def children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(name: str = "skipgram-100-12m") -> None:
    graph = Graph(Path(STUDY))
    for step in graph.targets()["fetch"] + graph.targets()["tokenize"]:
        run_stage(graph, step)
    stage, settings = graph.stages[f"train_word2vec@{name}"], graph.study.word2vec[name]
    if settings.fraction < 1:
        raise SystemExit("Name a model that trains on the whole corpus.")
    before, command = children(), [sys.executable, "workflow/scripts/stage.py", STUDY, stage.name]
    subprocess.run(command, env=os.environ | {FORCE: stage.name}, check=True)
    ours = children() - before
    print(f"the stage: {ours:.0f} s, analogies {Results.load(stage.output).scores[0].value:.1f}")

    corpus = Corpus(stage.inputs[0])
    ids, offsets = corpus.split("train")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for start, end in pairwise(offsets):
            print(" ".join(corpus.words[i] for i in ids[start:end].tolist()).lower(), file=file)
        file.flush()
        started = time.process_time()
        vectors = Word2Vec(
            LineSentence(file.name),
            sg=settings.algorithm == "skipgram",
            vector_size=settings.size,
            window=settings.window,
            negative=settings.negative,
            sample=settings.subsample,
            min_count=settings.min_count,
            epochs=settings.epochs,
            alpha=settings.learning_rate,
            workers=1,
        ).wv
        direct = time.process_time() - started
    accuracy = analogy_scores(vectors.index_to_key, vectors.vectors)["accuracy"]
    print(f"gensim: {direct:.0f} s, analogies {accuracy:.1f}")
    print(f"The stage costs {ours / direct:.2f} times as much.")


if __name__ == "__main__":
    main(*sys.argv[1:])
