"""Settings for the supervised tasks."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveInt,
)

from unrolled.settings.base import Fraction, Name, Settings
from unrolled.settings.data import (
    ClassifiedData,
    CoreferenceData,
    InferenceData,
    LabelledData,
    ParallelData,
    QuestionData,
    RoleData,
    TaggedData,
)
from unrolled.settings.models import (
    ClassifierModel,
    CoreferenceModel,
    EntailmentModel,
    LabellerModel,
    ReaderModel,
    RoleModel,
    TaggerModel,
    TranslatorModel,
)
from unrolled.settings.training import Training


class Decoding(Settings):
    beam: PositiveInt = 5
    """For the final scores. Dev is decoded greedily during training."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores its log-probability over its length to this power."""


Part = Literal["model", "training", "decoding"]
Change = dict[Part, dict[str, Any]]


class Task(Settings):
    fractions: Annotated[list[Fraction], Field(min_length=1)] = [1]
    """Train once on each of these shares of the labels. Several give a label-efficiency curve."""
    sweep: dict[Part, dict[str, Annotated[list[Any], Field(min_length=1)]]] = {}
    """Lists of values for settings. Every run tries each combination, and keeps the best on dev."""
    refit: bool = False
    """Train again on train plus dev, for the epochs that were best on dev, before scoring test."""

    def trials(self) -> list[Change]:
        keys = [(part, key) for part, lists in self.sweep.items() for key in lists]
        changes: list[Change] = []
        for values in product(*(self.sweep[part][key] for part, key in keys)):
            changes.append({})
            for (part, key), value in zip(keys, values, strict=True):
                changes[-1].setdefault(part, {})[key] = value
        return changes

    def changed(self, change: dict[Any, Any]) -> Self:
        """Settings merge key by key. A sweep, a list or a table of filters is replaced whole."""
        old = self.model_dump(exclude_unset=True, exclude={"sweep"} & set(change))
        return self.model_validate(_merged(old, change))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict) and all(isinstance(k, str) for k in new):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


class Labelling(Task):
    kind: Literal["labelling"]
    data: LabelledData
    metric: Literal["accuracy"] = "accuracy"
    model: LabellerModel = LabellerModel()
    training: Training = Training()


class Tagging(Task):
    kind: Literal["tagging"]
    data: TaggedData
    metric: Literal["f1", "proportional_f1", "binary_f1"] = "f1"
    """Chooses the best weights and leads the table. Either overlap score brings all three."""
    model: TaggerModel = TaggerModel()
    training: Training = Training()


class Translation(Task):
    kind: Literal["translation"]
    data: ParallelData
    metric: Literal["bleu", "chrf"] = "bleu"
    """Chooses the best weights and leads the table."""
    model: TranslatorModel = TranslatorModel()
    training: Training = Training()
    decoding: Decoding = Decoding()


class Classification(Task):
    kind: Literal["classification"]
    data: ClassifiedData
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
    """Chooses the best weights and leads the table."""
    model: ClassifierModel = ClassifierModel()
    training: Training = Training()


class Entailment(Task):
    kind: Literal["entailment"]
    data: InferenceData
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
    """Chooses the best weights and leads the table."""
    model: EntailmentModel = EntailmentModel()
    training: Training = Training()


class Answering(Task):
    kind: Literal["answering"]
    data: QuestionData
    metric: Literal["f1", "exact_match"] = "f1"
    """Chooses the best weights and leads the table."""
    model: ReaderModel = ReaderModel()
    training: Training = Training()


class Roles(Task):
    kind: Literal["roles"]
    data: RoleData
    metric: Literal["f1"] = "f1"
    model: RoleModel = RoleModel()
    training: Training = Training()


class Coreference(Task):
    kind: Literal["coreference"]
    data: CoreferenceData
    metric: Literal["f1"] = "f1"
    model: CoreferenceModel = CoreferenceModel()
    training: Training = Training()


TaskSettings = Annotated[
    Tagging
    | Labelling
    | Translation
    | Classification
    | Entailment
    | Answering
    | Roles
    | Coreference,
    Field(discriminator="kind"),
]


class Averaged(Settings):
    task: Name
    """A `classification` task."""
    embedding: Name
    """Its vectors are averaged over each text. The row is called `mlp_EMBEDDING`."""
