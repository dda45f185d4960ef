"""From a model's folder to its predictor. Its scorer is a network, or TF-IDF."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional as F

from unrolled.data import limits
from unrolled.data.examples import Worded
from unrolled.runtime.decoders import AnyDecoder, BestLabel, Floats, SomeLabels
from unrolled.runtime.predictor import Predictor, Tokenizer
from unrolled.runtime.terms import Weighting, likeness
from unrolled.saved.folders import is_tfidf, read_description, read_weights
from unrolled.storage import read_json
from unrolled.tasks.kind import task_kind
from unrolled.tasks.model import TaskNetwork, network_of, read_settings


class TfidfScorer:
    """The saved baseline: a linear model of weighted words, pairs of words and runs of letters."""

    most_characters, most_words = limits.TEXT, (limits.WORDS,)

    def __init__(self, folder: Path) -> None:
        self.task, self.calibration = read_settings(folder)
        self.labels: list[str] = read_json(folder / "labels.json")["labels"]
        weights = read_weights(folder)
        self.weighting = Weighting(read_json(folder / "vocabulary.json"), weights["idf"].tolist())
        self.weight, self.bias = weights["weight"], weights["bias"]  # (features, labels), (labels,)
        self.thresholds = weights.get("thresholds")
        self.least_likeness: float | None = read_description(folder).get("least_likeness")

    def scores(self, examples: Sequence[Worded]) -> Floats:
        return self.scores_and_likeness(examples)[0]

    def scores_and_likeness(self, examples: Sequence[Worded]) -> tuple[Floats, Floats]:
        rows, values, counts, known = self.weighting(examples)
        ids, sizes = (torch.tensor(x, dtype=torch.long) for x in (rows, counts))
        each = self.weight.new_tensor(values)
        sums = F.embedding_bag(
            ids, self.weight, sizes.cumsum(0) - sizes, mode="sum", per_sample_weights=each
        )
        scores = (self.bias + sums).numpy()
        return scores, likeness(self.decoder().probabilities(examples, scores), known)

    def decoder(self) -> AnyDecoder:
        if self.thresholds is None:
            return BestLabel(self.labels)
        return SomeLabels(self.labels, self.thresholds.numpy())


def load_scorer(folder: Path, device: torch.device | str = "cpu") -> TaskNetwork | TfidfScorer:
    if is_tfidf(folder):
        return TfidfScorer(folder)
    return network_of(read_description(folder)["kind"]).load(folder).to(device)


def predictor_of(scorer: TaskNetwork | TfidfScorer) -> Predictor:
    kind, data = task_kind(scorer.task.kind), scorer.task.data
    tokenizer = Tokenizer(
        data.language,
        getattr(data, "tokenizing", None) or (),
        kind.fields,
        scorer.most_characters,
        scorer.most_words,
        special=partial(kind.request, data=data),
    )
    fitted = scorer.calibration, scorer.least_likeness
    return Predictor(scorer.task.kind, tokenizer, scorer, scorer.decoder(), *fitted)
