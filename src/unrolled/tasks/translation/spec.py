"""What a translation task reads, how it is scored, and what it answers."""

import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import ClassVar

from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.tags import TAG
from unrolled.data.task_files import Splits, folds_of, listed
from unrolled.runtime.predictor import Fields, Record, Request
from unrolled.scoring.translations import TranslationScorer, bleu_tokenizer
from unrolled.settings.base import between
from unrolled.tasks.comparison import Line, Segment
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.starting import (
    LabelCounts,
    StartingSettings,
)
from unrolled.tasks.translation.pairs import drop_repeats, learn_subwords, read_pairs
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.sentences import joined, sentences_of, source_language
from unrolled.tasks.translation.settings import ParallelData, Translation


class Copier:
    system: ClassVar[str] = "copy"

    def __init__(self, train: list[Pair]) -> None:
        """It learns nothing."""

    def predict(self, pairs: list[Pair]) -> list[str]:
        return [pair.source for pair in pairs]


def _differing(gold: str, found: str) -> list[Line]:
    a, b = gold.split(), found.split()
    sides: tuple[list[Segment], list[Segment]] = ([], [])
    for change, a0, a1, b0, b1 in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        for parts, words in zip(sides, (a[a0:a1], b[b0:b1]), strict=True):
            if words:
                parts.append(Segment(" ".join(words), "", "" if change == "equal" else "wrong"))
    return [("gold", sides[0]), ("model", sides[1])]


def _look_like_labels(texts: list[str]) -> bool:
    words = [word for text in texts[:1000] for word in re.findall(r"[\w-]+", text)]
    is_tags = 2 * sum(bool(TAG.fullmatch(word)) for word in words) > len(words)
    is_tags |= len(words) > 100 and len(set(words)) < 50 and all(map(str.isupper, words))
    return is_tags or (len(texts) >= 20 and len(set(texts)) < len(texts) / 5 and len(words) < 2000)


class TranslationMetric(Metric[Pair, str]):
    def __init__(self, examples: list[Pair], metric: str) -> None:
        super().__init__(examples, metric)
        self.scorer = TranslationScorer([pair.target for pair in examples])
        self.metrics, self.notes = tuple(self.scorer.metrics), self.scorer.signatures()

    def counts(self, predicted: list[str], metric: str = "") -> list[list[float]]:
        return self.scorer.counts(metric or self.metric, predicted)

    def score(self, predicted: list[str], metric: str = "") -> float:
        return self.scorer.score(metric or self.metric, predicted)


class TranslationKind(TaskKind[ParallelData, Pair, str]):
    settings, example, network = Translation, Pair, "TranslatorNetwork"
    metric, baseline = TranslationMetric, Copier
    files, counted_as = ("source.spm", "target.spm"), "pairs"
    answer, back_translates = {"translation": "a"}, True

    def read_splits(self, dataset: Dataset[ParallelData], notes: Counter[str]) -> Splits[Pair]:
        return {split: read_pairs(dataset, split, self, notes) for split in SPLITS}

    def folds(
        self, dataset: Dataset[ParallelData], notes: Counter[str]
    ) -> dict[int | None, Splits[Pair]]:
        splits = self.read_splits(dataset, notes)
        drop_repeats(dataset, splits, notes)
        return folds_of(splits, dataset, notes)

    def prepare(
        self,
        dataset: Dataset[ParallelData],
        splits: Splits[Pair],
        notes: Counter[str],
        folder: Path,
    ) -> None:
        learn_subwords(dataset, splits, notes, folder)
        for split in ("dev", "test"):
            targets = [pair.target for pair in splits[split]]
            if (tokenizer := bleu_tokenizer(targets)) != "13a":
                note = f"{split} targets that BLEU splits into characters (tokenizer `{tokenizer}`)"
                notes[note] = len(targets)

    def request(self, record: Fields, data: ParallelData, name: str) -> Request:
        pairs = list(map(Pair, sentences_of(record["text"], source_language(data))))
        return pairs, lambda found: {"translation": joined([text for text, _ in found])}

    def doubts(self, examples: list[Pair]) -> dict[str, int]:
        sides = {"source": [p.source for p in examples], "target": [p.target for p in examples]}
        return {
            f"pairs whose {side} looks like tags or classes ({listed(texts[:1])})": len(texts)
            for side, texts in sides.items()
            if _look_like_labels(texts)
        }

    def texts(self, example: Pair) -> list[list[str]]:
        return [*example.sentences, self.raw_words(example)]

    def raw_words(self, example: Pair) -> list[str]:
        return example.target.split()

    def shown(self, example: Pair) -> str:
        return f"{example.source} → {example.target}"

    def compared(self, row: Record) -> list[Line]:
        return [("source", [Segment(row["source"])]), *_differing(row["target"], row["predicted"])]

    def starting_settings(self, labels: LabelCounts) -> StartingSettings:
        start = super().starting_settings(labels)
        start.data["source_pieces"] = between(500, 8 * labels.words**0.5, 8000)
        start.network.model = {"hidden": 128, "dropout": 0.2}
        start.network.training |= {"optimizer": "muon", "evaluations_per_epoch": 0.5}
        return start


KIND = TranslationKind()
