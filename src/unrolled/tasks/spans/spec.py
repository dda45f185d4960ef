"""What a task of overlapping spans reads, and how it is scored."""

from typing import ClassVar, Literal

from pydantic import PositiveInt

from unrolled.data.examples import Sentence
from unrolled.data.formats import Formats
from unrolled.data.tags import WordSpan, in_order
from unrolled.settings.models import LabellerModel
from unrolled.settings.tasks import Calibrated
from unrolled.tasks.starting import LabelCounts, StartingSettings, for_words
from unrolled.tasks.tagging.spec import Memoriser, TaggedData, TaggingKind, overlaps

_OVERLAPPING = 0.02  # of the spans. Fewer are likelier to be slips.


class SpanData(TaggedData):
    overlapping: ClassVar[bool] = True


class SpanModel(LabellerModel):
    max_width: PositiveInt = 32
    """Spans of more words are never found. The cost grows with it."""
    end_size: PositiveInt = 64
    """The width of the vectors for a span's first and last word."""
    flat: bool = False
    """For comparison: a CRF tagger of the outermost spans, which is scored on them all."""


class OverlappingSpans(Calibrated):
    kind: Literal["spans"]
    data: SpanData
    metric: Literal["f1"] = "f1"
    """The leading score counts exact matches, at every depth of nesting."""
    model: SpanModel = SpanModel()


class NestedMemoriser(Memoriser):
    def predict(self, sentences: list[Sentence]) -> list[list[WordSpan]]:
        return [in_order(self._known_in(sentence.words)) for sentence in sentences]

    def _known_in(self, words: list[str]) -> list[WordSpan]:
        return [span for at in range(len(words)) for span in self.phrases.starting_at(words, at)]


class SpansKind(TaggingKind):
    settings, network, baseline = OverlappingSpans, "SpanNetwork", NestedMemoriser  # type: ignore[assignment]
    aliases, wider = ("nested",), ""  # type: ignore[assignment]
    formats = Formats("tagging")

    def is_needed_for(self, examples: list[Sentence]) -> bool:
        lost, every = overlaps(examples), sum(len(example.spans) for example in examples)
        return lost > max(1, _OVERLAPPING * (every - lost))

    def starting_settings(self, labels: LabelCounts) -> StartingSettings:
        # In a tagger, a second layer adds under half a point and halves the export's speed.
        return for_words(labels, {"max_width": min(max(8, labels.widest), 100)}, {"layers": 2})


KIND = SpansKind()
