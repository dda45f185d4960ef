"""What a multi-label task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from unrolled.data.examples import Categorised
from unrolled.data.tags import WordSpan
from unrolled.data.task_files import Splits
from unrolled.runtime.predictor import LABEL, Record
from unrolled.settings.base import Label, Patterns
from unrolled.settings.data import TaskSource, format_names
from unrolled.settings.tasks import Calibrated
from unrolled.tasks import scope
from unrolled.tasks.classification.spec import PoolingModel
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import Marks, TaskKind
from unrolled.tasks.metric import LabelsMetric
from unrolled.tasks.multilabel.linear import logistic


class CategorisedData(TaskSource):
    format: format_names("multilabel") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    text_column: str | None = None
    """The column or JSON key that holds the text. Left out, the usual names are tried."""
    label_column: str | None = None
    """The column or JSON key that holds the labels. Without one, each 0-or-1 column is a label."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """What stands between the labels in a cell. Left out, `|`, `;`, `,` and `#` are tried."""
    columns: list[str] = []
    """The names of the columns, for a table that has no header."""
    relabel: dict[Label, Label | None] = {}
    """New names for labels. A label that is renamed to `null` is removed, and its texts stay."""
    out_of_scope: Patterns = []
    """File names or globs of texts of another kind. See docs/using-models.md#out-of-scope."""


class Multilabel(Calibrated):
    kind: Literal["multilabel"]
    data: CategorisedData
    metric: Literal["micro_f1", "macro_f1"] = "micro_f1"
    """The leading score also chooses the threshold above which a label is given."""
    model: PoolingModel = PoolingModel()
    tfidf: bool = True
    """Add the baseline `tfidf`, a logistic regression on words and n-grams. It can be kept."""


class MajorityLabel:
    system: ClassVar[str] = "majority"

    def __init__(self, train: list[Categorised]) -> None:
        self.label = Counter(x for text in train for x in text.labels).most_common(1)[0][0]

    def predict(self, examples: list[Categorised]) -> list[list[str]]:
        return [[self.label] for _ in examples]


class MultilabelKind(TaskKind[CategorisedData, Categorised, list[str]]):
    settings, example, network = Multilabel, Categorised, "MultilabelNetwork"
    metric, baseline = LabelsMetric, MajorityLabel
    aliases, unit, labelled = ("multi-label",), "Texts", "texts labelled"
    answer = {"labels": [LABEL], "in_scope": True}
    teachable = has_scope = True
    version, files = 2, (*TaskKind.files, scope.FILE)
    tfidf = "tasks.multilabel.linear:TfidfForEach"

    def is_needed_for(self, examples: list[Categorised]) -> bool:
        """A class can have a comma in its name, but then its parts do not recur apart."""
        sets, holders = {tuple(example.labels) for example in examples}, defaultdict(set)
        for labels in sets:
            for label in labels:
                holders[label].add(labels)
        return any(len(own) > 1 and all(len(holders[x]) > 1 for x in own) for own in sets)

    @property
    def baseline_systems(self) -> tuple[str, ...]:
        return (self.baseline.system, "logistic")

    def baselines(
        self, train: list[Categorised], scored: Splits[Categorised], metric: str
    ) -> Iterator[tuple[str, Splits[list[str]]]]:
        yield from super().baselines(train, scored, metric)
        yield "logistic", logistic(train, scored, metric)

    def marks(self, example: Categorised, predicted: list[str]) -> Marks:
        return Marks(*([WordSpan(0, 0, x) for x in side] for side in (example.labels, predicted)))

    def shown(self, example: Categorised) -> str:
        return f"{example.text} → {_listed(example.labels)}"

    def compared(self, row: Record) -> list[Line]:
        gold, found = _listed(row["labels"]), _listed(row["predicted"])
        return compared_answers({"text": row["words"]}, gold, found)


def _listed(labels: list[str]) -> str:
    return ", ".join(sorted(labels)) or "(no label)"


KIND = MultilabelKind()
