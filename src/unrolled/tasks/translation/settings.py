"""Settings for translators, and for combining trained ones."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from unrolled.errors import UserError
from unrolled.settings.base import Encoding, Name, Settings, Share
from unrolled.settings.data import TaskSource, format_names
from unrolled.settings.models import Network
from unrolled.settings.tasks import Task

Variants = Annotated[list[Name], Field(min_length=1)]


class ParallelData(TaskSource):
    format: format_names("translation") = "auto"  # type: ignore[valid-type]
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""
    languages: tuple[str, str] | None = None
    """The source and target languages. They fill in `{language}` in file names, or name columns."""
    source_pieces: Annotated[int, Field(ge=300)] = 4000
    """The most subwords for the source, 256 of which are single bytes."""
    target_pieces: Annotated[int, Field(ge=300)] | None = None
    """The most subwords for the target. Left out, both sides share one vocabulary and table."""
    max_length: PositiveInt = 100
    """Training pairs with more subwords on a side are dropped and counted."""


class TranslatorModel(Network):
    piece_size: PositiveInt = 128
    """The width of the subword tables."""
    shared: bool = False
    """One network reads the source and then writes. It needs `bidirectional: false`."""
    previous_word: bool = True
    """The decoder reads the piece that it wrote last."""
    summary: bool = False
    """The decoder and the output layer read one vector for the whole source at every step."""
    bidirectional: bool = True
    """The encoder reads both ways. With `false`, the decoder starts in its final state."""
    reverse: bool = False
    """The encoder reads the source from its last piece to its first."""
    right_to_left: bool = False
    """The decoder writes the target from its last piece to its first, which suits a rescorer."""
    attention: Literal["multiplicative", "additive", "none"] = "multiplicative"
    """How the decoder scores the source pieces to attend to. See docs/translation.md#the-model."""
    input_feeding: bool = False
    """The decoder reads what attention gave at the step before. It trains about half as fast."""
    word_dropout: Share = 0
    """The probability that, in training, a source or target piece is read as zeros."""
    tied: bool = True
    """The table of target subwords is also the output layer."""
    label_smoothing: Share = 0.1
    """The share of each target's probability that is spread over all pieces."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.shared and self.bidirectional:
            raise ValueError("a shared network reads one way. Set `bidirectional: false`.")
        if self.input_feeding and self.attention == "none":
            raise ValueError("input_feeding has nothing to feed. Choose a kind of `attention`.")
        return self


class Decoding(Settings):
    beam: PositiveInt = 5
    """The beam width for the final scores. During training, dev is decoded greedily."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis's log-probability is divided by its length to this power."""

    def changed(self, beam: int | None, length_penalty: float | None) -> "Decoding":
        """By what a command or a call asks for."""
        if length_penalty is not None and not 0 <= length_penalty <= 10:
            raise UserError("The length penalty must lie between 0 and 10. Most models want 1.")
        if beam is not None and not 1 <= beam <= 1000:
            raise UserError(f"The beam is {beam}. Give one from 1 to 1,000.")
        penalty = self.length_penalty if length_penalty is None else length_penalty
        return Decoding(beam=beam or self.beam, length_penalty=penalty)


class Translation(Task):
    kind: Literal["translation"]
    data: ParallelData
    metric: Literal["bleu", "chrf"] = "bleu"
    """The score that chooses the best weights and leads the table. See docs/models.md#scores."""
    model: TranslatorModel = TranslatorModel()
    decoding: Decoding = Decoding()
    """How the translator searches for a translation."""


class Ensemble(Settings):
    task: Name
    """A `translation` task, whose dev and test sets are translated."""
    of: Variants
    """The members, as names under `variants`. They must share target subwords and direction."""
    beams: Annotated[list[PositiveInt], Field(min_length=1)] = [5]
    """The beam widths to translate at. Each gives a system called `NAME-beamWIDTH`."""
    length_penalty: NonNegativeFloat = 1.0
    """The ensemble divides a hypothesis's log-probability by its length to this power."""


class ListFiles(Settings):
    source: Name
    """The source that holds the files of candidates, as a name under `datasets` or `files`."""
    dev: str
    """The file that holds the candidates for dev, in Moses format."""
    test: str
    """The file that holds the candidates for test, in Moses format."""
    encoding: Encoding = "utf-8"
    """The encoding of both files."""


class Rescoring(Settings):
    task: Name
    """A `translation` task, which has the sources and the references."""
    lists: Name | ListFiles
    """The candidates: a name under `variants` whose beam makes them, or another system's files."""
    beam: PositiveInt = 12
    """If `lists` is a variant: its beam width, which is the most candidates for a sentence."""
    translators: Variants
    """The translators that score each candidate, as names under `variants`. Subwords may differ."""
    language_model: Name
    """A name under `language_models`, trained on the target language. It scores each candidate."""
