"""The settings and the stage of a published transformer."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import Field, PositiveFloat, PositiveInt

from unrolled.declaration import Feature, StageKind, name_and_settings
from unrolled.embeddings.kind import EmbeddingKind
from unrolled.settings.base import Name, Settings
from unrolled.settings.study import Study


class TransformerSettings(Settings):
    model: Annotated[str, Field(min_length=1)]
    """An encoder's name on the Hugging Face hub, or its folder."""
    revision: str | None = None
    """A commit, tag or branch, or a folder's digest. The one that is first found is kept."""
    layers: Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    """The layers that a task mixes, from 1. See docs/teaching.md#a-transformer-as-an-embedding."""
    documents: bool = True
    """While it is frozen, read each sentence together with the others of its document."""
    window: Annotated[int, Field(ge=32)] = 512
    """The most pieces read at once, if the model takes so many. Longer text is read in parts."""
    precision: Literal["auto", "int8", "bfloat16", "float32"] = "auto"
    """How frozen layers are computed. See docs/teaching.md#precision-and-speed."""
    tuned_layers: PositiveInt = 6
    """If a task sets `unfreeze`, this many layers train, down from the highest of `layers`."""
    learning_rate: PositiveFloat = 0.00005
    """The peak learning rate of the layers that train. It follows the task's schedule."""


class Pinned(TypedDict):
    """A transformer's ``model.json``."""

    kind: str
    settings: dict[str, Any]  # with the revision, layers and window that were settled on
    width: int
    published_bytes: int
    licence: str
    as_written: NotRequired[bool]  # it reads running text. Older ones read word by word.
    suits_int8: NotRequired[bool]
    final_norm: NotRequired[bool]  # one follows the highest layer that is read
    sentence: NotRequired[dict[str, object]]  # how a sentence encoder reads a whole text


def public_name(model: str) -> str:
    """Without a path that leads out of the project, and so tells of the user's machine."""
    path = PurePath(model)
    return path.name if path.is_absolute() or model.startswith("~") or ".." in path.parts else model


class TransformerSections(Study):
    transformers: dict[Name, TransformerSettings] = {}
    """Published transformers, to use as embeddings. See docs/teaching.md."""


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
            version=3,
            corrected="it reads text as written, by its own pooling and final norm, and in int8",
            section="transformers",
            output="results/{study}/embeddings/{name}",
            arguments=name_and_settings,
            priority=3,
            downloads=True,
        )
    ],
)
