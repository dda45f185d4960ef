"""The settings and the stage of a table of pieces."""

from collections.abc import Iterator

from unrolled.declaration import WHOLE_FILE, Feature, Some, StageKind
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.embeddings.transformer.spec import TransformerSections
from unrolled.settings.base import AUTO, IntOrAuto, Name, Settings
from unrolled.settings.loading import Problem, check_name

COUNTS = "counts.json"  # of the words in a folder of raw text


class PieceTable(Settings):
    transformer: Name
    """The transformer whose table of pieces is taken, as a name under `transformers`."""
    size: IntOrAuto = AUTO
    """The principal components that are kept, at a byte a piece. `auto` fills up to 20 MB."""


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
            version=4,
            corrected="it suits its students' text, and a local teacher's path is no longer stored",
            section="pieces",
            keys=(WHOLE_FILE,),
            inputs={
                "transformer_folder": "results/{study}/embeddings/{item.transformer}",
                "text_folders": Some(
                    "data/prepared/{study}",
                    lambda at: [f"unlabelled/{name}" for name in at.study.raw_text_for(at.name)],
                ),
            },
            output="results/{study}/embeddings/{name}",
            arguments=lambda at: {"size": at.item.size},
        )
    ],
)
