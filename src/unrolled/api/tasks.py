"""The models of tasks."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, cast, overload

from unrolled.data.loose_files import LooseFiles
from unrolled.errors import UserError
from unrolled.kinds import TASKS, task_kind
from unrolled.model_kinds import Location, kinds_answering, model_kind
from unrolled.tasks.choosing import Choosing
from unrolled.tasks.metric import metric_of
from unrolled.tasks.model import network_of
from unrolled.training.device import named_device, without_tf32

Request = str | Mapping[str, str]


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


class TaskModel:
    """A method takes one text and gives one result, or takes many and gives a list."""

    _KINDS: ClassVar[tuple[str, ...]] = TASKS

    def __init__(self, path: Location, *, device: str = "cpu") -> None:
        self.kind = model_kind(Path(path), self._KINDS)
        self._network = network_of(self.kind).load(Path(path)).to(named_device(device))

    @property
    def labels(self) -> list[str]:
        return list(getattr(self._network, "labels", []))

    @overload
    def predict(self, records: Request) -> dict[str, Any]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, records: Iterable[Request]) -> list[dict[str, Any]]: ...
    def predict(self, records: Any) -> Any:
        """What ``unrolled predict`` prints, for a text or a mapping of the model's fields."""
        if isinstance(records, str | Mapping):
            return self.predict([records])[0]
        with without_tf32():
            return self._network.respond(self._requests(records))

    def _requests(self, records: Iterable[Request]) -> list[Any]:
        requests = []
        for number, record in enumerate(records, 1):
            fields = dict(record) if isinstance(record, Mapping) else {"text": record}
            try:
                requests.append(self._network.request(fields, str(number)))
            except ValueError as error:
                raise UserError(f"record {number} {error}") from None
        return requests

    def evaluate(self, *paths: Location, **data: Any) -> dict[str, float]:
        """Scores from 0 to 100 on labelled files. ``data`` overrides the task's own keys."""
        task = self._network.task
        options = task.data.model_dump(exclude_unset=True, exclude={"source"}) | data
        files = LooseFiles.at(list(map(Path, paths)), self.kind, options)
        examples = files.examples()
        met = Counter(label for example in examples for label in getattr(example, "labels", ()))
        files.notes["files with no span at all"] = len(paths) * bool(self.labels and not met)
        for label in sorted(set(met) - set(self.labels)):
            files.notes[f"uses of the label {label}, which the model lacks"] = met[label]
        for note, count in files.warnings().items():
            print(f"warning: {note}: {count}", file=sys.stderr)
        with without_tf32():
            predicted = self._network.predict(examples)
        return metric_of(self.kind, examples, task.metric).all_scores(predicted)


class Tagger(TaskModel):
    _KINDS = kinds_answering("spans", "words")

    @overload
    def tag(self, text: str) -> list[Span]: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, text: Iterable[str]) -> list[list[Span]]: ...
    def tag(self, text: Any) -> Any:
        """The spans of raw text. With one label a word, each word is a span."""
        if isinstance(text, str):
            return self.tag([text])[0]
        (key,) = task_kind(self.kind).answer
        return [[Span(**span) for span in found[key]] for found in self.predict(text)]


class Classifier(TaskModel):
    _KINDS = kinds_answering("label")

    @overload
    def classify(self, text: Request) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[Request]) -> list[Verdict]: ...
    def classify(self, text: Any) -> Any:
        """Entailment takes a mapping with a ``premise`` and a ``hypothesis``."""
        if isinstance(text, str | Mapping):
            return self.classify([text])[0]
        return [Verdict(**found) for found in self.predict(text)]

    @overload
    def rank(self, text: Request, top: int = 3) -> list[Verdict]: ...  # type: ignore[overload-overlap]
    @overload
    def rank(self, text: Iterable[Request], top: int = 3) -> list[list[Verdict]]: ...
    def rank(self, text: Any, top: int = 3) -> Any:
        """The likeliest labels. The first is what :meth:`classify` gives."""
        if isinstance(text, str | Mapping):
            return self.rank([text], top)[0]
        if top < 1:
            raise UserError(f"top is {top}. Ask for one label or more.")
        with without_tf32():
            found = cast(Choosing[Any], self._network).ranked(self._requests(text), top)
        return [[Verdict(**one) for one in own["top"]] for own in found]


class Translator(TaskModel):
    _KINDS = ("translation",)

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: Any) -> Any:
        """Each text is one sentence."""
        if isinstance(text, str):
            return self.translate([text])[0]
        return [found["translation"] for found in self.predict(text)]
