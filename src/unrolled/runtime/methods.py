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
    """``text`` is ``source[start:end]``."""

    text: str
    start: int
    end: int
    label: str
    confidence: float


@dataclass(frozen=True)
class Verdict:
    label: str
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
        return list(self._predictor.decoder.labels)

    @overload
    def predict(self, records: Given) -> Record: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, records: Iterable[Given]) -> list[Record]: ...
    def predict(self, records: Given | Iterable[Given]) -> Record | list[Record]:
        """What ``unrolled predict`` prints, for a text or a mapping of the model's fields."""
        if is_one(records):
            return self.predict([records])[0]
        with self._running():
            return [
                one for block in self._blocks(records) for one in self._predictor.answers(block)
            ]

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
        """The spans of raw text. With one label a word, each word is a span."""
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
        """The likeliest labels, in order."""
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
        """Entailment takes a mapping with a ``premise`` and a ``hypothesis``."""
        if is_one(text):
            return self.classify([text])[0]
        return [Verdict(**answer) for answer in self.predict(text)]


class MultilabelMethods(_Ranking):
    @overload
    def classify(self, text: str) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str]) -> list[list[Verdict]]: ...
    def classify(self, text: str | Iterable[str]) -> list[Verdict] | list[list[Verdict]]:
        """Every label that passes its threshold, the likeliest first. There may be none."""
        if is_one(text):
            return self.classify([text])[0]
        return [[Verdict(**one) for one in answer["labels"]] for answer in self.predict(text)]
