"""What a translation task reads, how it is scored, and what it answers."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import ClassVar

from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.same_text import key_of
from unrolled.data.tags import TAG
from unrolled.data.task_files import Splits, folds_of, listed
from unrolled.errors import InputError, UserError
from unrolled.runtime.predictor import Fields, Record, Request
from unrolled.scoring.translations import TranslationScorer, bleu_tokenizer
from unrolled.settings.base import between
from unrolled.tasks.comparison import Line, Segment
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.starting import LabelCounts, StartingSettings
from unrolled.tasks.translation.parallel import Pair, read_parallel
from unrolled.tasks.translation.sentences import joined, sentences_of, source_language
from unrolled.tasks.translation.settings import ParallelData, Translation
from unrolled.tasks.translation.subwords import Subwords


def _drop_repeats(
    dataset: Dataset[ParallelData], splits: Splits[Pair], notes: Counter[str]
) -> None:
    """Only where dev or test will be taken from train."""
    if dataset.settings.folds or not (splits["dev"] and splits["test"]):
        first: dict[tuple[str, str], Pair] = {}
        for pair in splits["train"]:
            first.setdefault((key_of([pair.source]), key_of([pair.target])), pair)
        notes["pairs dropped for repeating an earlier one"] = len(splits["train"]) - len(first)
        splits["train"] = list(first.values())


def _learn_subwords(
    dataset: Dataset[ParallelData], splits: Splits[Pair], notes: Counter[str], output: Path
) -> None:
    """Also drops the training pairs that have too many."""
    settings, train = dataset.settings, splits["train"]
    sources, targets = [pair.source for pair in train], [pair.target for pair in train]
    if settings.target_pieces is None:
        source = target = _learn(sources + targets, settings.source_pieces)
    else:
        source = _learn(sources, settings.source_pieces)
        target = _learn(targets, settings.target_pieces)
    (output / "source.spm").write_bytes(source.proto)
    (output / "target.spm").write_bytes(target.proto)

    def length(pair: Pair) -> int:
        return max(len(source.encode(pair.source)), len(target.encode(pair.target)))

    splits["train"] = [pair for pair in train if length(pair) <= settings.max_length]
    notes["training pairs dropped for exceeding max_length"] = len(train) - len(splits["train"])
    if not splits["train"]:
        raise InputError(dataset.folder, None, "every pair is too long. Raise `max_length`.")


def _learn(lines: list[str], size: int) -> Subwords:
    try:
        return Subwords.learn(lines, size)
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"Could not learn {size} subwords. If the text has more distinct characters than "
            f"that, raise `source_pieces` or `target_pieces`. SentencePiece said: {error}"
        ) from error


def _read_pairs(
    dataset: Dataset[ParallelData], split: str, kind: "TranslationKind", notes: Counter[str]
) -> list[Pair]:
    settings = dataset.settings
    patterns = getattr(settings, split)
    templated = any("{language}" in pattern for pattern in patterns)
    if not templated:
        formats = {path: kind.format_of(path, settings) for path in dataset.files(split)}
        if "parallel" not in formats.values():
            pairs: list[Pair] = []
            for path, name in formats.items():
                read = kind.formats[name].read(path, dataset, notes)
                pairs += read if isinstance(read, list) else chain(*read.values())
            return pairs
    if templated != bool(settings.languages) and (templated or len(patterns) != 2):
        problem = "`languages: [SOURCE, TARGET]` and `{language}` in the file names go together."
        raise InputError(dataset.folder, None, f"{problem} Give both or neither.")
    if templated and settings.languages:
        sources, targets = (dataset.files(split, language) for language in settings.languages)
    elif len(patterns) == 2:
        files = dataset.files(split)
        sources, targets = files[: len(files) // 2], files[len(files) // 2 :]
    else:
        problem = f"say which file is which language, as in `{split}: [{split}.en, {split}.fr]`."
        raise InputError(dataset.folder, None, problem)
    if len(sources) != len(targets):
        raise InputError(dataset.folder, None, f"`{split}` needs as many sources as targets.")
    return [
        pair
        for source, target in zip(sources, targets, strict=True)
        for pair in read_parallel(source, target, settings.encoding, notes)
    ]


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
    version = 2
    files, counted_as = ("source.spm", "target.spm"), "pairs"
    answer, back_translates = {"translation": "a"}, True

    def read_splits(self, dataset: Dataset[ParallelData], notes: Counter[str]) -> Splits[Pair]:
        return {split: _read_pairs(dataset, split, self, notes) for split in SPLITS}

    def folds(
        self, dataset: Dataset[ParallelData], notes: Counter[str]
    ) -> dict[int | None, Splits[Pair]]:
        splits = self.read_splits(dataset, notes)
        _drop_repeats(dataset, splits, notes)
        return folds_of(splits, dataset, notes)

    def prepare(
        self,
        dataset: Dataset[ParallelData],
        splits: Splits[Pair],
        notes: Counter[str],
        folder: Path,
    ) -> None:
        _learn_subwords(dataset, splits, notes, folder)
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
