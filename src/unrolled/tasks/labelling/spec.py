"""What a labelling task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from typing import ClassVar, Literal

from unrolled.data.examples import Content, Labelled
from unrolled.data.formats import Format
from unrolled.data.readers.conll import read_conll_labels
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.spans import read_word_labels
from unrolled.runtime.decoders import word_by_word
from unrolled.runtime.predictor import LABEL, QUOTE, Record
from unrolled.settings.data import ColumnData, format_names
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.comparison import Line, compared_spans
from unrolled.tasks.kind import Marks, TaskKind
from unrolled.tasks.metric import Metric


class LabelledData(ColumnData):
    format: format_names("labelling") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    field: Literal["upos", "xpos"] = "upos"
    """In `conllu` files, whether to read the universal tags or the language's own."""


class Labelling(Calibrated):
    kind: Literal["labelling"]
    data: LabelledData
    metric: Literal["accuracy"] = "accuracy"
    model: LabellerModel = LabellerModel()


class LabelMetric(Metric[Labelled, list[str]]):
    metrics = ("accuracy",)
    notes = ("accuracy is over all words, punctuation included.",)

    def count(self, metric: str, example: Labelled, predicted: list[str]) -> list[float]:
        return [sum(a == b for a, b in zip(example.labels, predicted, strict=True)), len(predicted)]


class WordMemoriser:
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


_Format = Format[LabelledData, Labelled]
CONLL = _Format(
    lambda path, dataset, notes: read_conll_labels(path, dataset.settings, notes),
    Content.WORD_LABELS,
)
CONLLU = _Format(
    lambda path, dataset, _: read_conllu(path, dataset.settings.encoding, dataset.settings.field),
    test=lambda head: head.conllu,
)
JSONL = _Format(
    lambda path, dataset, notes: read_word_labels(path, dataset.settings, notes),
    test=lambda head: head.json or head.sentence_rows is not None,
)


class LabellingKind(TaskKind[LabelledData, Labelled, list[str]]):
    settings, example, network = Labelling, Labelled, "LabellerNetwork"
    metric, baseline = LabelMetric, WordMemoriser
    tokenized = teachable = True
    version = 3
    aliases, labelled = ("pos",), "words labelled"
    answer = {"words": [QUOTE | LABEL]}

    def marks(self, example: Labelled, predicted: list[str]) -> Marks:
        return Marks(word_by_word(example.labels), word_by_word(predicted))

    def shown(self, example: Labelled) -> str:
        return " ".join(map("/".join, zip(example.words, example.labels, strict=True)))

    def compared(self, row: Record) -> list[Line]:
        gold, predicted = word_by_word(row["labels"]), word_by_word(row["predicted"])
        return compared_spans(row["words"], gold, predicted)


KIND = LabellingKind()
