"""What a roles task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import PositiveInt

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.runtime import predictor
from unrolled.runtime.decoders import AnyDecoded
from unrolled.runtime.predictor import LABEL, QUOTE, Fields, Record, Request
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
        for example in train:
            at = example.predicate
            frame = tuple(WordSpan(a - at, b - at, role) for a, b, role in example.spans)
            self.frames[example.words[at].lower()][frame] += 1

    def predict(self, propositions: list[Proposition]) -> list[list[WordSpan]]:
        return [self._arguments(example.words, example.predicate) for example in propositions]

    def _arguments(self, words: list[str], at: int) -> list[WordSpan]:
        frames = self.frames[words[at].lower()].most_common(1)
        spans = (WordSpan(at + a, at + b, role) for frame, _ in frames for a, b, role in frame)
        return [span for span in spans if 0 <= span.start < span.end <= len(words)]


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
        wanted = tokenizer.normalize(predicate)
        sentences = tokenizer.tokenized_sentences(text, data.language)
        places = ((tokens, index) for tokens in sentences for index in range(len(tokens)))
        uses = [(tokens, index) for tokens, index in places if tokens[index].word == wanted]
        if not uses:
            remedy = "Give one word as the predicate."
            raise ValueError(f"has no word {predicate!r} in its text. {remedy}")

        def show(decoded: list[AnyDecoded]) -> Record:
            frames = []
            for (tokens, index), roles in zip(uses, decoded, strict=True):
                verb = predictor.quoted_words(text, [tokens[index]])
                frames.append(
                    {"predicate": verb, "arguments": predictor.quoted_spans(text, tokens, *roles)}
                )
            return {"frames": frames}

        asked = [Proposition(predictor.words_in(tokens), predicate=index) for tokens, index in uses]
        return asked, show

    def shown(self, example: Proposition) -> str:
        return example.bracketed()

    def compared(self, row: Record) -> list[Line]:
        asked = ("predicate", [Segment(row["words"][row["predicate"]])])
        return [asked, *compared_spans(row["words"], row["spans"], row["predicted"])]


KIND = RolesKind()
