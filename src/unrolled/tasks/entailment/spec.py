"""What an entailment task reads, how it is scored, and what it answers."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from unrolled.data.dataset import Dataset
from unrolled.data.examples import Content
from unrolled.data.formats import Format
from unrolled.data.readers.classes import read_classes, relabelled
from unrolled.data.tokenizer import unit_of, words
from unrolled.runtime.predictor import LABEL, Fields, Record, Request, one_label
from unrolled.settings.data import TableData, format_names
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.classification.spec import MajorityClass
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import ClassMetric


@dataclass
class Inference:
    premise: list[str]
    hypothesis: list[str]
    label: str = ""
    document: str = ""

    @property
    def text(self) -> str:
        return "\n".join(map(" ".join, self.sentences))

    @property
    def sentences(self) -> list[list[str]]:
        return [self.premise, self.hypothesis]

    @property
    def labels(self) -> list[str]:
        return [self.label]


class InferenceData(TableData):
    format: format_names("entailment") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    premise_column: str | None = None
    """The column or JSON key that holds the premise. Left out, the usual names are tried."""
    hypothesis_column: str | None = None
    """The column or JSON key that holds the hypothesis. Left out, the usual names are tried."""


class EntailmentModel(WordNetworkModel):
    projection: PositiveInt | None = 128


class Entailment(Calibrated):
    kind: Literal["entailment"]
    data: InferenceData
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
    """The score that chooses the best weights and leads the table. See docs/models.md#scores."""
    model: EntailmentModel = EntailmentModel()


def _read(path: Path, dataset: Dataset[InferenceData], notes: Counter[str]) -> list[Inference]:
    pairs = read_classes(path, dataset, notes, Inference, "premise_column", "hypothesis_column")
    return relabelled(pairs, {"-": None} | dataset.settings.relabel, notes)  # SNLI's no agreement


TABLE = Format(_read, Content.LABELLED_PAIRS)


class EntailmentKind(TaskKind[InferenceData, Inference, str]):
    settings, example, network = Entailment, Inference, "ESIM"
    metric, baseline = ClassMetric, MajorityClass
    aliases, unit, labelled = ("nli",), "Pairs", "pairs labelled"
    fields, answer = ("premise", "hypothesis"), LABEL

    def request(self, record: Fields, data: InferenceData, name: str) -> Request:
        premise, hypothesis = (words(record[key], unit_of(data.language)) for key in self.fields)
        return [Inference(premise, hypothesis)], one_label

    def shown(self, example: Inference) -> str:
        return f"{' | '.join(map(' '.join, example.sentences))} → {example.label}"

    def compared(self, row: Record) -> list[Line]:
        texts = {key: row[key] for key in self.fields}
        return compared_answers(texts, row["label"], row["predicted"])


KIND = EntailmentKind()
