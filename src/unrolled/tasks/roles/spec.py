"""What a roles task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import PositiveInt

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.runtime.decoders import AnyDecoded
from unrolled.runtime.predictor import (
    LABEL,
    QUOTE,
    Fields,
    Record,
    Request,
    quoted_spans,
    quoted_words,
    words_in,
)
from unrolled.settings.base import Share
from unrolled.settings.data import TaskSource, format_names
from unrolled.settings.tasks import Task
from unrolled.tasks.comparison import Line, Segment, compared_spans
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.tagging.spec import SpanMetric, TaggerModel


@dataclass
class Proposition(Sentence):
    """A sentence with one of its predicates, and that predicate's arguments as spans."""

    predicate: int = 0


class RoleData(TaskSource):
    format: format_names("roles") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""


class RoleModel(TaggerModel):
    layers: PositiveInt = 4
    dropout: Share = 0.1
    projection: PositiveInt | None = 128
    output: Literal["crf", "softmax"] = "softmax"
    scheme: Literal["bioes", "bio"] = "bio"


class Roles(Task):
    kind: Literal["roles"]
    data: RoleData
    metric: Literal["f1"] = "f1"
    model: RoleModel = RoleModel()


class RoleMemoriser:
    """A predicate gets the arguments that it most often had, at the same distances."""

    system: ClassVar[str] = "memorise"

    def __init__(self, train: list[Proposition]) -> None:
        self.frames: dict[str, Counter[tuple[WordSpan, ...]]] = defaultdict(Counter)
        for one in train:
            frame = tuple(
                WordSpan(a - one.predicate, b - one.predicate, r) for a, b, r in one.spans
            )
            self.frames[one.words[one.predicate].lower()][frame] += 1

    def predict(self, propositions: list[Proposition]) -> list[list[WordSpan]]:
        return [
            [
                WordSpan(one.predicate + start, one.predicate + end, role)
                for frame, _ in self.frames[one.words[one.predicate].lower()].most_common(1)
                for start, end, role in frame
                if 0 <= one.predicate + start < one.predicate + end <= len(one.words)
            ]
            for one in propositions
        ]


class RoleMetric(SpanMetric[Proposition]):
    notes = (
        "f1 counts arguments with the right ends and role. The predicate is given and is not "
        "counted. Each part of a discontinuous argument counts by itself.",
    )


class RolesKind(TaskKind[RoleData, Proposition, list[WordSpan]]):
    settings, example, network = Roles, Proposition, "RoleTagger"
    metric, baseline = RoleMetric, RoleMemoriser
    aliases, unit, labelled = ("srl",), "Predicates", "spans of type"
    tokenized = texts_recur = True
    fields = ("text", "predicate")
    answer = {"frames": [{"predicate": QUOTE, "arguments": [QUOTE | LABEL]}]}

    def request(self, record: Fields, data: RoleData, name: str) -> Request:
        text, predicate = record["text"], record["predicate"]
        wanted, sentences = (
            tokenizer.normalize(predicate),
            tokenizer.tokenized_sentences(text, data.language),
        )
        uses = [
            (own, i) for own in sentences for i, token in enumerate(own) if token.word == wanted
        ]
        if not uses:
            raise ValueError(
                f"has no word {predicate!r} in its text. Give one word as the predicate."
            )

        def show(found: list[AnyDecoded]) -> Record:
            frames = [
                {
                    "predicate": quoted_words(text, [tokens[index]]),
                    "arguments": quoted_spans(text, tokens, *own),
                }
                for (tokens, index), own in zip(uses, found, strict=True)
            ]
            return {"frames": frames}

        return [Proposition(words_in(tokens), predicate=index) for tokens, index in uses], show

    def shown(self, example: Proposition) -> str:
        return example.bracketed()

    def compared(self, row: Record) -> list[Line]:
        asked = ("predicate", [Segment(row["words"][row["predicate"]])])
        return [asked, *compared_spans(row["words"], row["spans"], row["predicted"])]


KIND = RolesKind()
