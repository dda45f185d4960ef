"""What a classification task reads, how it is scored, and what it answers."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, model_validator

from unrolled.data.copies import Copies
from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.readers.classes import label_column, read_classes, relabelled
from unrolled.data.readers.table import NoHeader, read_grid
from unrolled.data.task_files import Splits
from unrolled.data.tokenizer import unit_of, words
from unrolled.runtime.answers import LABEL, Record, Request, choosing
from unrolled.settings.base import Name, Settings
from unrolled.settings.data import TableData
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.classification.bag_of_words import bag_of_words
from unrolled.tasks.classification.example import Classified
from unrolled.tasks.classification.metric import ClassMetric
from unrolled.tasks.classification.trees import read_trees
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import TaskKind


class ClassifiedData(TableData):
    format: Literal["auto", "table", "trees", "fasttext"] = "auto"
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    text_column: str | None = None
    """The column or JSON key that holds the text. Left out, the usual names are tried."""


class PoolingModel(WordNetworkModel):
    layers: NonNegativeInt = 1
    """With 0 recurrent layers, the word vectors are pooled. That suits a sentence encoder."""
    bidirectional: bool = True
    """Read the text in both directions. With `false`, it is read from left to right only."""
    pooling: Literal["last", "max", "mean", "attention"] = "max"
    """How the outputs become one vector. `last` takes the end of each direction."""

    @model_validator(mode="after")
    def _last_needs_a_layer(self) -> Self:
        if self.pooling == "last" and not self.layers:
            raise ValueError("`pooling: last` needs a recurrent layer. Use `mean` or `max`.")
        return self


class ClassifierModel(PoolingModel):
    phrase_weight: NonNegativeFloat = 1.0
    """If training trees label their phrases: the weight of those, where whole texts weigh 1."""


class Classification(Calibrated):
    kind: Literal["classification"]
    data: ClassifiedData
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
    """The score that chooses the best weights and leads the table. See docs/models.md#scores."""
    model: ClassifierModel = ClassifierModel()
    tfidf: bool = True
    """Add the baseline `tfidf`, a logistic regression on words and n-grams. It can be kept."""


class MajorityClass:
    system: ClassVar[str] = "majority"

    def __init__(self, train: list[Any]) -> None:
        self.label = Counter(example.label for example in train).most_common(1)[0][0]

    def predict(self, examples: list[Any]) -> list[str]:
        return [self.label] * len(examples)


class Averaged(Settings):
    task: Name
    """The task to train on, which must be of the kind `classification`."""
    embedding: Name
    """The embedding that is averaged over each text. The table's row is called `mlp_EMBEDDING`."""


def read_classified(
    path: Path, settings: ClassifiedData, notes: Counter[str], copies: Copies | None = None
) -> list[Classified]:
    if settings.format == "trees":
        texts = read_trees(path, settings.encoding)
        for text in texts:
            labels = (settings.relabel.get(span.label, span.label) for span in text.phrases)
            renamed = zip(text.phrases, labels, strict=True)
            text.phrases = [span._replace(label=label) for span, label in renamed if label]
    else:
        try:
            texts = read_classes(path, settings, notes, copies, Classified, "text_column")
        except NoHeader:
            named = settings.text_column or settings.label_column
            grid = [] if named else [cells for _, cells in read_grid(path, settings.encoding)]
            if (column := label_column(grid)) is None:
                raise
            rows = [[cells[1 - column], cells[column]] for cells in grid]
            if " " not in rows[0][0] and all(label != rows[0][1] for _, label in rows[1:]):
                notes[f"first rows taken for a header: {', '.join(rows.pop(0))}"] += 1
            texts = [
                Classified(words(text, unit_of(settings.language)), label) for text, label in rows
            ]
    return relabelled(texts, settings.relabel, notes)


class ClassificationKind(TaskKind):
    settings, example, network = Classification, Classified, "ClassifierNetwork"
    metric, baseline = ClassMetric, MajorityClass
    aliases, unit, labelled = ("sentiment",), "Texts", "texts labelled"
    answer, teachable, wider = LABEL, True, "multilabel"

    @property
    def baseline_systems(self) -> tuple[str, ...]:
        return (self.baseline.system, "naive_bayes", "perceptron", "logistic")

    def recognises(self, head: Head) -> bool:
        return (head.trees or head.fasttext) and not head.json

    def detect(self, path: Path, settings: ClassifiedData) -> str:
        head = Head(path, settings.encoding)
        return "trees" if head.trees else "fasttext" if head.fasttext else "table"

    def read(
        self, path: Path, dataset: Dataset[ClassifiedData], notes: Counter[str]
    ) -> list[Classified]:
        return read_classified(path, dataset.settings, notes, dataset.copies)

    def baselines(
        self, train: list[Any], scored: Splits, metric: str
    ) -> Iterator[tuple[str, Splits]]:
        yield from super().baselines(train, scored, metric)
        yield from bag_of_words(train, scored, metric)

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        return choosing(Classified(words(record["text"], unit_of(data.language))))

    def shown(self, example: Classified) -> str:
        return f"{example.text} → {example.label}"

    def compared(self, row: Record) -> list[Line]:
        return compared_answers({"text": row["words"]}, row["label"], row["predicted"])


KIND = ClassificationKind()
