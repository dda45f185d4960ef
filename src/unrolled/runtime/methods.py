"""The methods of a task's model in Python, which `unrolled.load` and a wheel's `load` share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, overload

from unrolled.errors import UserError
from unrolled.runtime.responder import Responder

Request = str | Mapping[str, str]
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


def is_one(given: object) -> bool:
    """Whatever is no collection of texts is taken for one, and refused if it is none."""
    return isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)


class Predicting:
    """A method takes one text and gives one result, or takes many and gives a list."""

    def __init__(
        self,
        kind: str,
        network: Responder,
        running: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self.kind, self._running = kind, running
        self._network: Any = network

    @property
    def labels(self) -> list[str]:
        return list(getattr(self._network, "labels", []))

    @overload
    def predict(self, records: Request) -> dict[str, Any]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, records: Iterable[Request]) -> list[dict[str, Any]]: ...
    def predict(self, records: Any) -> Any:
        """What ``unrolled predict`` prints, for a text or a mapping of the model's fields."""
        if is_one(records):
            return self.predict([records])[0]
        with self._running():
            return [one for block in self._blocks(records) for one in self._network.respond(block)]

    def _blocks(self, records: Iterable[Request]) -> Iterator[list[Any]]:
        requests, size = [], 0
        for number, record in enumerate(records, 1):
            is_mapping = not isinstance(record, str) and isinstance(record, Mapping)
            fields: Any = dict(record) if is_mapping else {"text": record}  # type: ignore[arg-type]
            try:
                requests.append(self._network.request(fields, str(number)))
            except ValueError as error:
                raise UserError(f"record {number} {error}") from None
            size += 20 + len(fields[self._network.fields[0]])
            if size >= _BLOCK:
                yield requests
                requests, size = [], 0
        if requests:
            yield requests


class Tagging(Predicting):
    @overload
    def tag(self, text: str) -> list[Span]: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, text: Iterable[str]) -> list[list[Span]]: ...
    def tag(self, text: Any) -> Any:
        """The spans of raw text. With one label a word, each word is a span."""
        if is_one(text):
            return self.tag([text])[0]
        return [[Span(**s) for s in next(iter(found.values()))] for found in self.predict(text)]


class _Ranking(Predicting):
    @overload
    def rank(self, text: Request, top: int = 3) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def rank(self, text: Iterable[Request], top: int = 3) -> list[list[Verdict]]: ...
    def rank(self, text: Any, top: int = 3) -> Any:
        """The likeliest labels, in order."""
        if is_one(text):
            return self.rank([text], top)[0]
        if top < 1:
            raise UserError(f"top is {top}. Ask for one label or more.")
        with self._running():
            found = [one for own in self._blocks(text) for one in self._network.ranked(own, top)]
        return [[Verdict(**one) for one in own["top"]] for own in found]


class Classifying(_Ranking):
    @overload
    def classify(self, text: Request) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[Request]) -> list[Verdict]: ...
    def classify(self, text: Any) -> Any:
        """Entailment takes a mapping with a ``premise`` and a ``hypothesis``."""
        if is_one(text):
            return self.classify([text])[0]
        return [Verdict(**found) for found in self.predict(text)]


class ClassifyingSome(_Ranking):
    @overload
    def classify(self, text: str) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str]) -> list[list[Verdict]]: ...
    def classify(self, text: Any) -> Any:
        """Every label that passes its threshold, the likeliest first. There may be none."""
        if is_one(text):
            return self.classify([text])[0]
        return [[Verdict(**one) for one in found["labels"]] for found in self.predict(text)]
