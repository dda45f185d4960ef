"""The models of tasks."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, overload

from unrolled.data.examples import is_suggested
from unrolled.errors import UserError
from unrolled.kinds import TASKS
from unrolled.runtime.exported import load_export
from unrolled.runtime.methods import (
    ClassifierMethods,
    ModelMethods,
    MultilabelMethods,
    Span,
    TaggerMethods,
    Verdict,
    is_one,
)
from unrolled.runtime.predictor import Predictor
from unrolled.saved.folders import ExportFolder, Location, is_export, model_kind
from unrolled.tasks.kind import kinds_answering, task_kind

__all__ = [
    "Classifier",
    "MultilabelClassifier",
    "Span",
    "Tagger",
    "TaskModel",
    "Translator",
    "Verdict",
]


def load_predictor(folder: Path, kinds: tuple[str, ...], device: str, cores: int) -> Predictor:
    """Of a model or an export of one of these kinds. An export needs no torch."""
    model_kind(folder, kinds, exports=True)
    if is_export(folder):
        if str(device) != "cpu":
            raise UserError(f"{folder} is an export, which runs on the CPU. Use device='cpu'.")
        return load_export(folder, cores)
    from unrolled.tasks.loading import load_scorer, predictor_of
    from unrolled.training.device import named_device

    return predictor_of(load_scorer(folder, named_device(device)))


class TaskModel(ModelMethods):
    """A method takes one text and gives one result, or takes many and gives a list."""

    _KINDS: ClassVar[tuple[str, ...]] = TASKS

    def __init__(self, path: Location, *, device: str = "cpu", cores: int = 1) -> None:
        """``cores`` are for an export. Any other model follows ``torch.set_num_threads``."""
        self._folder = Path(path)
        predictor = load_predictor(self._folder, self._KINDS, device, cores)
        if is_export(self._folder):
            super().__init__(predictor)
        else:
            from unrolled.training.device import without_tf32

            super().__init__(predictor, without_tf32)

    def evaluate(self, *paths: Location, **data: object) -> dict[str, float]:
        """Scores from 0 to 100 on labelled files. ``data`` overrides the task's own keys."""
        from unrolled.data.groups import unseen
        from unrolled.data.readers.label_names import merge_spellings
        from unrolled.data.task_files import summed
        from unrolled.tasks.home import home_of
        from unrolled.tasks.kind import metric_of
        from unrolled.tasks.reading.loose_files import LooseFiles

        if is_export(self._folder):
            task = task_kind(self.kind).settings(**ExportFolder(self._folder).rules["task"])
        else:
            from unrolled.tasks.model import read_settings

            task, _ = read_settings(self._folder)
        files = LooseFiles.for_task(list(map(Path, paths)), task, data)
        examples = files.examples()
        merge_spellings(examples, files.notes, self.labels)
        met = Counter(label for example in examples for label in getattr(example, "labels", ()))
        files.notes["files with no span at all"] = len(paths) if self.labels and not met else 0
        files.notes["suggested examples, which are harder than most"] = sum(
            map(is_suggested, examples)
        )
        if home := home_of(self._folder).data():
            repeats = len(examples) - len(unseen(examples, home.examples("train")))
            files.notes["examples that the model was trained on, which flatter it"] = repeats
        lacking = Counter({label: met[label] for label in sorted(set(met) - set(self.labels))})
        files.notes.update(summed(lacking, "uses of the label {}, which the model lacks"))
        for note, count in files.warnings().items():
            print(f"warning: {note}: {count}", file=sys.stderr)
        with self._running():
            predicted = self._predictor.predict(examples)
        return metric_of(self.kind, examples, task.metric).all_scores(predicted)


class Tagger(TaskModel, TaggerMethods):
    _KINDS = kinds_answering("spans", "words")


class Classifier(TaskModel, ClassifierMethods):
    _KINDS = kinds_answering("label")


class MultilabelClassifier(TaskModel, MultilabelMethods):
    _KINDS = kinds_answering("labels")


class Translator(TaskModel):
    _KINDS = kinds_answering("translation")

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: str | Iterable[str]) -> str | list[str]:
        """A text is translated a sentence at a time."""
        if is_one(text):
            return self.translate([text])[0]
        return [answer["translation"] for answer in self.predict(text)]
