"""Training time to a dev perplexity of 113.3 on the Penn Treebank, against the usual recipe.

Both run here, one after the other, on one core. Neither is charged for scoring dev. Ours is the
model `quick` of studies/ptb.yaml, in its own choice of precision and then in float32.
"""

import tempfile
from pathlib import Path

import torch
from usual_recipe import epochs

from unrolled.data.corpus import Corpus
from unrolled.declaration import Job
from unrolled.language.symbols import Symbols
from unrolled.language.train import train_language_model
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.scoring.results import Results
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device

TARGET, MOST_EPOCHS = 113.3, 10


def main() -> None:
    graph = Graph(Path("studies/ptb.yaml"))
    for name in ("fetch@ptb", "tokenize@ptb"):
        run_stage(graph, graph.stages[name])
    folder, settings = graph.stages["tokenize@ptb"].output, graph.study.language_models["quick"]
    ours = {}
    for precision in ("auto", "float32"):
        with tempfile.TemporaryDirectory() as scratch:
            job = Job(Path(scratch), Path(scratch))
            compute = Compute(device="cpu", precision=precision)
            train_language_model(job, "quick", folder, settings, compute)
            dev = Results.load(job.output).scores[0].value
        print(f"ours, {precision}: dev {dev:.1f} after {job.core_seconds['training']:.1f} s")
        if dev > TARGET:
            raise SystemExit(f"It did not reach {TARGET}.")
        ours[precision] = job.core_seconds["training"]

    corpus = Corpus(folder)
    symbols = Symbols.of(corpus, settings.vocabulary, settings.min_count)
    text = (torch.from_numpy(symbols.stream(corpus, split)).long() for split in ("train", "dev"))
    with claim_device(Compute(device="cpu"), 1):  # the same threads, allocator and denormals
        for epoch, (seconds, dev) in enumerate(epochs(*text, len(symbols)), 1):
            print(f"usual recipe, epoch {epoch}: dev {dev:.1f} after {seconds:.0f} s", flush=True)
            if dev <= TARGET or epoch == MOST_EPOCHS:
                break
    for precision, spent in ours.items():
        print(f"{precision}: {'over ' * (dev > TARGET)}{seconds / spent:.1f} times sooner")


if __name__ == "__main__":
    main()
