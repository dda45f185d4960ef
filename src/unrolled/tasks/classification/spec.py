"""What a classification task reads, how it is scored, and what it answers."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar, Generic, Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, model_validator

from unrolled.data.detect import Head
from unrolled.data.examples import Classified
from unrolled.data.task_files import Splits
from unrolled.runtime.predictor import LABEL, Record
from unrolled.settings.base import Name, Patterns, Settings
from unrolled.settings.data import TableData, format_names
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks import scope
from unrolled.tasks.classification.linear import bag_of_words
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import C, ClassMetric


class ClassifiedData(TableData):
    format: format_names("classification") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    text_column: str | None = None
    """The column or JSON key that holds the text. Left out, the usual names are tried."""
    classes: Patterns = []
    """The file that lists the classes, with any descriptions. See docs/no-labels.md."""
    out_of_scope: Patterns = []
    """File names or globs of texts that fit no class. See docs/using-models.md#out-of-scope."""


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
    self_training: bool = True
    """With few labels, a head on a sentence encoder learns from class names and raw text too."""


class MajorityClass(Generic[C]):
    system: ClassVar[str] = "majority"

    def __init__(self, train: list[C]) -> None:
        self.label = Counter(example.label for example in train).most_common(1)[0][0]

    def predict(self, examples: list[C]) -> list[str]:
        return [self.label] * len(examples)


class Averaged(Settings):
    kind: ClassVar[str] = "classification"  # of its task

    task: Name
    """The task to train on, which must be of the kind `classification`."""
    embedding: Name
    """The embedding that is averaged over each text. The table's row is called `mlp_EMBEDDING`."""


class ClassificationKind(TaskKind[ClassifiedData, Classified, str]):
    settings, example, network = Classification, Classified, "ClassifierNetwork"
    metric, baseline = ClassMetric, MajorityClass
    aliases, unit, labelled = ("sentiment",), "Texts", "texts labelled"
    answer, wider = LABEL | {"in_scope": True}, "multilabel"
    teachable = has_scope = True
    version, files = 2, (*TaskKind.files, scope.FILE)
    tfidf = "tasks.classification.tfidf:Tfidf"

    @property
    def baseline_systems(self) -> tuple[str, ...]:
        return (self.baseline.system, "naive_bayes", "perceptron", "logistic")

    def may_need_wider(self, examples: list[Classified], head: Head) -> bool:
        """A label may be several, or a text may come once for each of its labels."""
        is_joined = any(re.search(r"[|;,#\[{]", label) for label in {one.label for one in examples})
        return is_joined or (head.json and len({one.text for one in examples}) < len(examples))

    def baselines(
        self, train: list[Classified], scored: Splits[Classified], metric: str
    ) -> Iterator[tuple[str, Splits[str]]]:
        yield from super().baselines(train, scored, metric)
        yield from bag_of_words(train, scored, metric)

    def shown(self, example: Classified) -> str:
        return f"{example.text} → {example.label}"

    def compared(self, row: Record) -> list[Line]:
        return compared_answers({"text": row["words"]}, row["label"], row["predicted"])


KIND = ClassificationKind()
