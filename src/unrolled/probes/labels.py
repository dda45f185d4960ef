"""A linear classifier on each frozen layer, for labels such as parts of speech."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.batching import Batch, shuffled_batches
from unrolled.data.dataset import SPLITS
from unrolled.declaration import Job
from unrolled.embeddings.interface import load_embedding, sentence_layers
from unrolled.probes.stages import LabelProbe
from unrolled.settings.training import Compute
from unrolled.tasks.baselines import add_baseline
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.task_data import TaskData
from unrolled.training.device import claim_device
from unrolled.training.loop import train


class Probe(nn.Module):
    """A model and its objective. Standardising keeps it linear, and layers of any scale alike."""

    def __init__(
        self, vectors: dict[str, Tensor], labels: dict[str, Tensor], settings: LabelProbe
    ) -> None:
        super().__init__()
        self.vectors, self.labels, self.settings = vectors, labels, settings
        sample = vectors["train"][:: 1 + len(labels["train"]) // 20000].float()
        self.spread, self.mean = torch.std_mean(sample, 0, correction=0)
        self.output = nn.Linear(len(self.mean), int(labels["train"].max()) + 1)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.output((vectors - self.mean) / (self.spread + 1e-3))

    def batches(self, epoch: int) -> list[Batch]:
        ones, settings = np.ones(len(self.labels["train"]), np.intp), self.settings
        return shuffled_batches(ones, settings.training.batch_tokens, settings.seed, epoch)

    def loss(self, batch: Batch, carried: None) -> tuple[Tensor, None]:
        scores = self(self.vectors["train"][batch])
        return F.cross_entropy(scores, self.labels["train"][batch]), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        if "dev" not in self.labels:
            return 0, {}
        accuracy = 100 * (self.predict("dev") == self.labels["dev"]).double().mean().item()
        return accuracy, {"accuracy": accuracy}

    @torch.no_grad()
    def predict(self, split: str) -> Tensor:
        return torch.cat([self(rows).argmax(1) for rows in self.vectors[split].split(4096)])


def probe_labels(
    job: Job,
    name: str,
    data_folder: Path,
    embedding_folder: Path,
    settings: LabelProbe,
    compute: Compute,
) -> None:
    data = TaskData(data_folder).folds()[0]
    sheet = Scoresheet(job.output, name, "accuracy", settings.seed)
    examples = {split: data.examples(split) for split in SPLITS if data.about["examples"][split]}
    names = sorted({label for example in examples["train"] for label in example.labels})
    ids = {label: index for index, label in enumerate(names)}
    add_baseline(sheet, data)
    with claim_device(compute, settings.seed) as device:
        embedding = load_embedding(embedding_folder).to(device).eval()
        layers, labels = {}, {}
        for split, sentences in examples.items():
            numbered = sentence_layers(embedding, [s.words for s in sentences], device)
            rows = {index: row.half() for index, row in numbered}
            layers[split] = torch.cat([rows.pop(i) for i in range(len(sentences))]).to(device)
            wanted = [ids.get(label, -1) for s in sentences for label in s.labels]
            labels[split] = torch.tensor(wanted, device=device)
        for depth in range(layers["train"].shape[1]):
            torch.manual_seed(settings.seed)
            vectors = {split: layers[split][:, depth] for split in layers}
            probe = Probe(vectors, labels, settings).to(device)
            part = replace(job, scratch=job.scratch / str(depth), log=lambda point: None)
            train(probe, probe, settings.training, compute, part)
            predictions = {}
            for split in (split for split in examples if split != "train"):
                flat = (names[index] for index in probe.predict(split).tolist())
                predictions[split] = [list(islice(flat, len(s.words))) for s in examples[split]]
            sheet.add(data, f"layer{depth}", predictions)
    sheet.results.notes.append(
        f"Each row is a linear classifier on one layer of {settings.embedding}; layer0 has no "
        "context. memorise gives a word its commonest label."
    )
    sheet.save()
