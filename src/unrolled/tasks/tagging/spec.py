"""What a tagging task reads, how it is scored, and what it answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Sentence
from unrolled.data.readers.conll import read_conll
from unrolled.data.readers.conllu import read_conllu_spans
from unrolled.data.readers.spans import read_spans
from unrolled.data.splits import complete_splits
from unrolled.data.tags import WordSpan, flattened
from unrolled.data.task_files import Splits
from unrolled.errors import UserError
from unrolled.runtime.answers import LABEL, QUOTE, Record
from unrolled.scoring.results import RunDetails
from unrolled.scoring.spans import exact_scores, overlap_scores, span_counts
from unrolled.settings.data import MarkedData
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.comparison import Line, compared_layers
from unrolled.tasks.kind import MarkingKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.tagging.baseline import Memoriser
from unrolled.tasks.tagging.brat import labelled_files, read_brat
from unrolled.tasks.tagging.mpqa import FOLDS, read_mpqa
from unrolled.tasks.tagging.opinions import read_opinions
from unrolled.tasks.tagging.pubtator import read_pubtator
from unrolled.tasks.tagging.span_errors import span_errors
from unrolled.tasks.tagging.standoff import read_standoff
from unrolled.tasks.tagging.webanno import read_webanno

_OVERLAPS = "spans that overlap an earlier one, and are scored but not learned (see `kind: spans`)"


class TaggedData(MarkedData):
    format: Literal[
        "auto",
        "conll",
        "conllu",
        "spans",
        "brat",
        "standoff",
        "mpqa",
        "opinions",
        "webanno",
        "pubtator",
    ] = "auto"
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    layer: Literal["dse", "ese"] = "dse"
    """For `mpqa`: tag direct subjective expressions, or expressive subjective elements."""
    fold: Annotated[int, Field(ge=0, le=9)] = 0
    """For `mpqa`: which of the ten standard folds, or with `folds` the first of them."""


class TaggerModel(LabellerModel):
    output: Literal["crf", "softmax"] = "crf"
    """The output layer. A `crf` also learns which tag follows which. Both give valid sequences."""
    scheme: Literal["bioes", "bio"] = "bioes"
    """The tags that the model predicts, whatever the files use."""
    outside_weight: PositiveFloat = 1.0
    """The weight of the O tag in the loss. Below 1 it favours recall."""
    document_votes: NonNegativeFloat = 0
    """When predicting: how strongly a word takes the type that it has elsewhere in its document."""


class Tagging(Calibrated):
    kind: Literal["tagging"]
    data: TaggedData
    metric: Literal["f1", "proportional_f1", "binary_f1"] = "f1"
    """The leading score. With `proportional_f1` or `binary_f1`, all three scores are reported."""
    model: TaggerModel = TaggerModel()


class SpanMetric(Metric):
    notes = ("f1 counts exact matches of ends and type, by conlleval's rules.",)

    def count(self, metric: str, example: Sentence, predicted: list[WordSpan]) -> list[float]:
        return span_counts(metric, example.spans, predicted)

    def score(self, predicted: list[list[WordSpan]], metric: str = "") -> float:
        return self.all_scores(predicted)[metric or self.metric]

    def all_scores(self, predicted: list[list[WordSpan]]) -> dict[str, float]:
        gold = [sentence.spans for sentence in self.examples]
        overlap = overlap_scores(gold, predicted) if self.metric != "f1" else {}
        return overlap | exact_scores(gold, predicted)


def overlaps(sentences: list[Sentence]) -> int:
    return sum(len(one.spans) - len(flattened(one.spans)) for one in sentences)


class TaggingKind(MarkingKind):
    settings, example, network = Tagging, Sentence, "TaggerNetwork"
    metric, baseline = SpanMetric, Memoriser
    aliases, labelled = ("ner", "opinion"), "spans of type"
    answer = {"spans": [QUOTE | LABEL]}
    wider = "spans"

    def recognises(self, head: Head) -> bool:
        return head.brat or head.standoff or head.webanno or head.pubtator

    def detect(self, path: Path, settings: TaggedData) -> str:
        head = Head(path, settings.encoding)
        if head.json:
            return "opinions" if any("opinions" in one for one in head.records[:1]) else "spans"
        if self.recognises(head):
            return next(f for f in ("brat", "standoff", "webanno", "pubtator") if getattr(head, f))
        head.refuse_markup()
        return "conllu" if head.conllu else "spans" if head.sentence_rows else "conll"

    def readable(self, paths: list[Path], notes: Counter[str]) -> list[Path]:
        return labelled_files(paths, notes)

    def read(
        self, path: Path, dataset: Dataset[TaggedData], notes: Counter[str]
    ) -> list[Sentence] | Splits:
        settings = dataset.settings
        readers: dict[str, Callable[[], list[Sentence] | Splits]] = {
            "conll": lambda: read_conll(path, settings, notes),
            "conllu": lambda: read_conllu_spans(path, settings.encoding),
            "spans": lambda: read_spans(path, settings, notes, dataset.copies),
            "webanno": lambda: read_webanno(path, settings, notes, dataset.copies),
            "pubtator": lambda: read_pubtator(path, settings, notes),
            "brat": lambda: read_brat(path, settings, notes),
            "opinions": lambda: read_opinions(path, settings.encoding, notes),
            "mpqa": lambda: read_mpqa(path, settings.layer, settings.fold),
            "standoff": lambda: read_standoff(path, notes),
        }
        return readers[settings.format]()

    def read_splits(self, dataset: Dataset[TaggedData], notes: Counter[str]) -> Splits:
        splits = super().read_splits(dataset, notes)
        if not dataset.settings.overlapping:
            notes[_OVERLAPS] += overlaps([one for own in splits.values() for one in own])
        return splits

    def prepare(
        self, dataset: Dataset[TaggedData], splits: Splits, notes: Counter[str], folder: Path
    ) -> None:
        """Dev and test keep every span, so that one which tags cannot spell counts as missed."""
        if not dataset.settings.overlapping:
            splits["train"] = [replace(one, spans=flattened(one.spans)) for one in splits["train"]]
        super().prepare(dataset, splits, notes, folder)

    def folds(self, dataset: Dataset[TaggedData], notes: Counter[str]) -> dict[int | None, Splits]:
        settings = dataset.settings
        if settings.format != "mpqa":
            return super().folds(dataset, notes)
        standard = range(settings.fold, settings.fold + (settings.folds or 1))
        if standard.stop > FOLDS:
            raise UserError(
                f"MPQA has {FOLDS} folds. Lower `folds`, or `fold`, which is the first."
            )
        return {
            n: complete_splits(self.read_splits(dataset.having(fold=n), notes)) for n in standard
        }

    def analysis(
        self, train: list[Any], test: list[Any], found: list[Any], metric: str
    ) -> RunDetails:
        return {"errors": span_errors(train, test, found)} if metric == "f1" else {}

    def shown(self, example: Sentence) -> str:
        return example.bracketed()

    def compared(self, row: Record) -> list[Line]:
        return compared_layers(row["words"], row["spans"], row["predicted"])


KIND = TaggingKind()
