"""The saved TF-IDF baseline, behind the interface of every other classifier."""

import math
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.embeddings.interface import Embedder
from unrolled.model_folder import read_weights
from unrolled.storage import read_json
from unrolled.tasks.choosing import Choosing
from unrolled.tasks.classification.example import Classified
from unrolled.tasks.classification.tfidf import PARTS
from unrolled.tasks.model import read_settings


class TfidfNetwork(Choosing[Classified]):
    def __init__(self, folder: Path) -> None:
        settings, calibration = read_settings(folder)
        super().__init__(settings, Embedder())
        self.calibration, self.labels = calibration, read_json(folder / "labels.json")["labels"]
        names, rows = read_json(folder / "vocabulary.json"), count()
        self.rows = {part: {name: next(rows) for name in names[part]} for part in PARTS}
        weights = read_weights(folder)
        self.idf = weights["idf"].tolist()
        self.weight, self.bias = nn.Parameter(weights["weight"]), nn.Parameter(weights["bias"])

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Self:
        return cls(folder).eval()

    def forward(self, batch: list[Classified]) -> Tensor:
        rows, values, starts = list[int](), list[float](), []
        for text in batch:
            starts.append(len(rows))
            for part, split in PARTS.items():
                known = self.rows[part]
                found = Counter(known[name] for name in split(text) if name in known)
                weights = [(1 + math.log(n)) * self.idf[row] for row, n in found.items()]
                length = math.hypot(*weights)
                rows += found
                values += [weight / length for weight in weights]
        ids, offsets = (
            torch.tensor(x, dtype=torch.long, device=self.device) for x in (rows, starts)
        )
        each = self.weight.new_tensor(values)
        return self.bias + F.embedding_bag(
            ids, self.weight, offsets, mode="sum", per_sample_weights=each
        )
