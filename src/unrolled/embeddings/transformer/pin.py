"""The stage that turns a transformer's name into a folder like any other embedding's."""

from typing import Any

from unrolled.embeddings.transformer.published import Published, configuration, files_of, look_up
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.job import Job
from unrolled.storage import write_json


def pin_transformer(job: Job, name: str, settings: TransformerSettings) -> None:
    found = look_up(settings.model, settings.revision)
    depth, width, _ = shape_of(found)
    layers = sorted(set(settings.layers or usual_layers(depth)))
    if layers[-1] > depth:
        raise UserError(f"'{found.name}' has {depth} layers. Lower `transformers.{name}.layers`.")
    size = sum(
        file.stat().st_size
        for file in files_of(found.name, found.revision, job.output).glob("*.safetensors")
    )
    pinned = settings.model_copy(update={"revision": found.revision, "layers": layers})
    about = {"width": width, "published_bytes": size, "licence": found.licence}
    write_json(
        job.output / "model.json", {"kind": "transformer", "settings": pinned.model_dump(), **about}
    )


def usual_layers(depth: int) -> list[int]:
    """The very top ones serve the task that it was pretrained on, and cost as much as the rest."""
    return sorted({max(1, round(depth * twelfths / 12)) for twelfths in (4, 7, 10)})


def shape_of(found: Published) -> tuple[int, int, int]:
    """Its layers, their width, and its pieces."""
    written: dict[str, Any] = configuration(found)
    depth = written.get("num_hidden_layers", written.get("n_layers"))
    width = written.get("hidden_size", written.get("dim"))
    causal = any("CausalLM" in name for name in written.get("architectures") or ())
    if not (depth and width) or causal or written.get("is_encoder_decoder"):
        raise UserError(f"'{found.name}' is not an encoder such as BERT. Choose one that is.")
    if "AutoModel" in written.get("auto_map", ()):
        raise UserError(f"'{found.name}' needs its own code, which is never run. Choose another.")
    return depth, width, written.get("vocab_size", 1)
