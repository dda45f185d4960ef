"""The saved TF-IDF baseline, behind the interface of every other classifier."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.examples import Classified
from unrolled.embeddings.interface import Embedder
from unrolled.runtime.terms import Weighting
from unrolled.saved.folders import read_weights
from unrolled.storage import read_json
from unrolled.tasks.choosing import Choosing
from unrolled.tasks.model import read_settings


class TfidfNetwork(Choosing[Classified]):
    def __init__(self, folder: Path) -> None:
        settings, calibration = read_settings(folder)
        super().__init__(settings, Embedder())
        self.calibration, self.labels = calibration, read_json(folder / "labels.json")["labels"]
        weights = read_weights(folder)
        self.weighting = Weighting(read_json(folder / "vocabulary.json"), weights["idf"].tolist())
        self.weight, self.bias = nn.Parameter(weights["weight"]), nn.Parameter(weights["bias"])

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Self:
        return cls(folder).eval()

    def forward(self, batch: list[Classified]) -> Tensor:
        rows, values, counts = self.weighting(batch)
        ids, sizes = (torch.tensor(x, dtype=torch.long, device=self.device) for x in (rows, counts))
        each = self.weight.new_tensor(values)
        return self.bias + F.embedding_bag(
            ids, self.weight, sizes.cumsum(0) - sizes, mode="sum", per_sample_weights=each
        )
