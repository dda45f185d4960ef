"""Settings for combining trained translators."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveInt

from unrolled.settings.base import Name, Settings
from unrolled.settings.data import Encoding

Variants = Annotated[list[Name], Field(min_length=1)]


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
