"""The methods of a task's model in Python, which `unrolled.load` and a wheel's `load` share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import tee
from typing import TypeGuard, overload

from unrolled.errors import UserError
from unrolled.runtime.guest import at_work, give_memory_back
from unrolled.runtime.predictor import Fields, Predictor, Record, Request
from unrolled.runtime.showing import as_html

Given = str | Fields
_LONG = 5000  # words of a sentence
_BLOCK = 200_000  # characters that are worked on together


@dataclass(frozen=True)
class Span:
    """A stretch of text that a `Tagger` has labelled.

    Attributes:
        text: The stretch itself. It is `source[start:end]`, where `source` is the tagged text.
        start: The index of its first character.
        end: The index after its last character.
        label: Its type, such as `"PER"`.
        confidence: The probability that it is right. See docs/using-models.md#confidence.

    Example:
        >>> [(span.text, span.label) for span in tagger.tag("Congress must help Ukraine.")]
        [('Congress', 'ORG'), ('Ukraine', 'LOC')]
    """

    text: str
    start: int
    end: int
    label: str
    confidence: float


@dataclass(frozen=True)
class Verdict:
    """A label that a `Classifier` or a `MultilabelClassifier` gives to a text.

    Attributes:
        label: The label's name. It is `None` for a blank text, and below a `threshold`.
        confidence: The probability that it is right. See docs/using-models.md#confidence.
        in_scope: Whether the text is like those that the model learned from, or `None` if the model
            cannot tell. See docs/using-models.md#out-of-scope.

    Example:
        >>> classifier.classify("I forgot my passcode").label
        'passcode_forgotten'
    """

    label: str | None
    confidence: float
    in_scope: bool | None = None


def _verdicts(answer: Record, key: str) -> list[Verdict]:
    return [Verdict(**one, in_scope=answer.get("in_scope")) for one in answer[key]]


class SpanList(list[Span]):
    """A list that a notebook shows inside its text."""

    __slots__ = ("text",)
    text: str

    def _repr_html_(self) -> str:
        return as_html(self.text, ((span.start, span.end, span.label) for span in self))


def is_one(given: object) -> TypeGuard[str]:
    """Whatever is no collection of texts is taken for one, and refused if it is none."""
    if hasattr(given, "columns"):  # it would give their names
        raise UserError('A table is no text. Give one column, as in frame["text"].')
    return isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)


class ModelMethods:
    """A method takes one text and gives one result, or takes many and gives a list."""

    def __init__(
        self,
        predictor: Predictor,
        reopening: tuple[Callable[..., object], tuple[object, ...]],
        running: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.kind, self._predictor, self._running = predictor.kind, predictor, running
        self._reopening = reopening  # a function and its arguments, which stand for it in a pickle

    @property
    def labels(self) -> list[str]:
        """The labels that the model can give.

        Returns:
            Their names. It is empty for a kind that has no labels, such as translation.

        Example:
            >>> model.labels
            ['LOC', 'MISC', 'ORG', 'PER']
        """
        return list(self._predictor.decoder.labels)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self._reopening

    @overload
    def predict(self, records: Given, *, threshold: float = 0) -> Record: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, records: Iterable[Given], *, threshold: float = 0) -> list[Record]: ...
    def predict(
        self, records: Given | Iterable[Given], *, threshold: float = 0
    ) -> Record | list[Record]:
        """Answer as the command `unrolled predict` does. This works for every kind of task.

        Args:
            records: A text, a mapping such as `{"premise": …, "hypothesis": …}`, or a list of them.
            threshold: Give no answer whose confidence is below this.

        Returns:
            A dictionary, or one for each record. For each kind's keys, see
            docs/using-models.md#predict.

        Example:
            >>> model.predict("We stand with Israel.")["spans"]
            [{'text': 'Israel', 'start': 14, 'end': 20, 'label': 'LOC', 'confidence': 0.9654}]
        """
        if is_one(records):
            return self.predict([records], threshold=threshold)[0]
        return list(self.stream(records, threshold=threshold))

    def stream(self, records: Iterable[Given], *, threshold: float = 0) -> Iterator[Record]:
        """Answer as `predict` does, but lazily, so that the texts need not fit in memory.

        Args:
            records: Any iterable of what `predict` takes, such as an open file. It is read about
                200,000 characters ahead.
            threshold: Give no answer whose confidence is below this.

        Returns:
            An iterator of dictionaries, one for each record.

        Example:
            >>> [len(answer["spans"]) for answer in model.stream(["We stand with Israel.", "Yes."])]
            [1, 0]
        """
        if not 0 <= threshold <= 1:
            raise UserError(f"threshold is {threshold}. Give one from 0 to 1.")
        given = [records] if is_one(records) else records
        return self._answers(given, partial(self._predictor.answers, threshold=threshold))

    def _answers(
        self, records: Iterable[Given], answer: Callable[[list[Request]], list[Record]]
    ) -> Iterator[Record]:
        for block in self._blocks(records):
            with at_work(), self._running():
                answers = answer(block)
            lengths = [len(words) for asked, _ in block for one in asked for words in one.sentences]
            if sum(lengths) > 10 * _LONG or max(lengths, default=0) > _LONG:
                block.clear()
                give_memory_back()
            yield from answers

    def _blocks(self, records: Iterable[Given]) -> Iterator[list[Request]]:
        requests, size = [], 0
        for number, record in enumerate(records, 1):
            if isinstance(record, str) or not isinstance(record, Mapping):
                fields = {"text": record}
            else:
                fields = dict(record)
            try:
                requests.append(self._predictor.request(fields, str(number)))
            except ValueError as error:
                raise UserError(f"record {number} {error}") from None
            size += 20 + len(fields[self._predictor.tokenizer.fields[0]])
            if size >= _BLOCK:
                yield requests
                requests, size = [], 0
        if requests:
            yield requests


class TaggerMethods(ModelMethods):
    @overload
    def tag(self, text: str, *, threshold: float = 0) -> list[Span]: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, text: Iterable[str], *, threshold: float = 0) -> list[list[Span]]: ...
    def tag(
        self, text: str | Iterable[str], *, threshold: float = 0
    ) -> list[Span] | list[list[Span]]:
        """Find the spans in raw text. In the kind `labelling`, every word is a span.

        Args:
            text: Raw text of any number of sentences, or a list of such texts.
            threshold: Leave out the spans whose confidence is below this.

        Returns:
            A list of `Span`, in the text's order. For a list of texts, one such list for each.
            A notebook shows such a list inside its text.

        Example:
            >>> tagger.tag("We stand with Israel.")
            [Span(text='Israel', start=14, end=20, label='LOC', confidence=0.9654)]
        """
        if is_one(text):
            return self.tag([text], threshold=threshold)[0]
        texts, kept = tee(text)
        found: list[list[Span]] = []
        for answer, own in zip(self.stream(texts, threshold=threshold), kept, strict=True):
            found.append(spans := SpanList(Span(**span) for span in next(iter(answer.values()))))
            spans.text = own if isinstance(own, str) else own["text"]
        return found


class _Ranking(ModelMethods):
    @overload
    def rank(self, text: Given, top: int = 3) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def rank(self, text: Iterable[Given], top: int = 3) -> list[list[Verdict]]: ...
    def rank(
        self, text: Given | Iterable[Given], top: int = 3
    ) -> list[Verdict] | list[list[Verdict]]:
        """Give a text's likeliest labels, however unlikely they are.

        Args:
            text: Whatever `classify` takes.
            top: How many labels to give for each text.

        Returns:
            A list of `Verdict`, the likeliest first. For a list of texts, one such list for each.

        Example:
            >>> [verdict.label for verdict in classifier.rank("My card has not arrived", top=2)]
            ['card_arrival', 'transfer_not_received_by_recipient']
        """
        if is_one(text):
            return self.rank([text], top)[0]
        if top < 1:
            raise UserError(f"top is {top}. Ask for one label or more.")
        answers = self._answers(text, partial(self._predictor.ranked, top=top))
        return [_verdicts(answer, "top") for answer in answers]


class ClassifierMethods(_Ranking):
    @overload
    def classify(self, text: Given, *, threshold: float = 0) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[Given], *, threshold: float = 0) -> list[Verdict]: ...
    def classify(
        self, text: Given | Iterable[Given], *, threshold: float = 0
    ) -> Verdict | list[Verdict]:
        """Give a text its likeliest label.

        Args:
            text: Raw text, or a list of texts. For entailment, each is a mapping with a `premise`
                and a `hypothesis`.
            threshold: Give no label if the confidence is below this.

        Returns:
            A `Verdict`, or a list with one for each text.

        Example:
            >>> classifier.classify("My card has not arrived")
            Verdict(label='card_arrival', confidence=0.6724, in_scope=True)
        """
        if is_one(text):
            return self.classify([text], threshold=threshold)[0]
        return [Verdict(**answer) for answer in self.stream(text, threshold=threshold)]


class MultilabelMethods(_Ranking):
    @overload
    def classify(self, text: str, *, threshold: float = 0) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str], *, threshold: float = 0) -> list[list[Verdict]]: ...
    def classify(
        self, text: str | Iterable[str], *, threshold: float = 0
    ) -> list[Verdict] | list[list[Verdict]]:
        """Give a text every label that passes its threshold.

        Args:
            text: Raw text, or a list of texts.
            threshold: Also leave out the labels whose confidence is below this.

        Returns:
            A list of `Verdict`, the likeliest first, which may be empty. For a list of texts, one
            such list for each.

        Example:
            >>> topics.classify("I forgot my passcode")
            [Verdict(label='passcode_forgotten', confidence=0.9987, in_scope=True)]
        """
        if is_one(text):
            return self.classify([text], threshold=threshold)[0]
        return [_verdicts(answer, "labels") for answer in self.stream(text, threshold=threshold)]
