"""The stage that tries a transformer, and gives it a folder like any other embedding's."""

from pathlib import Path
from typing import Any

import torch

from unrolled.embeddings.transformer.published import (
    WEIGHTS,
    Published,
    configuration,
    download,
    look_up,
)
from unrolled.embeddings.transformer.sentences import SentenceHead, SentenceReading
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import InputError, UserError, plain_message
from unrolled.job import Job
from unrolled.storage import write_json

_SAMPLE = ("Ada", "visits", "Oslo", "today", ".")


def pin_transformer(job: Job, name: str, settings: TransformerSettings) -> None:
    found = look_up(settings.model, settings.revision)
    depth, _, _ = shape_of(found)
    if max(settings.layers or [0]) > depth:
        raise UserError(f"'{found.name}' has {depth} layers. Lower `transformers.{name}.layers`.")
    write_json(job.output / "model.json", examined(found, settings))


def examined(found: Published, settings: TransformerSettings) -> dict[str, Any]:
    """Downloads it, has it read a sentence, and describes how it is to be read."""
    depth, width, _ = shape_of(found)
    folder, sentence = download(found), None
    if settings.layers is None or depth in settings.layers:
        sentence = SentenceReading.of(folder, width)
    layers = sorted(set(settings.layers or usual_layers(depth, sentence is not None)))
    settings = settings.model_copy(update={"revision": found.revision, "layers": layers})
    try:
        window, final_norm = _tried(folder, layers, settings.window, sentence)
    except Exception as error:  # each family fails in its own way
        if plain_message(error):
            raise
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise UserError(
            f"'{found.name}' fails on a sample sentence ({cause}). Choose another model, such as "
            "one of the families of BERT, RoBERTa or ModernBERT."
        ) from error
    description = {
        "kind": "transformer",
        "settings": settings.model_dump() | {"window": window},
        "width": width,
        "published_bytes": sum(file.stat().st_size for file in folder.glob(WEIGHTS)),
        "licence": found.licence,
    }
    if final_norm:
        description["final_norm"] = True
    if sentence:
        description["sentence"] = sentence.model_dump()
    return description


@torch.no_grad()
def _tried(
    folder: Path, layers: list[int], window: int, sentence: SentenceReading | None
) -> tuple[int, bool]:
    """The window that its positions allow, and whether a norm follows the highest of ``layers``."""
    from unrolled.embeddings.transformer.encoder import Encoder, load_windows

    windows = load_windows(folder, window)
    encoder = Encoder(folder, 0, layers[-1], torch.float32)
    rows = encoder.network.get_input_embeddings().weight.shape[0]
    if (pieces := windows.pieces.tokenizer.get_vocab_size(with_added_tokens=False)) > rows:
        problem = f"has a tokenizer of {pieces} pieces, but vectors for {rows}. Get a fresh copy."
        raise InputError(folder, None, problem)
    if encoder.positions and encoder.positions < windows.size:
        window = encoder.positions
    sample = sentence.windows(windows).of(_SAMPLE) if sentence else windows.of(_SAMPLE)
    length = len(sample[0].ids)
    plain, normed = (encoder(sample, layers[-1:], final_norm=x)[:, :length] for x in (False, True))
    if plain.shape[:2] != (len(sample), length) or not normed.isfinite().all():
        raise ValueError("it does not give a finite vector for each piece")
    if sentence:
        SentenceHead(sentence, folder)(sample, iter(normed))
    return window, not torch.equal(plain, normed)


def usual_layers(depth: int, is_sentence_encoder: bool) -> list[int]:
    """The very top ones serve what it was last trained for: masked words, or else whole texts."""
    highest = 12 if is_sentence_encoder else 10
    return sorted({max(1, round(depth * twelfths / 12)) for twelfths in (4, 7, highest)})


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
