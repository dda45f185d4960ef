"""Settings for translators, and for combining trained ones."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from unrolled.settings.base import Name, Settings, Share
from unrolled.settings.data import Encoding, TaskSource
from unrolled.settings.models import Network
from unrolled.settings.tasks import Task

Variants = Annotated[list[Name], Field(min_length=1)]


class ParallelData(TaskSource):
    format: Literal["auto", "parallel", "table", "gettext", "tmx"] = "auto"
    """Two line-aligned files; TSV, CSV, JSONL or xlsx; or .po and .mo catalogs."""
    languages: tuple[str, str] | None = None
    """Source and target, which fill in `{language}` in file names, or name a table's columns."""
    source_pieces: Annotated[int, Field(ge=300)] = 4000
    """The most subwords for the source, 256 of which are single bytes."""
    target_pieces: Annotated[int, Field(ge=300)] | None = None
    """The same for the target. Left out, both sides share one vocabulary and one table."""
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
    """The decoder and the output layer read the encoder's summary at every step."""
    bidirectional: bool = True
    """Otherwise the encoder reads one way, and the decoder starts in its final state."""
    reverse: bool = False
    """The encoder reads the source from its last piece to its first."""
    right_to_left: bool = False
    """The decoder writes the target from its last piece to its first, which suits a rescorer."""
    attention: Literal["multiplicative", "additive", "none"] = "multiplicative"
    input_feeding: bool = False
    """The decoder reads what attention gave at the step before. It trains about half as fast."""
    word_dropout: Share = 0
    """The chance that a piece of the source, or one that was written, is read as zeros."""
    tied: bool = True
    """The target's table is also the output layer."""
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
    """For the final scores. Dev is decoded greedily during training."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores its log-probability over its length to this power."""


class Translation(Task):
    kind: Literal["translation"]
    data: ParallelData
    metric: Literal["bleu", "chrf"] = "bleu"
    """Chooses the best weights and leads the table."""
    model: TranslatorModel = TranslatorModel()
    decoding: Decoding = Decoding()


class Ensemble(Settings):
    task: Name
    """A `translation` task, whose dev and test sets are translated."""
    of: Variants
    """Names under `variants`. They must share their target subwords, and may differ in all else."""
    beams: Annotated[list[PositiveInt], Field(min_length=1)] = [5]
    """Each gives a system called `NAME-beamWIDTH`."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores its log-probability over its length to this power."""


class ListFiles(Settings):
    source: Name
    """A name under `datasets` or `files`."""
    dev: str
    """The file in it that holds dev's candidates, in Moses format."""
    test: str
    """Likewise."""
    encoding: Encoding = "utf-8"


class Rescoring(Settings):
    task: Name
    """A `translation` task, which has the sources and the references."""
    lists: Name | ListFiles
    """A name under `variants`, whose beam makes the n-best lists, or another system's files."""
    beam: PositiveInt = 12
    """For a variant: its beam, and the most candidates for a sentence."""
    translators: Variants
    """Names under `variants`. They need not share subwords."""
    language_model: Name
    """A name under `language_models`, trained on text in the target language."""
