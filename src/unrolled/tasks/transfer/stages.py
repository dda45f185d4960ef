"""The stages that take an embedding from elsewhere, or go on pretraining one on a task's text."""

from collections.abc import Iterator

from pydantic import PositiveFloat

from unrolled.declaration import WORDS_SCREENED, Feature, StageKind, name_and_settings
from unrolled.embeddings.bilm.spec import BiLMSections, BiLMTraining
from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.loading import Problem, check_name


class ContinuedTraining(BiLMTraining):
    learning_rate: PositiveFloat = 0.001
    evaluations_per_epoch: PositiveFloat = 2


class Continued(Settings):
    bilm: Name
    """The biLM to start from, as a name under `bilm` or `pretrained`."""
    task: Name
    """The task whose training sentences it learns from. Their labels are not read."""
    training: ContinuedTraining = ContinuedTraining()
    """How the further pretraining is done."""
    seed: Seed = 1
    """The random seed of the further pretraining."""


class TransferSections(BiLMSections):
    continued: dict[Name, Continued] = {}
    """BiLMs that go on pretraining on a task's training text."""


def _references(study: TransferSections) -> Iterator[Problem]:
    bilms = [*study.bilm, *study.pretrained]
    for name, continued in study.continued.items():
        yield from check_name(("continued", name, "bilm"), continued.bilm, bilms)
        yield from check_name(("continued", name, "task"), continued.task, study.tasks)


def _leaks(study: TransferSections) -> Iterator[Problem]:
    read_by = {(run.task, part) for run in study.runs() for part in study.parts(run.embedding)}
    for task, name in sorted(read_by):
        data, continued = study.tasks[task].data, study.continued.get(name)
        read = study.tasks[continued.task].data if continued else None
        if read and read.source == data.source:
            folds = {getattr(side, "fold", 0) for side in (data, read)}
            if data.folds or len(folds) > 1:
                problem = f"would pretrain on text that another fold of '{task}' tests on."
                yield ("continued", name), f"{problem} Use one and the same fold for both."


FEATURE = Feature(
    name="embeddings",
    summary="Embeddings that are not pretrained on a corpus here.",
    sections=TransferSections,
    references=_references,
    conflicts=_leaks,
    stages=[
        StageKind(
            name="skip_pretraining",
            summary="Stand for no pretraining, as a folder like any other embedding's.",
            function="tasks.transfer.reuse:describe_random",
            output="results/{study}/embeddings/random",
            arguments=lambda at: {},
        ),
        StageKind(
            name="reuse",
            summary="Take a finished embedding, or a task's model, from elsewhere.",
            function="tasks.transfer.reuse:reuse_embedding",
            version=2,
            corrected=WORDS_SCREENED,
            affects=lambda at: at.item.path.is_dir(),  # a published file holds nobody's text
            section="pretrained",
            inputs={"path": "{item.path}"},
            tried_without=(),
            output="results/{study}/embeddings/{name}",
        ),
        StageKind(
            name="continue_bilm",
            summary="Go on pretraining a biLM, on a task's training text.",
            function="tasks.transfer.continued:continue_bilm",
            version=2,
            corrected=WORDS_SCREENED,
            section="continued",
            inputs={
                "data_folder": "data/prepared/{study}/tasks/{item.task}",
                "bilm_folder": "results/{study}/embeddings/{item.bilm}",
            },
            output="results/{study}/embeddings/{name}",
            arguments=name_and_settings,
            compute="training",
            tags=lambda at: at.tags("pretrain", seed=at.item.seed),
        ),
    ],
)
