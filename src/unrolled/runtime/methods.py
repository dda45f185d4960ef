"""The methods of a task's model in Python, which `unrolled.load` and a wheel's `load` share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeGuard, overload

from unrolled.errors import UserError
from unrolled.runtime.predictor import Fields, Predictor, Record, Request

Given = str | Fields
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
        label: The label's name. It is `None` for a blank text.
        confidence: The probability that it is right. See docs/using-models.md#confidence.

    Example:
        >>> classifier.classify("I forgot my passcode").label
        'passcode_forgotten'
    """

    label: str | None
    confidence: float


def is_one(given: object) -> TypeGuard[str]:
    """Whatever is no collection of texts is taken for one, and refused if it is none."""
    return isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)


class ModelMethods:
    """A method takes one text and gives one result, or takes many and gives a list."""

    def __init__(
        self,
        predictor: Predictor,
        running: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.kind, self._predictor, self._running = predictor.kind, predictor, running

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

    @overload
    def predict(self, records: Given) -> Record: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, records: Iterable[Given]) -> list[Record]: ...
    def predict(self, records: Given | Iterable[Given]) -> Record | list[Record]:
        """Answer as the command `unrolled predict` does. This works for every kind of task.

        Args:
            records: A text, a mapping such as `{"premise": …, "hypothesis": …}`, or a list of them.

        Returns:
            A dictionary, or one for each record. For each kind's keys, see
            docs/using-models.md#predict.

        Example:
            >>> model.predict("We stand with Israel.")["spans"]
            [{'text': 'Israel', 'start': 14, 'end': 20, 'label': 'LOC', 'confidence': 0.9654}]
        """
        if is_one(records):
            return self.predict([records])[0]
        with self._running():
            blocks = map(self._predictor.answers, self._blocks(records))
            return [answer for block in blocks for answer in block]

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
    def tag(self, text: str) -> list[Span]: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, text: Iterable[str]) -> list[list[Span]]: ...
    def tag(self, text: str | Iterable[str]) -> list[Span] | list[list[Span]]:
        """Find the spans in raw text. In the kind `labelling`, every word is a span.

        Args:
            text: Raw text of any number of sentences, or a list of such texts.

        Returns:
            A list of `Span`, in the text's order. For a list of texts, one such list for each.

        Example:
            >>> tagger.tag("We stand with Israel.")
            [Span(text='Israel', start=14, end=20, label='LOC', confidence=0.9654)]
        """
        if is_one(text):
            return self.tag([text])[0]
        return [[Span(**s) for s in next(iter(answer.values()))] for answer in self.predict(text)]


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
        with self._running():
            blocks = [self._predictor.ranked(block, top) for block in self._blocks(text)]
        return [[Verdict(**one) for one in answer["top"]] for block in blocks for answer in block]


class ClassifierMethods(_Ranking):
    @overload
    def classify(self, text: Given) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[Given]) -> list[Verdict]: ...
    def classify(self, text: Given | Iterable[Given]) -> Verdict | list[Verdict]:
        """Give a text its likeliest label.

        Args:
            text: Raw text, or a list of texts. For entailment, each is a mapping with a `premise`
                and a `hypothesis`.

        Returns:
            A `Verdict`, or a list with one for each text.

        Example:
            >>> classifier.classify("My card has not arrived")
            Verdict(label='card_arrival', confidence=0.6724)
        """
        if is_one(text):
            return self.classify([text])[0]
        return [Verdict(**answer) for answer in self.predict(text)]


class MultilabelMethods(_Ranking):
    @overload
    def classify(self, text: str) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str]) -> list[list[Verdict]]: ...
    def classify(self, text: str | Iterable[str]) -> list[Verdict] | list[list[Verdict]]:
        """Give a text every label that passes its threshold.

        Args:
            text: Raw text, or a list of texts.

        Returns:
            A list of `Verdict`, the likeliest first, which may be empty. For a list of texts, one
            such list for each.

        Example:
            >>> topics.classify("I forgot my passcode")
            [Verdict(label='passcode_forgotten', confidence=0.9987)]
        """
        if is_one(text):
            return self.classify([text])[0]
        return [[Verdict(**one) for one in answer["labels"]] for answer in self.predict(text)]
