"""The models of tasks."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import ClassVar, cast, overload

from unrolled.data.examples import is_suggested
from unrolled.errors import InputError, UserError
from unrolled.kinds import TASKS
from unrolled.runtime import methods
from unrolled.runtime.exported import checked_share, load_export
from unrolled.runtime.guest import at_work
from unrolled.runtime.predictor import Predictor
from unrolled.saved.folders import MANIFEST, ExportFolder, Location, is_export, model_kind
from unrolled.saved.origin import WEIGHTS
from unrolled.storage import digest
from unrolled.tasks.kind import kinds_answering, task_kind

_FEW, _UNLIKE = 3, 0.2  # texts out of scope, and their share of a file, which are no surprise


def load_predictor(
    folder: Path,
    kinds: tuple[str, ...],
    device: str,
    cores: int,
    teacher_share: float | None = None,
) -> Predictor:
    """Of a model or an export of one of these kinds. An export needs no torch."""
    model_kind(folder, kinds, exports=True)
    if is_export(folder):
        if str(device) != "cpu":
            raise UserError(f"{folder} is an export, which runs on the CPU. Use device='cpu'.")
        return load_export(folder, cores, teacher_share)
    checked_share(folder, teacher_share, has_teacher=False)
    from unrolled.tasks.loading import load_scorer, predictor_of
    from unrolled.training.device import named_device

    return predictor_of(load_scorer(folder, named_device(device)))


def _stamp(folder: Path) -> str | None:
    """It tells one model from another that was trained into the same folder."""
    return digest(folder / (MANIFEST if is_export(folder) else WEIGHTS))


@lru_cache(4)
def _reopened(
    kind: "type[TaskModel]", folder: Path, stamp: str, device: str, cores: int, share: float | None
) -> "TaskModel":
    """A pool sends the model with every task, so a process opens it only once."""
    if _stamp(folder) != stamp:
        problem = "no longer holds the model that was pickled. Put it back, or load the new one."
        raise InputError(folder, None, problem)
    return kind(folder, device=device, cores=cores, teacher_share=share)


@cache
def _spare_children_threads() -> None:
    """OpenMP's threads do not survive a fork, and a child would wait for them for ever."""
    import torch

    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


class TaskModel(methods.ModelMethods):
    """The trained model of any task, or its export.

    A method that takes one text also takes any iterable of them. That is faster, and gives a list.
    A model can be pickled, copied, and used from threads and after a fork. A pickle only names its
    folder, which has to stay as it is.

    Args:
        path: The folder of the model or the export.
        device: Where it runs: `"cpu"`, `"cuda"` or `"cuda:N"`. An export runs only on the CPU.
        cores: How many cores an export uses. Other models follow `torch.set_num_threads`.
        teacher_share: For an export with a teacher: about how much of the text the teacher is asked
            about, from 0 to 1. Left out, it is 0.2. See docs/exporting.md#a-student-that-asks.

    Attributes:
        kind: The kind of task, such as `"tagging"`.

    Example:
        >>> model = unrolled.TaskModel("best/starter/ner")
    """

    _KINDS: ClassVar[tuple[str, ...]] = TASKS

    def __init__(
        self,
        path: Location,
        *,
        device: str = "cpu",
        cores: int = 1,
        teacher_share: float | None = None,
    ) -> None:
        self._folder = Path(path)
        predictor = load_predictor(self._folder, self._KINDS, device, cores, teacher_share)
        folder = self._folder.resolve()
        reopening = (_reopened, (type(self), folder, _stamp(folder), device, cores, teacher_share))
        if is_export(self._folder):
            super().__init__(predictor, reopening)
        else:
            from unrolled.training.device import without_tf32

            super().__init__(predictor, reopening, without_tf32)
            _spare_children_threads()

    def evaluate(self, *paths: Location, **data: object) -> dict[str, float]:
        r"""Score the model on labelled files. Warnings about them go to standard error.

        Args:
            *paths: Files in any format that the task reads. See docs/data.md#your-own-files.
            **data: Keys of the task's `data` to override, such as `label_column="intent"`.

        Returns:
            Each of the task's scores by name, from 0 to 100. See docs/models.md#scores.

        Example:
            >>> with open("gold.conll", "w") as file:
            ...     print("We O", "love O", "Israel B-LOC", sep="\n", file=file)
            >>> model.evaluate("gold.conll")
            {'f1': 100.0, 'precision': 100.0, 'recall': 100.0}
        """
        from unrolled.data.groups import unseen
        from unrolled.data.readers.label_names import merge_spellings
        from unrolled.data.task_files import summed
        from unrolled.tasks.kind import metric_of
        from unrolled.tasks.reading.loose_files import LooseFiles
        from unrolled.tasks.task_data import home_of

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
        suggested = sum(map(is_suggested, examples))
        files.notes["suggested examples, which are harder than most"] = suggested
        if home := home_of(self._folder).data():
            repeats = len(examples) - len(unseen(examples, home.examples("train")))
            files.notes["examples that the model was trained on, which flatter it"] = repeats
        files.notes.update(task_kind(self.kind).doubts(examples) if self.labels else {})
        lacking = Counter({label: met[label] for label in sorted(set(met) - set(self.labels))})
        files.notes.update(summed(lacking, "uses of the label {}, which the model lacks"))
        with at_work(), self._running():
            scores, in_scope = self._predictor.in_scope(examples)
            predicted = self._predictor.decoder.best(examples, scores)
        if (unlike := in_scope.count(False)) > max(_FEW, _UNLIKE * len(examples)):
            note = f"texts unlike those that the model learned from, among {len(examples):,}"
            files.notes[note] = unlike
        for note, count in files.warnings().items():
            print(f"warning: {note}: {count}", file=sys.stderr)
        return metric_of(self.kind, examples, task.metric).all_scores(predicted)


class Tagger(TaskModel, methods.TaggerMethods):
    """A model that finds spans or labels words: the kinds `tagging`, `spans` and `labelling`.

    Example:
        >>> tagger = unrolled.Tagger("best/starter/ner")
    """

    _KINDS = kinds_answering("spans", "words")


class Classifier(TaskModel, methods.ClassifierMethods):
    """A model that gives each text one label: the kinds `classification` and `entailment`.

    Example:
        >>> classifier = unrolled.Classifier("best/bank/intent")
    """

    _KINDS = kinds_answering("label")


class MultilabelClassifier(TaskModel, methods.MultilabelMethods):
    """A model that gives each text any number of labels: the kind `multilabel`.

    Example:
        >>> topics = unrolled.MultilabelClassifier("best/bank/topics")
    """

    _KINDS = kinds_answering("labels")


class Translator(TaskModel):
    """A model of the kind `translation`.

    Example:
        >>> translator = unrolled.Translator("best/starter/translation")
    """

    _KINDS = kinds_answering("translation")

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, text: str, *, beam: int | None = None, length_penalty: float | None = None
    ) -> str: ...
    @overload
    def translate(
        self, text: Iterable[str], *, beam: int | None = None, length_penalty: float | None = None
    ) -> list[str]: ...
    def translate(
        self,
        text: str | Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
    ) -> str | list[str]:
        """Translate a text, a sentence at a time.

        Args:
            text: Raw text in the source language, or a list of such texts.
            beam: The width of the search, from 1 to 1,000. Left out, it is the model's own.
            length_penalty: A hypothesis's log-probability is divided by its length to this power,
                from 0 to 10. Left out, it is the model's own.

        Returns:
            The sentences' translations, joined by spaces. For a list, one such text for each.

        Example:
            >>> translator.translate("Close all tabs")
            'Fermer tous les onglets'
        """
        from unrolled.tasks.translation.model import TranslatorNetwork

        if methods.is_one(text):
            return self.translate([text], beam=beam, length_penalty=length_penalty)[0]
        network = copy(cast(TranslatorNetwork, self._predictor.scorer))  # other threads share it
        network.decoding = network.decoding.changed(beam, length_penalty)
        answers = self._answers(text, replace(self._predictor, decoder=network.decoder()).answers)
        return [answer["translation"] for answer in answers]
