"""The settings and the stage of word2vec."""

from collections.abc import Iterator
from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from unrolled.declaration import WORDS_SCREENED, Feature, StageKind, name_and_settings
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.settings.base import Fraction, Name, Seed, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study


class Word2VecSettings(Settings):
    corpus: Name
    """A name under `corpora`."""
    fraction: Fraction = 1
    """Train on this share of the sentences, taken evenly from the whole corpus."""
    algorithm: Literal["skipgram", "cbow"] = "skipgram"
    size: PositiveInt = 100
    """Dimensions."""
    window: PositiveInt = 5
    """Neighbours on each side."""
    negative: PositiveInt = 5
    """Negative samples for each prediction."""
    subsample: NonNegativeFloat = 0.001
    """Words commoner than this are skipped at random."""
    min_count: PositiveInt = 3
    """Rarer words get no vector. Nor do identifiers, or words that under three texts have."""
    lowercase: bool = True
    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 0.05
    """The starting rate, which falls in a straight line."""
    seed: Seed = 1


class Word2VecSections(Study):
    word2vec: dict[Name, Word2VecSettings] = {}


def _references(study: Word2VecSections) -> Iterator[Problem]:
    for name, model in study.word2vec.items():
        yield from check_name(("word2vec", name, "corpus"), model.corpus, study.corpora)


KIND = EmbeddingKind(network="VectorEmbedder")
FEATURE = Feature(
    name="word2vec",
    summary="Word vectors.",
    sections=Word2VecSections,
    references=_references,
    stages=[
        StageKind(
            name="train_word2vec",
            summary="Train CBOW or skip-gram vectors on a tokenized corpus.",
            function="embeddings.word2vec.pretrain:train_word2vec",
            version=2,
            corrected=WORDS_SCREENED,
            section="word2vec",
            inputs={"corpus_folder": "data/prepared/{study}/corpora/{item.corpus}"},
            output="results/{study}/embeddings/{name}",
            arguments=name_and_settings,
            compute="one core",
            priority=1,
            tags=lambda at: at.tags("pretrain", seed=at.item.seed),
        )
    ],
)
