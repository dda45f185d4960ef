"""The settings that every kind of task has."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from unrolled.settings.base import Fraction, Name, Settings
from unrolled.settings.data import TaskSource
from unrolled.settings.models import Network
from unrolled.settings.training import TaskTraining

Part = Literal["model", "training", "decoding"]
Change = dict[Part, dict[str, object]]
# Keys of `data` that say nothing about how other files for a model should be read.
_OF_FILES = {"train", "dev", "test", "folds", "fold", "format", "encoding"}
_OF_FILES |= {"per_class", "max_examples", "stratify", "group_column"}
_OF_FILES |= {"silver", "classes", "out_of_scope"}


class Task(Settings):
    fractions: Annotated[list[Fraction], Field(min_length=1)] = [1]
    """Train once on each of these fractions of the labels. Several give a learning curve."""
    sweep: dict[Part, dict[str, Annotated[list[Any], Field(min_length=1)]]] = {}
    """Lists of values to try. Each run trains every combination, and keeps the best on dev."""
    refit: bool = False
    """Before scoring test, train again on train plus dev, for the epochs that were best on dev."""
    shrink_dev: bool = True
    """A run on a fraction of the labels makes its choices on the same fraction of dev."""
    keep_models: bool = False
    """Save the model of every fold and fraction. A teacher's models are always saved."""
    picking: Literal["examples", "words", "suggested"] = "examples"
    """A fraction is picked at random, counting `examples` or `words`, or as `suggest` would."""
    use_silver: bool = True
    """Learn from the `silver` labels of its data. A variant without them shows what they add."""
    keep: Name | None = None
    """The system to put in `best/`. See docs/comparisons.md#which-model-is-kept for the default."""
    kind: str
    """What is predicted. It decides which other keys are allowed. See docs/models.md#tasks."""
    data: TaskSource
    """Where the labelled examples are, and how they are read and split."""
    metric: str
    """The score that chooses the best weights and leads the table. See docs/models.md#scores."""
    model: Network
    """The shape of the task's network."""
    training: TaskTraining = TaskTraining()
    """How the task's network is trained."""

    def without_effect(self) -> tuple[str, ...]:
        unused = {"shrink_dev": min(self.fractions) == 1, "use_silver": not self.data.silver}
        return ("keep", *filter(unused.get, unused))

    def trials(self) -> list[Change]:
        keys = [(part, key) for part, lists in self.sweep.items() for key in lists]
        changes: list[Change] = []
        for values in product(*(self.sweep[part][key] for part, key in keys)):
            changes.append({})
            for (part, key), value in zip(keys, values, strict=True):
                changes[-1].setdefault(part, {})[key] = value
        return changes

    def saved(self) -> dict[str, object]:
        """As a model's folder has them."""
        data = self.data.model_dump(mode="json", exclude_defaults=True, exclude=_OF_FILES)
        rest = self.model_dump(mode="json", exclude={"data", "sweep", *self.without_effect()})
        return rest | {"data": data}

    def changed(self, change: Mapping[Any, object]) -> Self:
        """Settings merge key by key. A sweep, a list or a table of filters is replaced whole."""
        old = self.model_dump(exclude_unset=True, exclude={"sweep"} & set(change))
        return self.model_validate(_merged(old, change))


class Calibrated(Task):
    calibrate: bool = True
    """Fit the model's confidences on dev, and show in the report how well they hold on test."""


def _merged(old: object, new: object) -> object:
    if isinstance(old, dict) and isinstance(new, dict) and all(isinstance(k, str) for k in new):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
