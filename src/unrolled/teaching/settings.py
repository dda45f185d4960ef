"""The settings of raw text, and of the models that learn from it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from unrolled.settings.base import Name, Settings, Share
from unrolled.settings.data import TextSource
from unrolled.settings.study import Study, Variant
from unrolled.settings.tasks import Task


class Unlabelled(Settings):
    task: Name
    """The task that the text is for. Its dev and test text is removed from the raw text."""
    text: Annotated[
        list[TextSource], BeforeValidator(lambda v: v if isinstance(v, list) else [v])
    ] = []
    """The raw text: one source, or a list. For translation, it is in the target language."""
    words: PositiveInt | None = None
    """Label or back-translate at most this many words."""
    picking: Literal["doubted", "typical"] = "doubted"
    """Which those are: what a first student doubts, or what is most like the training text."""
    variations: NonNegativeInt = 0
    """For classification: add this many altered copies of each training text."""


class Student(Variant):
    teachers: Annotated[list[Name], Field(min_length=1)]
    """Names under `variants`. The student learns the mean of their probabilities."""
    text: Name
    """The raw text to learn from, as a name under `unlabelled`. An epoch is one pass over it."""
    gold_share: Share = 0.1
    """The share of the batches that have true labels, which are repeated or sampled to fit."""
    vector_weight: NonNegativeFloat = 0
    """The weight of a second loss, for matching the teachers' last vector before their output."""
    recased: Share = 0.2
    """The share of the examples that it is shown in lower case or in capitals, half in each."""
    shards: PositiveInt = 1
    """Snakemake labels the text in this many jobs. The result is the same."""

    def teaching(self) -> dict[str, float]:
        """The arguments of its training, beside those of any variant."""
        return self.model_dump(include={"gold_share", "vector_weight", "recased"})


class BackTranslated(Variant):
    text: Name
    """The raw text to back-translate, as a name under `unlabelled`."""
    gold_share: Share = 0.25
    """The true pairs are repeated until they are about this share of all pairs."""
    beam: PositiveInt = 1
    """The beam width at which the reverse translator translates the raw text."""


class TeachingSections(Study):
    unlabelled: dict[Name, Unlabelled] = {}
    """Raw text to be labelled by teachers, or back-translated. See docs/teaching.md."""
    students: dict[Name, Student] = {}
    """Variants that also learn from teachers' labels on raw text. See docs/teaching.md#students."""
    back_translated: dict[Name, BackTranslated] = {}
    """Translators that also learn from raw text in the target language. See docs/translation.md."""

    def varied(self, variant: Variant) -> Task:
        """A teacher keeps the model of every fold and fraction that a student needs."""
        task, taught = super().varied(variant), self._taught_by(variant)
        fractions = [min(Study.varied(self, one).fractions) for one in taught]
        if fractions and (task.data.folds or min(fractions) < max(task.fractions)):
            return task.changed({"keep_models": True})
        return task

    def raw_text_for(self, embedding: str) -> list[str]:
        readers = (one for one in self.students.values() if embedding in self.parts(one.embedding))
        return sorted({student.text for student in readers})

    def raw_text_of(self, variant: Variant) -> str | None:
        return next((student.text for student in self._taught_by(variant)), None)

    def _taught_by(self, variant: Variant) -> list[Student]:
        students = self.students.values()
        return [one for one in students if variant in map(self.variants.get, one.teachers)]

    def named_runs(self) -> dict[tuple[str, str], Variant]:
        sections = ("students", "back_translated")
        own = {(key, name): run for key in sections for name, run in getattr(self, key).items()}
        return super().named_runs() | own
