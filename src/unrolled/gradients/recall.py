"""Long-range recall: read one of 8 keys, then a run of distractors, then name the key."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.declaration import Job
from unrolled.gradients.stages import Recall
from unrolled.nn.feedback import FeedbackLayer
from unrolled.nn.recurrent import Stack
from unrolled.scoring.results import Results, Score
from unrolled.settings.training import Compute, Training
from unrolled.training.device import claim_device
from unrolled.training.loop import train

KEYS = DISTRACTORS = 8
_SIZES = {"train": 32, "dev": 256, "test": 1000}  # sequences


class Recaller(nn.Module):
    """An acceptor, and its own objective. Every batch is new, so nothing can be memorised."""

    def __init__(self, settings: Recall, distance: int, seed: int) -> None:
        super().__init__()
        self.settings, self.distance, self.seed = settings, distance, seed
        shape = (KEYS + DISTRACTORS, settings.hidden, settings.layers)
        self.stack = Stack(settings.cell, *shape, dropout=0, residual=True)
        self.output = nn.Linear(settings.hidden, KEYS)
        for cell in self.stack.cells if settings.open_gates else []:
            _open_gates(cell, settings.hidden, distance)

    def forward(self, split: str, batch: int = 0) -> tuple[Tensor, Tensor]:
        """Logits after the last distractor, and the keys."""
        random = np.random.default_rng([self.seed, list(_SIZES).index(split), batch])
        symbols = KEYS + random.integers(DISTRACTORS, size=(_SIZES[split], 1 + self.distance))
        symbols[:, 0] = random.integers(KEYS, size=len(symbols))
        ids = torch.from_numpy(symbols).to(self.output.weight.device)
        layers, _ = self.stack(F.one_hot(ids, KEYS + DISTRACTORS).float())
        return self.output(layers[-1][:, -1]), ids[:, 0]

    def batches(self, epoch: int) -> range:
        return range(self.settings.updates)

    def loss(self, batch: int, carried: None) -> tuple[Tensor, None]:
        return F.cross_entropy(*self("train", batch)), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        accuracy = self.accuracy("dev")
        return accuracy, {"accuracy": accuracy}

    @torch.no_grad()
    def accuracy(self, split: str) -> float:
        logits, keys = self(split)
        return 100 * float((logits.argmax(1) == keys).double().mean())


@torch.no_grad()
def _open_gates(cell: nn.Module, hidden: int, distance: int) -> None:
    """A gate with bias log s keeps a memory for about s steps (Tallec and Ollivier 2018)."""
    if isinstance(cell, nn.RNN):
        return
    bias = cell.input.bias if isinstance(cell, FeedbackLayer) else cell.get_parameter("bias_ih_l0")
    spans = torch.empty(hidden).uniform_(1, distance + 1).log()
    bias[hidden : 2 * hidden] = spans  # the second gate is an LSTM's f and a GRU's z
    if not isinstance(cell, nn.GRU):
        bias[:hidden] = -spans


def train_recall(job: Job, name: str, settings: Recall, compute: Compute) -> None:
    """The recall stage."""
    training = Training(epochs=1, learning_rate=settings.learning_rate, evaluations_per_epoch=6)
    compute = compute.model_copy(update={"precision": "float32"})  # bfloat16 would itself forget
    scores = []
    score = partial(Score, task="recall", dataset="synthetic", system=name, split="test")
    for seed in range(settings.seed, settings.seed + settings.repeats):
        for distance in sorted(set(settings.distances)):
            part = replace(job, scratch=job.scratch / f"{seed}-{distance}", log=lambda point: None)
            with claim_device(compute, seed) as device:
                model = Recaller(settings, distance, seed).to(device)
                train(model, model, training, compute, part)
                metric, value = f"accuracy_at_{distance}", model.accuracy("test")
            scores.append(score(seed=seed, metric=metric, value=value))
    notes = [f"Accuracy at each distance from the key to the question. Chance is {100 / KEYS}."]
    if settings.open_gates and settings.cell in ("gru", "lstm", "gated_feedback"):
        notes.append(f"{name} starts with gate biases that suit the distance (`open_gates`).")
    Results(scores, notes).save(job.output)
