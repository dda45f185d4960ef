"""What int8 costs a teacher: dev F1 of its head on RoBERTa's layers in two precisions.

    python benchmarks/teacher_precision.py eng.train eng.testa

The files are CoNLL-2003's. Whole documents are drawn from each, and nothing is chosen on dev.
"""

import random
import sys
from itertools import groupby
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch

from unrolled.data.examples import Sentence
from unrolled.data.passages import filled, in_context
from unrolled.declaration import Job
from unrolled.embeddings.interface import load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.transformer.pin import examined
from unrolled.embeddings.transformer.published import look_up
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.tasks.kind import metric_of
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.tagging.spec import Tagging
from unrolled.tasks.trainer import Supervised
from unrolled.training.device import claim_device
from unrolled.training.loop import train

MODEL, WORDS, COMPUTE = "FacebookAI/roberta-base", 20_000, Compute(device="cpu", threads=1)
HEAD = {"word_size": 0, "characters": None, "shortcut": True, "hidden": 64, "dropout": 0.5}
TASK = Tagging(
    kind="tagging",
    data={"source": "conll2003"},
    model=HEAD | {"scheme": "bio"},
    training={"epochs": 5, "batch_tokens": 256, "learning_rate": 0.002},
)


def drawn(path: str) -> list[Sentence]:
    sentences = LooseFiles.at([Path(path)], "tagging", {}).examples()
    documents = [list(own) for _, own in groupby(sentences, lambda one: one.document)]
    random.Random(0).shuffle(documents)
    kept = next(filled(documents, lambda own: sum(len(one.words) for one in own), WORDS))
    return in_context(one for own in kept for one in own)


def score(folder: Path, labelled: list[Sentence], dev: list[Sentence], seed: int) -> float:
    torch.manual_seed(seed)
    model = TaggerNetwork.create(TASK, load_embedding(folder), None, labelled)
    model.precompute([*labelled, *dev], LayerCache(folder))
    model.embedding.calibrate([one.words for one in labelled])
    job = Job(folder, folder / str(seed))
    train(model, Supervised(model, labelled, [], seed), TASK.training, COMPUTE, job)
    return metric_of("tagging", dev, TASK.metric).score(model.predict(dev))


if __name__ == "__main__":
    labelled, dev = map(drawn, sys.argv[1:3])
    for precision in ("int8", "bfloat16"):
        with claim_device(COMPUTE, 0), TemporaryDirectory() as folder:
            settings = TransformerSettings(model=MODEL, precision=precision)
            write_json(Path(folder, "model.json"), examined(look_up(MODEL, None), settings))
            scores = [score(Path(folder), labelled, dev, seed) for seed in (1, 2, 3)]
        print(f"{precision}: {fmean(scores):.2f}, from", *(f"{one:.2f}" for one in scores))
