"""The settings and the stages of a biLM."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from unrolled.declaration import WORDS_SCREENED, Feature, StageKind, name_and_settings
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.settings.base import Name, Seed, Settings, Share
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.models import Characters
from unrolled.settings.study import Study
from unrolled.settings.training import Cell, Pretraining


class Projection(Settings):
    size: PositiveInt
    """The width that each layer's `hidden` cells are projected to, and of the token layer."""
    cell_clip: PositiveFloat | None = 3
    """The memory is kept between minus and plus this."""
    clip: PositiveFloat | None = 3
    """Likewise, the projected state."""
    skip_connections: bool = True
    """Each layer after the first adds its input to its output."""


class BiLMModel(Settings):
    characters: Characters = Characters()
    cell: Cell = "lstm"
    hidden: PositiveInt = 128
    """Units in each direction, and the width of the token layer."""
    layers: PositiveInt = 2
    learned_start: bool = False
    """Learn the state before a sentence. Otherwise it is zero."""
    dropout: Share = 0.0
    vocabulary: Annotated[int, Field(ge=3)] = 10000
    """Words that the softmax tells apart. The input reads any word by its spelling."""
    tied_words: bool = True
    """Add a word's row of the softmax to what its spelling gives. A `projection` turns it off."""
    samples: PositiveInt | None = 256
    """Sampled words that compete with a batch's own targets in training. `null` is all words."""
    projection: Projection | None = None
    """Setting it gives ELMo's exact architecture, which can be exported but trains more slowly."""

    @property
    def width(self) -> int:
        """Of one direction's outputs."""
        return self.projection.size if self.projection else self.hidden

    @model_validator(mode="before")
    @classmethod
    def _published_is_untied(cls, value: Any) -> Any:
        is_published = isinstance(value, dict) and value.get("projection")
        return {"tied_words": False} | value if is_published else value

    @model_validator(mode="after")
    def _published_means_published(self) -> Self:
        if self.projection and (self.cell != "lstm" or self.tied_words or self.learned_start):
            raise ValueError(
                "`projection` is ELMo's exact architecture. Remove `cell`, `tied_words` and "
                "`learned_start`."
            )
        return self


class BiLMTraining(Pretraining):
    epochs: PositiveFloat = 1
    batch_tokens: PositiveInt = 1024
    evaluations_per_epoch: PositiveFloat = 5
    max_length: PositiveInt = 100
    """Longer sentences are trained on in pieces."""
    dev_sentences: PositiveInt | None = None
    """During training, score only this many, spread evenly over dev. Final scores use all."""


class BiLMSettings(Settings):
    corpus: Name
    """A name under `corpora`."""
    model: BiLMModel = BiLMModel()
    training: BiLMTraining = BiLMTraining()
    seed: Seed = 1


class ContinuedTraining(BiLMTraining):
    learning_rate: PositiveFloat = 0.001
    evaluations_per_epoch: PositiveFloat = 2


class Continued(Settings):
    bilm: Name
    """A name under `bilm` or `pretrained`."""
    task: Name
    """Its training sentences are the text. Their labels are not read."""
    training: ContinuedTraining = ContinuedTraining()
    seed: Seed = 1


class BiLMSections(Study):
    bilm: dict[Name, BiLMSettings] = {}
    continued: dict[Name, Continued] = {}
    """BiLMs that go on pretraining on a task's training text."""


def _references(study: BiLMSections) -> Iterator[Problem]:
    for name, model in study.bilm.items():
        yield from check_name(("bilm", name, "corpus"), model.corpus, study.corpora)
    bilms = [*study.bilm, *study.pretrained]
    for name, continued in study.continued.items():
        yield from check_name(("continued", name, "bilm"), continued.bilm, bilms)
        yield from check_name(("continued", name, "task"), continued.task, study.tasks)


def _leaks(study: BiLMSections) -> Iterator[Problem]:
    read_by = {(run.task, part) for run in study.runs() for part in study.parts(run.embedding)}
    for task, name in sorted(read_by):
        data, continued = study.tasks[task].data, study.continued.get(name)
        read = study.tasks[continued.task].data if continued else None
        if read and read.source == data.source:
            folds = {getattr(side, "fold", 0) for side in (data, read)}
            if data.folds or len(folds) > 1:
                problem = f"would pretrain on text that another fold of '{task}' tests on."
                yield ("continued", name), f"{problem} Use one and the same fold for both."


KIND = EmbeddingKind(network="BiLMEmbedder", contextual=True)
FEATURE = Feature(
    name="bilm",
    summary="The biLM. It takes longest, so it starts first.",
    sections=BiLMSections,
    references=_references,
    conflicts=_leaks,
    stages=[
        StageKind(
            name="train_bilm",
            summary="Pretrain a biLM on a tokenized corpus.",
            function="embeddings.bilm.pretrain:train_bilm",
            version=2,
            corrected=WORDS_SCREENED,
            section="bilm",
            inputs={"corpus_folder": "data/prepared/{study}/corpora/{item.corpus}"},
            output="results/{study}/embeddings/{name}",
            arguments=name_and_settings,
            compute="training",
            priority=2,
            tags=lambda at: at.tags("pretrain", seed=at.item.seed),
        ),
        StageKind(
            name="continue_bilm",
            summary="Go on pretraining a biLM, on a task's training text.",
            function="embeddings.bilm.continued:continue_bilm",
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
