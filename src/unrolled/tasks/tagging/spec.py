"""What a tagging task reads, how it is scored, what it has to beat, and what it answers."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import Field, NonNegativeFloat, PositiveFloat

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Content, Sentence
from unrolled.data.formats import Format
from unrolled.data.readers.conll import read_conll
from unrolled.data.readers.conllu import read_conllu_spans
from unrolled.data.readers.spans import read_spans
from unrolled.data.splits import complete_splits
from unrolled.data.tags import WordSpan, flattened
from unrolled.data.task_files import Splits
from unrolled.data.word_list import Phrases
from unrolled.errors import UserError
from unrolled.runtime.predictor import LABEL, QUOTE, Record
from unrolled.scoring.results import NOTHING, WRONG_ENDS, RunDetails, SpanErrors
from unrolled.scoring.spans import exact_scores, overlap_scores, span_counts
from unrolled.settings.data import MarkedData, format_names
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.comparison import Line, compared_layers
from unrolled.tasks.kind import Marks, TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.starting import PLENTY, LabelCounts, StartingSettings, for_words

_MPQA_FOLDS = 10
T = TypeVar("T", bound=Sentence)
_Predictions = list[list[WordSpan]]  # for each sentence
_OVERLAPS = "spans that overlap an earlier one, and are scored but not learned (see `kind: spans`)"


class TaggedData(MarkedData):
    format: format_names("tagging") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    layer: Literal["dse", "ese"] = "dse"
    """In `mpqa`, whether to tag direct subjective expressions or expressive subjective elements."""
    fold: Annotated[int, Field(ge=0, le=9)] = 0
    """In `mpqa`, which of the ten standard folds to use. With `folds`, it is the first of them."""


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
    """With `proportional_f1` or `binary_f1` as the leading score, all three are reported."""
    model: TaggerModel = TaggerModel()
    balance: bool = True
    """After training, fit the score of O on held-out labels, to balance precision and recall."""


class SpanMetric(Metric[T, list[WordSpan]]):
    notes = ("f1 counts exact matches of ends and type, by conlleval's rules.",)

    def count(self, metric: str, example: T, predicted: list[WordSpan]) -> list[float]:
        return span_counts(metric, example.spans, predicted)

    def score(self, predicted: _Predictions, metric: str = "") -> float:
        return self.all_scores(predicted)[metric or self.metric]

    def all_scores(self, predicted: _Predictions) -> dict[str, float]:
        gold = [sentence.spans for sentence in self.examples]
        overlap = overlap_scores(gold, predicted) if self.metric != "f1" else {}
        return overlap | exact_scores(gold, predicted)


class Memoriser:
    """Tags the phrases that were spans in training, longest first, with their commonest type.

    A phrase that more often lay outside every span is forgotten, or one stray label on "the"
    would make the baseline easy to beat.
    """

    system: ClassVar[str] = "memorise"

    def __init__(self, train: list[Sentence]) -> None:
        labels: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for sentence in train:
            for start, end, label in sentence.spans:
                labels[tuple(sentence.words[start:end])][label] += 1
        met = Phrases({phrase: counts.most_common(1)[0][0] for phrase, counts in labels.items()})
        outside: Counter[tuple[str, ...]] = Counter()
        for sentence in train:
            covered = {i for span in sentence.spans for i in range(span.start, span.end)}
            for start in range(len(sentence.words)):
                for span in met.starting_at(sentence.words, start):
                    if covered.isdisjoint(range(start, span.end)):
                        outside[tuple(sentence.words[start : span.end])] += 1
        kept = {p: x for p, x in met.types.items() if labels[p].total() >= outside[p]}
        self.phrases = Phrases(kept)

    def predict(self, sentences: list[Sentence]) -> _Predictions:
        return [self.phrases.spans(sentence.words) for sentence in sentences]


def span_errors(
    train: list[Sentence], test: list[Sentence], predictions: _Predictions
) -> SpanErrors:
    """Where a tagger goes wrong: by type, by whether training held the phrase, and with what."""
    seen = {tuple(s.words[start:end]) for s in train for start, end, _ in s.spans}
    types: dict[str, Counter[str]] = defaultdict(Counter)
    phrases: dict[str, Counter[str]] = {"seen": Counter(), "unseen": Counter()}
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, predicted in zip(test, predictions, strict=True):
        gold = sentence.spans
        right = [span for span in gold if span in predicted]
        for what, spans in (("right", right), ("predicted", predicted), ("gold", gold)):
            for start, end, label in spans:
                types[label][what] += 1
                phrases["seen" if tuple(sentence.words[start:end]) in seen else "unseen"][what] += 1
        by_place = {span[:2]: span.label for span in predicted}
        for span in gold:
            otherwise = WRONG_ENDS if _touches(span, predicted) else NOTHING
            confusion[span.label][by_place.get(span[:2], otherwise)] += 1
        for span in predicted:
            if not _touches(span, gold):
                confusion[NOTHING][span.label] += 1
    return {"types": dict(types), "phrases": phrases, "confusion": dict(confusion)}


def _touches(span: WordSpan, others: list[WordSpan]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def overlaps(sentences: list[Sentence]) -> int:
    return sum(len(one.spans) - len(flattened(one.spans)) for one in sentences)


def _is_table(head: Head) -> bool:
    """XML is refused here, before it could pass for columns."""
    head.refuse_markup()
    return not head.conllu and head.sentence_rows is not None


TaggedFormat = Format[TaggedData, Sentence]
CONLL = TaggedFormat(
    lambda path, dataset, notes: read_conll(path, dataset.settings, notes), Content.SPANS
)
CONLLU = TaggedFormat(
    lambda path, dataset, notes: read_conllu_spans(path, dataset.settings.encoding),
    test=lambda head: head.conllu,
)
SPANS_IN_TABLE = TaggedFormat(read_spans, test=_is_table)
SPANS_IN_JSON = TaggedFormat(read_spans, test=lambda head: head.json)


class TaggingKind(TaskKind[TaggedData, Sentence, list[WordSpan]]):
    settings, example, network = Tagging, Sentence, "TaggerNetwork"
    metric, baseline = SpanMetric, Memoriser
    tokenized = teachable = True
    aliases, labelled = ("ner", "opinion"), "spans of type"
    answer = {"spans": [QUOTE | LABEL]}
    wider, version = "spans", 2

    def read_splits(self, dataset: Dataset[TaggedData], notes: Counter[str]) -> Splits[Sentence]:
        splits = super().read_splits(dataset, notes)
        if not dataset.settings.overlapping:
            notes[_OVERLAPS] += overlaps(list(chain(*splits.values())))
        return splits

    def prepare(
        self,
        dataset: Dataset[TaggedData],
        splits: Splits[Sentence],
        notes: Counter[str],
        folder: Path,
    ) -> None:
        """Dev and test keep every span, so that one which tags cannot spell counts as missed."""
        if not dataset.settings.overlapping:
            splits["train"] = [replace(one, spans=flattened(one.spans)) for one in splits["train"]]
        super().prepare(dataset, splits, notes, folder)

    def folds(
        self, dataset: Dataset[TaggedData], notes: Counter[str]
    ) -> dict[int | None, Splits[Sentence]]:
        settings = dataset.settings
        if settings.format != "mpqa":
            return super().folds(dataset, notes)
        standard = range(settings.fold, settings.fold + (settings.folds or 1))
        if standard.stop > _MPQA_FOLDS:
            remedy = "Lower `folds`, or `fold`, which is the first."
            raise UserError(f"MPQA has {_MPQA_FOLDS} folds. {remedy}")
        read = {fold: self.read_splits(dataset.having(fold=fold), notes) for fold in standard}
        return {fold: complete_splits(splits) for fold, splits in read.items()}

    def analysis(
        self, train: list[Sentence], test: list[Sentence], predicted: _Predictions, metric: str
    ) -> RunDetails:
        return {"errors": span_errors(train, test, predicted)} if metric == "f1" else {}

    def marks(self, example: Sentence, predicted: list[WordSpan]) -> Marks:
        return Marks(example.spans, [WordSpan(*span) for span in predicted])

    def shown(self, example: Sentence) -> str:
        return example.bracketed()

    def compared(self, row: Record) -> list[Line]:
        return compared_layers(row["words"], row["spans"], row["predicted"])

    def starting_settings(self, labels: LabelCounts) -> StartingSettings:
        start = for_words(labels, {"document_votes": 2} if labels.has_documents else {})
        start.student.model["output"] = "softmax"
        if labels.words < PLENTY:
            start.teacher.model["scheme"] = "bio"  # fewer tags to tell apart
        if labels.task == "opinion":
            start.metric, start.metric_reason = "proportional_f1", "opinions have no sharp ends"
        return start


KIND = TaggingKind()
