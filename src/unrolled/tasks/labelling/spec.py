"""What a labelling task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import ClassVar, Literal

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Labelled
from unrolled.data.readers.conll import read_conll_labels
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.spans import read_word_labels
from unrolled.data.tags import WordSpan
from unrolled.runtime.answers import LABEL, QUOTE, Record, word_by_word
from unrolled.settings.data import ColumnData
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.comparison import Line, compared_spans
from unrolled.tasks.kind import MarkingKind
from unrolled.tasks.metric import Metric


class LabelledData(ColumnData):
    format: Literal["auto", "conll", "conllu", "jsonl"] = "auto"
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    field: Literal["upos", "xpos"] = "upos"
    """For `conllu`: the universal tags, or the language's own."""


class Labelling(Calibrated):
    kind: Literal["labelling"]
    data: LabelledData
    metric: Literal["accuracy"] = "accuracy"
    model: LabellerModel = LabellerModel()


class LabelMetric(Metric):
    metrics = ("accuracy",)
    notes = ("accuracy is over all words, punctuation included.",)

    def count(self, metric: str, example: Labelled, predicted: list[str]) -> list[float]:
        return [sum(a == b for a, b in zip(example.labels, predicted, strict=True)), len(predicted)]


class CommonestLabel:
    """A word's commonest label in training. An unknown word gets that of the words seen once."""

    system: ClassVar[str] = "memorise"

    def __init__(self, train: list[Labelled]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in train:
            for word, label in zip(sentence.words, sentence.labels, strict=True):
                counts[word][label] += 1
        self.labels = {word: found.most_common(1)[0][0] for word, found in counts.items()}
        fewest = min(found.total() for found in counts.values())
        rare = Counter(self.labels[word] for word in counts if counts[word].total() == fewest)
        self.unknown = rare.most_common(1)[0][0]

    def predict(self, sentences: list[Labelled]) -> list[list[str]]:
        return [[self.labels.get(word, self.unknown) for word in s.words] for s in sentences]


class LabellingKind(MarkingKind):
    settings, example, network = Labelling, Labelled, "LabellerNetwork"
    metric, baseline = LabelMetric, CommonestLabel
    aliases, labelled = ("pos",), "words labelled"
    answer = {"words": [QUOTE | LABEL]}

    def detect(self, path: Path, settings: LabelledData) -> str:
        head = Head(path, settings.encoding)
        return "jsonl" if head.json or head.sentence_rows else "conllu" if head.conllu else "conll"

    def read(
        self, path: Path, dataset: Dataset[LabelledData], notes: Counter[str]
    ) -> list[Labelled]:
        settings = dataset.settings
        if settings.format == "jsonl":
            return read_word_labels(path, settings, notes)
        if settings.format == "conllu":
            return read_conllu(path, settings.encoding, settings.field)
        return read_conll_labels(path, settings, notes)

    def spans_of(self, predicted: list[str]) -> list[WordSpan]:
        return word_by_word(predicted)

    def shown(self, example: Labelled) -> str:
        return " ".join(map("/".join, zip(example.words, example.labels, strict=True)))

    def compared(self, row: Record) -> list[Line]:
        sides = (list(map(list, self.spans_of(row[key]))) for key in ("labels", "predicted"))
        return compared_spans(row["words"], *sides)


KIND = LabellingKind()
