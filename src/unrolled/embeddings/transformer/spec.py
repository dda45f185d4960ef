"""The settings and the stage of a published transformer."""

from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from unrolled.declaration import Feature, StageKind, name_and_settings
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.settings.base import Name, Settings
from unrolled.settings.study import Study


class TransformerSettings(Settings):
    model: Annotated[str, Field(min_length=1)]
    """An encoder's name on the Hugging Face hub, or its folder."""
    revision: str | None = None
    """A commit, a tag or a branch; for a folder, its digest. What is found is recorded and kept."""
    layers: Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    """Those that a task mixes, from 1. Of twelve: 4, 7 and 10; of a sentence encoder 4, 7, 12."""
    documents: bool = True
    """While frozen, it reads a sentence amid the others of its document."""
    window: Annotated[int, Field(ge=32)] = 512
    """Pieces that are read at once, if the model takes so many. Longer text is read in parts."""
    precision: Literal["auto", "int8", "bfloat16", "float32"] = "auto"
    """Of frozen layers. `auto` is `int8` on a CPU if a trial finds it close, else `bfloat16`."""
    tuned_layers: PositiveInt = 6
    """With a task's `unfreeze`, this many train, down from the highest of `layers`."""
    learning_rate: PositiveFloat = 0.00005
    """Their peak rate. It follows the task's schedule."""


def public_name(model: str) -> str:
    """Without a path that leads out of the project, and so tells of the user's machine."""
    path = PurePath(model)
    return path.name if path.is_absolute() or model.startswith("~") or ".." in path.parts else model


class TransformerSections(Study):
    transformers: dict[Name, TransformerSettings] = {}
    """Published encoders, as embeddings. See docs/teaching.md."""


KIND = EmbeddingKind(network="TransformerEmbedder", files=(), contextual=True)
FEATURE = Feature(
    name="transformer",
    summary="Published transformers.",
    sections=TransformerSections,
    stages=[
        StageKind(
            name="pin_transformer",
            summary="Download a transformer, and record which revision of it is read.",
            function="embeddings.transformer.pin:pin_transformer",
            version=2,
            corrected="its own pooling and final norm are followed, and a CPU reads it in int8",
            section="transformers",
            output="results/{study}/embeddings/{name}",
            arguments=name_and_settings,
            priority=3,
            downloads=True,
        )
    ],
)
