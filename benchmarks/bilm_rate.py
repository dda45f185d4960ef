"""How much of one core's matrix-product rate the benchmark biLM's training sustains.

A weight counts 6 operations for each real token that uses it: no padding, and no optimizer. The
encoder runs once for each distinct word of a batch, so its weights count once for each of those.
"""

import time
from pathlib import Path

import torch

from unrolled.data.corpus import Corpus
from unrolled.embeddings.bilm.pretrain import untrained
from unrolled.nn import softmax
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device, mixed_precision
from unrolled.training.optimizer import Optimizer

WARM_UP, STEPS, SIDE = 4, 24, 2048


def product_rate(dtype: torch.dtype) -> float:
    """Operations a second, in the best of several products of square matrices."""
    matrix, times = torch.randn(SIDE, SIDE).to(dtype), []
    for _ in range(6):
        started = time.process_time()
        matrix @ matrix
        times.append(time.process_time() - started)
    return 2 * SIDE**3 / min(times)


def count_operations(model: torch.nn.Module, operations: list[int]) -> None:
    """From here on, each forward pass adds its count to the list."""
    size = {name: part for name, part in model.named_parameters() if part.ndim > 1}
    recurrent = sum(w.numel() for name, w in size.items() if name.startswith("rightward"))
    encoder = sum(w.numel() for name, w in size.items() if "highways" in name or "proj" in name)
    filters = sum(w.numel() for name, w in size.items() if "convolutions" in name)
    predictions, cross_entropy = model.predictions, softmax.linear_cross_entropy

    def counted_predictions(words):
        operations.append(6 * (encoder + filters) * len(words.distinct))
        return predictions(words)

    def counted_cross_entropy(hidden, weight, bias, targets):
        candidates = int(bias.isfinite().sum())
        operations.append(6 * len(targets) * (recurrent + candidates * weight.shape[1]))
        return cross_entropy(hidden, weight, bias, targets)

    model.predictions, softmax.linear_cross_entropy = counted_predictions, counted_cross_entropy


def main() -> None:
    graph = Graph(Path("studies/pretrain.yaml"))
    for stage in graph.targets()["fetch"] + graph.targets()["tokenize"]:
        run_stage(graph, stage)
    settings, operations = graph.study.bilm["bilm"], []
    with claim_device(Compute(device="cpu"), 1) as device:
        objective = untrained(Corpus(graph.stages["train_bilm@bilm"].inputs[0]), settings)
        count_operations(objective.model, operations)
        optimizer, batches = Optimizer(objective.model, settings.training), objective.batches(0)
        native = mixed_precision(Compute(), device)._enabled
        for name in ["float32"] + ["bfloat16"] * native:
            for step, batch in enumerate(batches[: WARM_UP + STEPS]):
                if step == WARM_UP:
                    operations.clear()
                    started = time.process_time()
                with mixed_precision(Compute(precision=name), device):
                    loss, _ = objective.loss(objective.part(batch, 0, 1).inputs, None)
                loss.backward()
                optimizer.step(0.5)
            seconds = time.process_time() - started
            tokens = sum(objective.train.steps[b].sum() for b in batches[WARM_UP:][:STEPS])
            rate, peak = sum(operations) / seconds, product_rate(getattr(torch, name))
            print(
                f"{name}: {tokens / seconds:,.0f} tokens a second, {rate / 1e9:.0f} GFLOP/s, "
                f"{rate / peak:.0%} of {peak / 1e9:.0f} GFLOP/s in {name} products"
            )


if __name__ == "__main__":
    main()
