"""What a tagging task reads, how it is scored, what it has to beat, and what it answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

import regex
from pydantic import Field, NonNegativeFloat, PositiveFloat

from unrolled.data.dataset import SILVER, Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Sentence, example_of, is_suggested
from unrolled.data.formats import Format
from unrolled.data.habits import split_by
from unrolled.data.readers.columns import rows_of
from unrolled.data.readers.label_names import renamed
from unrolled.data.splits import complete_splits
from unrolled.data.tags import WordSpan, flattened, in_order
from unrolled.data.task_files import Splits
from unrolled.data.tokenizer import quote_of
from unrolled.data.word_list import Phrases
from unrolled.errors import UserError
from unrolled.runtime.predictor import LABEL, QUOTE, Record
from unrolled.scoring.results import NOTHING, WRONG_ENDS, RunDetails, SpanErrors
from unrolled.scoring.spans import exact_scores, overlap_scores, span_counts
from unrolled.settings.data import Habit, MarkedData, format_names
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.comparison import Line, compared_layers
from unrolled.tasks.kind import Marks, TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.starting import PLENTY, LabelCounts, StartingSettings, for_words

_MPQA_FOLDS, _SAMPLE = 10, 2000
_LETTERS = regex.compile(r"\p{Ll}{2}")
T = TypeVar("T", bound=Sentence)
_Predictions = list[list[WordSpan]]  # for each sentence
INEXACT = "spans that no model can return exactly, which count as misses"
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
        gold = example.wanted() if metric == "f1" else [*example.spans, *example.widened()]
        return span_counts(metric, gold, predicted)

    def score(self, predicted: _Predictions, metric: str = "") -> float:
        return self.all_scores(predicted)[metric or self.metric]

    def all_scores(self, predicted: _Predictions) -> dict[str, float]:
        exact = exact_scores([one.wanted() for one in self.examples], predicted)
        if self.metric == "f1":
            return exact
        return (
            overlap_scores([[*one.spans, *one.widened()] for one in self.examples], predicted)
            | exact
        )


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
        gold = [*sentence.spans, *sentence.widened()]
        right = [span for span in sentence.spans if span in predicted]
        for what, spans in (("right", right), ("predicted", predicted), ("gold", gold)):
            for start, end, label in spans:
                types[label][what] += 1
                phrases["seen" if tuple(sentence.words[start:end]) in seen else "unseen"][what] += 1
        by_place = {span[:2]: span.label for span in predicted}
        for index, span in enumerate(gold):
            found = by_place.get(span[:2]) if index < len(sentence.spans) else None
            confusion[span.label][
                found or (WRONG_ENDS if _touches(span, predicted) else NOTHING)
            ] += 1
        for span in predicted:
            if not _touches(span, gold):
                confusion[NOTHING][span.label] += 1
    return {"types": dict(types), "phrases": phrases, "confusion": dict(confusion)}


def _touches(span: WordSpan, others: list[WordSpan]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def overlaps(sentences: list[Sentence]) -> int:
    return sum(len(one.spans) - len(flattened(one.spans)) for one in sentences)


def _quoted(one: Sentence, mark: tuple[int, int, str]) -> str:
    first = (one.offsets or [])[0][0]
    return quote_of(one.words)[mark[0] - first : mark[1] - first]


def _cuts_letters(one: Sentence, mark: tuple[int, int, str]) -> bool:
    places = (edge - (one.offsets or [])[0][0] for edge in mark[:2])
    return any(at and _LETTERS.match(quote_of(one.words), at - 1) for at in places)


def _relabel(one: Sentence, relabel: Mapping[str, str | None], notes: Counter[str]) -> None:
    def kept(marks: Iterable[tuple[int, int, str]]) -> Iterator[WordSpan]:
        for start, end, label in marks:
            if new := renamed(label, relabel, is_suggested(one)):
                yield WordSpan(start, end, new)
            else:
                notes[f"spans removed for the type {label}"] += 1

    one.spans, one.inexact = in_order(kept(one.spans)), tuple(kept(one.inexact))


TaggedFormat = Format[TaggedData, Sentence]


class TaggingKind(TaskKind[TaggedData, Sentence, list[WordSpan]]):
    settings, example, network = Tagging, Sentence, "TaggerNetwork"
    metric, baseline = SpanMetric, Memoriser
    tokenized = teachable = True
    aliases, labelled = ("ner", "opinion"), "spans of type"
    answer = {"spans": [QUOTE | LABEL]}
    wider, version = "spans", 3

    def read_splits(self, dataset: Dataset[TaggedData], notes: Counter[str]) -> Splits[Sentence]:
        splits = super().read_splits(dataset, notes)
        if relabel := dataset.settings.relabel:
            for one in chain(*splits.values()):
                _relabel(one, relabel, notes)
        if not dataset.settings.overlapping:
            notes[_OVERLAPS] += overlaps(list(chain(*splits.values())))
        return splits

    def may_need_wider(self, examples: list[Sentence], head: Head) -> bool:
        rows = [] if head.json else [row.cells for row in rows_of(head.lines)]
        types = (sum(cell == "O" or cell[:2] in ("B-", "I-") for cell in cells) for cells in rows)
        has_layers = 2 * sum(count > 1 for count in types) > len(rows)
        has_chunks = any("B-NP" in cells or "I-NP" in cells for cells in rows)
        return (has_layers and not has_chunks) or head.workbook or overlaps(examples) > 0

    def split_by(
        self, examples: list[Sentence], settings: TaggedData, habits: list[Habit]
    ) -> list[Sentence]:
        if settings.tokenizing is not None and all(one.offsets for one in examples):
            return examples  # the readers went by those
        return split_by(examples, settings.language, habits)

    def doubts(self, examples: list[Sentence]) -> dict[str, int]:
        found = {}
        if inexact := [(one, mark) for one in examples for mark in one.inexact]:
            around = inexact[0][0].words[slice(*inexact[0][0].widened()[0][:2])]
            such = f"{_quoted(*inexact[0])[:40]!r} in {' '.join(around)[:60]!r}"
            found[f"{INEXACT} (such as {such})"] = len(inexact)
        sample = [one for one in examples[:: 1 + len(examples) // _SAMPLE] if one.offsets]
        marks = [(one, mark) for one in sample for mark in one.ranges()]
        cutting = [pair for pair in marks if _cuts_letters(*pair)]
        if len(cutting) > len(marks) / 4:
            such = _quoted(*cutting[0])[:40]
            note = f"spans that end among a word's letters, like {such!r} (was the text edited?)"
            found[note] = len(cutting)
        return found

    def prepare(
        self,
        dataset: Dataset[TaggedData],
        splits: Splits[Sentence],
        notes: Counter[str],
        folder: Path,
    ) -> None:
        """Dev and test keep every span, so that one which no model can give counts as missed."""
        for split in ("dev", "test"):
            notes[f"{split} {INEXACT}"] = sum(len(one.inexact) for one in splits[split])
        for part in filter(splits.get, ("train", SILVER)):
            splits[part] = [one.learnable() for one in splits[part]]
            if not dataset.settings.overlapping:
                splits[part] = [replace(one, spans=flattened(one.spans)) for one in splits[part]]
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
        return Marks(example.wanted(), [WordSpan(*span) for span in predicted])

    def shown(self, example: Sentence) -> str:
        return example.bracketed()

    def compared(self, row: Record) -> list[Line]:
        gold = example_of(Sentence, row).learnable().spans
        return compared_layers(row["words"], gold, row["predicted"])

    def starting_settings(self, labels: LabelCounts) -> StartingSettings:
        start = for_words(labels, {"document_votes": 2} if labels.has_documents else {})
        start.student.model["output"] = "softmax"
        if labels.words < PLENTY:
            start.teacher.model["scheme"] = "bio"  # fewer tags to tell apart
        if labels.task == "opinion":
            start.metric, start.metric_reason = "proportional_f1", "opinions have no sharp ends"
        return start


KIND = TaggingKind()
