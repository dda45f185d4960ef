"""The settings and the stage of a table of pieces."""

from collections.abc import Iterator

from pydantic import PositiveInt

from unrolled.declaration import Feature, StageKind
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.embeddings.transformer.spec import TransformerSections
from unrolled.settings.base import Name, Settings
from unrolled.settings.loading import Problem, check_name


class PieceTable(Settings):
    transformer: Name
    """The transformer whose table of pieces is taken, as a name under `transformers`."""
    size: PositiveInt = 192
    """How many principal components of the table are kept. Each takes one byte for every piece."""


class PieceSections(TransformerSections):
    pieces: dict[Name, PieceTable] = {}
    """Embeddings made of a transformer's table of word pieces. They are as cheap as word2vec."""


def _references(study: PieceSections) -> Iterator[Problem]:
    for name, table in study.pieces.items():
        where = ("pieces", name, "transformer")
        yield from check_name(where, table.transformer, study.transformers)


KIND = EmbeddingKind(network="PieceEmbedder", files=("tokenizer.json", "weights.safetensors"))
FEATURE = Feature(
    name="pieces",
    summary="Tables of word pieces.",
    sections=PieceSections,
    references=_references,
    stages=[
        StageKind(
            name="extract_pieces",
            summary="Take a transformer's table of pieces, and make it narrow.",
            function="embeddings.pieces.extract:extract_pieces",
            version=2,
            corrected="a local teacher's path is no longer stored",
            section="pieces",
            inputs={"transformer_folder": "results/{study}/embeddings/{item.transformer}"},
            output="results/{study}/embeddings/{name}",
            arguments=lambda at: {"size": at.item.size},
        )
    ],
)
