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
    """The text that the vectors are trained on, as a name under `corpora`."""
    fraction: Fraction = 1
    """Train on this share of the sentences, taken evenly from the whole corpus."""
    algorithm: Literal["skipgram", "cbow"] = "skipgram"
    """`skipgram` predicts a word's neighbours from the word, and `cbow` the word from them."""
    size: PositiveInt = 100
    """The number of dimensions of a vector."""
    window: PositiveInt = 5
    """The most words on each side of a word that count as its neighbours."""
    negative: PositiveInt = 5
    """Negative samples for each prediction."""
    subsample: NonNegativeFloat = 0.001
    """Words that make up more than this share of the text are skipped at random."""
    min_count: PositiveInt = 3
    """Rarer words get no vector. Nor do identifiers, or words found in fewer than three texts."""
    lowercase: bool = True
    """Put the text in lower case, so that `The` and `the` share a vector."""
    epochs: PositiveInt = 5
    """Passes over the corpus."""
    learning_rate: PositiveFloat = 0.05
    """The learning rate at the start. It falls in a straight line."""
    seed: Seed = 1
    """The random seed of the vectors' training."""


class Word2VecSections(Study):
    word2vec: dict[Name, Word2VecSettings] = {}
    """Word vectors, to pretrain as embeddings. See docs/pretraining.md#word2vec."""


def _references(study: Word2VecSections) -> Iterator[Problem]:
    for name, model in study.word2vec.items():
        yield from check_name(("word2vec", name, "corpus"), model.corpus, study.corpora)


KIND = EmbeddingKind(network="VectorEmbedder", word_table=True)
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
