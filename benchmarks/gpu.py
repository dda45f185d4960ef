"""Training steps of the benchmark biLM on a GPU, against one core, on made-up text.

The figures are tokens a second by the clock, after some steps to warm up.
"""

import tempfile
import time
from contextlib import chdir
from pathlib import Path

import torch
from made_up_study import ROOT, STAGE, measured, write_study

from unrolled.data.corpus import Corpus
from unrolled.embeddings.bilm.pretrain import untrained
from unrolled.settings.training import Compute
from unrolled.study import load_study
from unrolled.training.device import claim_device, mixed_precision
from unrolled.training.gradient import Gradient
from unrolled.training.optimizer import Optimizer

WARM_UP, STEPS = 5, 20


def rate(corpus: Corpus, compute: Compute) -> float:
    settings = load_study(ROOT / "studies/pretrain.yaml").bilm["bilm"]
    with claim_device(compute, 1) as device:
        objective = untrained(corpus, settings)
        optimizer = Optimizer(objective.model.to(device), settings.training)
        gradient = Gradient(objective, optimizer, mixed_precision(compute, device))
        batches, times = objective.batches(0)[: WARM_UP + STEPS], []
        for batch in batches:
            loss = gradient.add(gradient.parts(batch), {})
            optimizer.step(0.5)
            loss.item()  # waits for the GPU
            times.append(time.perf_counter())
    tokens = sum(objective.train.steps[batch].sum() for batch in batches[WARM_UP:])
    return tokens / (times[-1] - times[WARM_UP - 1])


def main() -> None:
    if not torch.cuda.is_available():
        print("Skipped: torch finds no CUDA GPU.")
        return
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study(200_000)
        for stage in ("copy@text", "tokenize@text"):
            measured(*STAGE, stage)
        corpus = Corpus(Path("data/prepared/made-up/corpora/text"))
        core = rate(corpus, Compute(device="cpu"))
        print(f"One core: {core:,.0f} tokens a second")
        for precision in ("float32", "auto"):
            found = rate(corpus, Compute(device="cuda", precision=precision))
            print(f"GPU, precision {precision}: {found:,.0f}, {found / core:.1f} times as many")


if __name__ == "__main__":
    main()
