"""What the rest of the package needs to know about a kind of embedding, without torch."""

from dataclasses import dataclass

from unrolled.kinds import imported


@dataclass(frozen=True)
class EmbeddingKind:
    network: str  # the Embedder in the kind's model.py, made from a folder and `unfreeze`
    files: tuple[str, ...] = ("vocabulary.json", "weights.safetensors")  # beside model.json
    contextual: bool = False  # a word's vector depends on its sentence


def embedding_kind(name: str) -> EmbeddingKind:
    kind: EmbeddingKind = imported(f"embeddings.{name}.spec:KIND")
    return kind
