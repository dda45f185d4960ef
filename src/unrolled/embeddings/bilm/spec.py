"""The settings and the stage of a biLM."""

from collections.abc import Iterator
from typing import Annotated, Self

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
    """The width that each layer's `hidden` cells are projected to. The token layer has it too."""
    cell_clip: PositiveFloat | None = 3
    """The LSTM's memory is kept between minus and plus this. `null` sets no limit."""
    clip: PositiveFloat | None = 3
    """The projected state is kept between minus and plus this. `null` sets no limit."""
    skip_connections: bool = True
    """Each layer after the first adds its input to its output."""


class BiLMModel(Settings):
    characters: Characters = Characters()
    """The CNN by which the biLM reads each word's spelling."""
    cell: Cell = "lstm"
    """The recurrent cell of both directions. See docs/models.md#cells."""
    hidden: PositiveInt = 128
    """Units in each direction, and the width of the token layer."""
    layers: PositiveInt = 2
    """The number of recurrent layers in each direction."""
    learned_start: bool = False
    """Learn the state before a sentence. Otherwise it is zero."""
    dropout: Share = 0.0
    """The dropout rate on the inputs of the biLM's recurrent layers and of its softmax."""
    vocabulary: Annotated[int, Field(ge=3)] = 10000
    """How many words the softmax tells apart. The input reads any word, by its spelling."""
    tied_words: bool = True
    """Add a word's row of the softmax to its input vector. Setting `projection` turns this off."""
    samples: PositiveInt | None = 256
    """How many sampled words compete with a batch's targets in training. `null` is all words."""
    projection: Projection | None = None
    """Setting it gives ELMo's exact architecture, which can be exported but trains more slowly."""

    @property
    def width(self) -> int:
        """Of one direction's outputs."""
        return self.projection.size if self.projection else self.hidden

    @model_validator(mode="before")
    @classmethod
    def _published_is_untied(cls, value: object) -> object:
        if isinstance(value, dict) and value.get("projection"):
            return {"tied_words": False} | value
        return value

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
    """A sentence of more words than this is cut into parts for training."""
    dev_sentences: PositiveInt | None = None
    """During training, score only this many sentences, spread over dev. Final scores use all."""


class BiLMSettings(Settings):
    corpus: Name
    """The text that the biLM is pretrained on, as a name under `corpora`."""
    model: BiLMModel = BiLMModel()
    """The shape of the biLM."""
    training: BiLMTraining = BiLMTraining()
    """How the biLM is pretrained."""
    seed: Seed = 1
    """The random seed of the biLM's pretraining."""


class BiLMSections(Study):
    bilm: dict[Name, BiLMSettings] = {}
    """Bidirectional language models, to pretrain as embeddings. See docs/pretraining.md."""


def _references(study: BiLMSections) -> Iterator[Problem]:
    for name, model in study.bilm.items():
        yield from check_name(("bilm", name, "corpus"), model.corpus, study.corpora)


KIND = EmbeddingKind(network="BiLMEmbedder", contextual=True)
FEATURE = Feature(
    name="bilm",
    summary="The biLM. It takes longest, so it starts first.",
    sections=BiLMSections,
    references=_references,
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
    ],
)
