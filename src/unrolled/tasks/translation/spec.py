"""What a translation task reads, how it is scored, and what it answers."""

from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, ClassVar

from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.detect import Head
from unrolled.data.task_files import Splits, folds_of
from unrolled.runtime.answers import Record, Request
from unrolled.scoring.translations import TranslationScorer, bleu_tokenizer
from unrolled.settings.base import between
from unrolled.tasks.comparison import Line, Segment
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.translation.example import Pair
from unrolled.tasks.translation.pairs import drop_repeats, learn_subwords, read_pairs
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
            parts += [Segment(" ".join(words), "", "wrong" * (change != "equal"))] * bool(words)
    return [("gold", sides[0]), ("model", sides[1])]


class TranslationMetric(Metric):
    def __init__(self, examples: list[Pair], metric: str) -> None:
        super().__init__(examples, metric)
        self.scorer = TranslationScorer([pair.target for pair in examples])
        self.metrics, self.notes = tuple(self.scorer.metrics), self.scorer.signatures()

    def counts(self, predicted: list[str], metric: str = "") -> list[list[float]]:
        return self.scorer.counts(metric or self.metric, predicted)

    def score(self, predicted: list[str], metric: str = "") -> float:
        return self.scorer.score(metric or self.metric, predicted)


class TranslationKind(TaskKind):
    settings, example, network = Translation, Pair, "TranslatorNetwork"
    metric, baseline = TranslationMetric, Copier
    files, counted_as = ("source.spm", "target.spm"), "pairs"
    answer, back_translates = {"translation": "a"}, True

    def recognises(self, head: Head) -> bool:
        return head.gettext or head.tmx

    def detect(self, path: Path, settings: ParallelData) -> str:
        head = Head(path, settings.encoding)
        head.refuse_markup()
        if head.tmx:
            return "tmx"
        tabular = head.workbook or head.json or head.headed() or head.delimited()
        return "gettext" if head.gettext else "table" if tabular else "parallel"

    def read_splits(self, dataset: Dataset[ParallelData], notes: Counter[str]) -> Splits:
        return {split: read_pairs(dataset, split, self.format_of, notes) for split in SPLITS}

    def folds(
        self, dataset: Dataset[ParallelData], notes: Counter[str]
    ) -> dict[int | None, Splits]:
        splits = self.read_splits(dataset, notes)
        drop_repeats(dataset, splits, notes)
        return folds_of(splits, dataset, notes)

    def prepare(
        self, dataset: Dataset[ParallelData], splits: Splits, notes: Counter[str], folder: Path
    ) -> None:
        learn_subwords(dataset, splits, notes, folder)
        for split in ("dev", "test"):
            targets = [pair.target for pair in splits[split]]
            if (tokenizer := bleu_tokenizer(targets)) != "13a":
                note = f"{split} targets that BLEU splits into characters (tokenizer `{tokenizer}`)"
                notes[note] = len(targets)

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        pairs = list(map(Pair, sentences_of(record["text"], source_language(data))))
        return pairs, lambda found: {"translation": joined([text for text, _ in found])}

    def raw_words(self, example: Pair) -> list[str]:
        return example.target.split()

    def shown(self, example: Pair) -> str:
        return f"{example.source} → {example.target}"

    def compared(self, row: Record) -> list[Line]:
        return [("source", [Segment(row["source"])]), *_differing(row["target"], row["predicted"])]

    def starting_settings(self, tokens: int) -> dict[str, Record]:
        return {
            "data": {"source_pieces": between(500, 8 * tokens**0.5, 8000)},
            "model": {"hidden": 128, "dropout": 0.2},
            "training": {"optimizer": "muon", "evaluations_per_epoch": 0.5},
        }


KIND = TranslationKind()
