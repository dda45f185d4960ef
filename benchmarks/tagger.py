"""Our tagger against Flair's, on one core: tokens a second in training and in prediction.

Both read the same word vectors and characters, with the transfer study's LSTM size and a CRF, over
every fourth sentence of CoNLL-2003. Flair needs an environment of its own:

    python3 -m venv /tmp/flair && /tmp/flair/bin/pip install "flair[word-embeddings]~=0.15.0"
    python benchmarks/tagger.py /tmp/flair/bin/python
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from unrolled.declaration import Job
from unrolled.embeddings.interface import load_embedding
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.settings.training import Compute
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Supervised
from unrolled.training.device import claim_device
from unrolled.training.loop import train


def main(flair_python: str) -> None:
    graph = Graph(Path("studies/transfer.yaml"))
    for name in ("fetch@conll2003", "prepare@ner", "reuse@word2vec"):
        run_stage(graph, graph.stages[name])
    data, vectors = TaskData(graph.stages["prepare@ner"].output), graph.stages[name].output
    text = {split: data.examples(split)[::4] for split in ("train", "dev")}
    tokens = {split: sum(len(s.words) for s in sentences) for split, sentences in text.items()}
    settings = graph.study.tasks["ner"].changed({"training": {"epochs": 1}})

    with tempfile.TemporaryDirectory() as folder:
        rows = {split: [(s.words, s.spans) for s in sentences] for split, sentences in text.items()}
        Path(folder, "text.json").write_text(json.dumps(rows))
        size = map(str, (settings.model.hidden, settings.model.layers))
        command = [flair_python, "benchmarks/flair_tagger.py", folder, str(vectors), *size]
        subprocess.run(command, check=True)
        flair = json.loads(Path(folder, "seconds.json").read_text())
        for split, seconds in flair.items():
            print(f"Flair, {split}: {tokens[split] / seconds:,.0f} tokens a second")

        for precision in ("float32", "auto"):
            compute, job = (
                Compute(device="cpu", precision=precision),
                Job(Path(), Path(folder, precision)),
            )
            with claim_device(compute, 1):
                model = TaggerNetwork.create(settings, load_embedding(vectors), data, text["train"])
                train(
                    model, Supervised(model, text["train"], [], 1), settings.training, compute, job
                )
                started = time.process_time()
                model.predict(text["dev"])
                ours = {"train": job.core_seconds["training"], "dev": time.process_time() - started}
            for split, seconds in ours.items():
                rate, ratio = tokens[split] / seconds, flair[split] / seconds
                print(
                    f"ours ({precision}), {split}: {rate:,.0f} tokens a second, {ratio:.1f} times"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
