"""The settings of raw text, and of the models that learn from it."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from unrolled.settings.base import Name, Settings, Share
from unrolled.settings.data import TextSource
from unrolled.settings.study import Study, Variant
from unrolled.settings.tasks import Task


class Unlabelled(Settings):
    task: Name
    """The text is split as this task's labels are, and cleared of its dev and test."""
    text: Annotated[
        list[TextSource], BeforeValidator(lambda v: v if isinstance(v, list) else [v])
    ] = []
    """One source or a list of them. For translation, they are in the target language."""
    words: PositiveInt | None = None
    """Keep at most this many: the passages that are most like the task's training text."""
    variations: NonNegativeInt = 0
    """For classification: so many altered copies of each training text join it."""


class Student(Variant):
    teachers: Annotated[list[Name], Field(min_length=1)]
    """Names under `variants`. The student learns the mean of their probabilities."""
    text: Name
    """A name under `unlabelled`."""
    gold_share: Share = 0.2
    """The share of the batches that have true labels. They are repeated or sampled to fit."""
    vector_weight: NonNegativeFloat = 0
    """The weight of also learning the vectors that the teachers score their labels from."""
    shards: PositiveInt = 1
    """Snakemake labels the text in this many jobs. The result is the same."""


class BackTranslated(Variant):
    text: Name
    """A name under `unlabelled`."""
    gold_share: Share = 0.25
    """The true pairs are repeated until they are about this share of all pairs."""
    beam: PositiveInt = 1
    """With which the reverse translator translates the raw text."""


class TeachingSections(Study):
    unlabelled: dict[Name, Unlabelled] = {}
    """Raw text to be labelled by teachers, or back-translated. See docs/teaching.md."""
    students: dict[Name, Student] = {}
    """Variants that also learn from what teachers make of raw text. An epoch is a pass over it."""
    back_translated: dict[Name, BackTranslated] = {}
    """Translators that also learn from raw text in the target language. See docs/translation.md."""

    def varied(self, variant: Variant) -> Task:
        """A teacher keeps the model of every fold and fraction that a student needs."""
        task, students = super().varied(variant), self.students.values()
        taught = (one for one in students if variant in map(self.variants.get, one.teachers))
        fractions = [min(Study.varied(self, one).fractions) for one in taught]
        if fractions and (task.data.folds or min(fractions) < max(task.fractions)):
            return task.changed({"keep_models": True})
        return task

    def named_runs(self) -> dict[tuple[str, str], Variant]:
        sections = ("students", "back_translated")
        own = {(key, name): run for key in sections for name, run in getattr(self, key).items()}
        return super().named_runs() | own
