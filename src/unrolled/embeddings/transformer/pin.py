"""The stage that tries a transformer, and gives it a folder like any other embedding's."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import torch

from unrolled.data.windows import Windows
from unrolled.declaration import Job
from unrolled.embeddings.transformer import published
from unrolled.embeddings.transformer.int8 import Int8Encoder, int8_graph, load_windows
from unrolled.embeddings.transformer.published import WEIGHTS, PublishedModel
from unrolled.embeddings.transformer.sentences import SentenceHead, SentenceReading
from unrolled.embeddings.transformer.spec import Pinned, TransformerSettings
from unrolled.errors import InputError, UserError, plain_message
from unrolled.storage import write_json

if TYPE_CHECKING:
    from unrolled.embeddings.transformer.encoder import Encoder

_SAMPLE = ("Ada", "visits", "Oslo", "today", ".")
_TRIAL = (
    "The council of Porto Alegre voted on Tuesday to close 14 schools , although Maria Okafor , "
    "who leads the teachers ' union , had warned of a strike . Why was my order sent back ? Sales "
    "of the drug fell to $ 2.1 million after a study linked it to liver damage in older men . "
    "Rain is expected across northern Scotland , and the ferry to Orkney will not sail until "
    "Friday . I loved the first half of the film , but its ending made no sense at all . Chen beat "
    "Novak 6-4 7-5 in the final , her third title this year . To install it , open the menu and "
    "choose a folder that has enough free space ."
)
_FAR = 0.3  # int8's error, as a share of how much a unit varies from piece to piece


class _Trial(NamedTuple):
    window: int  # that its positions allow
    final_norm: bool  # whether one follows the highest layer that is read
    int8_error: float | None  # None if it was not tried, or cannot be run so


def pin_transformer(job: Job, name: str, settings: TransformerSettings) -> None:
    model = published.look_up(settings.model, settings.revision)
    depth, _ = shape_of(model)
    if max(settings.layers or [0]) > depth:
        raise UserError(f"'{model.name}' has {depth} layers. Lower `transformers.{name}.layers`.")
    write_json(job.output / "model.json", dict(examined(model, settings)))


def examined(model: PublishedModel, settings: TransformerSettings) -> Pinned:
    """Downloads it, has it read a sentence, and describes how it is to be read."""
    depth, width = shape_of(model)
    folder, sentence = published.download(model), None
    if settings.layers is None or depth in settings.layers:
        sentence = SentenceReading.of(folder, width)
    layers = sorted(set(settings.layers or usual_layers(depth, sentence is not None)))
    settings = settings.model_copy(update={"revision": model.revision, "layers": layers})
    asked = settings.model_dump(include={"revision", "layers", "window", "precision"})
    try:
        kept = published.asset(
            "trial.json",
            [asked, sentence.model_dump() if sentence else None],
            lambda: json.dumps(_tried(folder, settings, sentence)).encode(),
        )
    except Exception as error:  # each family fails in its own way
        if plain_message(error):
            raise
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise UserError(
            f"'{model.name}' fails on a sample sentence ({cause}). Choose another model, such as "
            "one of the families of BERT, RoBERTa or ModernBERT."
        ) from error
    window, final_norm, int8_error = _Trial(*json.loads(kept.read_bytes()))
    if settings.precision == "int8" and int8_error is None:
        raise UserError(f"'{model.name}' cannot be run in int8. Set its `precision` to `auto`.")
    description: Pinned = {
        "kind": "transformer",
        "settings": settings.model_dump() | {"window": window},
        "width": width,
        "published_bytes": sum(file.stat().st_size for file in folder.glob(WEIGHTS)),
        "licence": model.licence,
        "as_written": True,
    }
    if int8_error is not None and int8_error < _FAR:
        description["suits_int8"] = True
    if final_norm:
        description["final_norm"] = True
    if sentence:
        description["sentence"] = sentence.model_dump()
    return description


@torch.no_grad()
def _tried(folder: Path, settings: TransformerSettings, sentence: SentenceReading | None) -> _Trial:
    from unrolled.embeddings.transformer.encoder import Encoder

    revision, layers, window = str(settings.revision), settings.layers or [], settings.window
    windows = load_windows(folder, revision, window)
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
    final_norm, error = not torch.equal(plain, normed), None
    if settings.precision in ("auto", "int8"):
        windows = load_windows(folder, revision, window)
        try:
            int8 = Int8Encoder(int8_graph(folder, revision, layers, final_norm, windows), 1)
            error = _int8_error(int8, encoder, windows, layers, final_norm)
        except (MemoryError, OSError):  # these say nothing about the model
            raise
        except Exception:  # the exporter and the runtime each fail in their own ways
            error = None
    return _Trial(window, final_norm, error)


def _int8_error(
    int8: Int8Encoder, exact: "Encoder", windows: Windows, layers: list[int], final_norm: bool
) -> float | None:
    """In its worst layer, at lengths that it was not traced at. None if a batch changes it."""
    words, errors, spread = _TRIAL.split(), [], None
    for passage in (words, words[:12]):
        window = windows.of(passage)[0]
        rounded = int8([window], layers)[0]
        wanted = exact([window], layers, final_norm=final_norm)[0]
        if spread is None:
            spread = wanted.std(0)
            spread = spread.clamp(min=0.1 * float(spread.median()) + 1e-6)
        errors.append(((rounded - wanted) / spread).square().mean((0, 2)).sqrt().max())
    other = window._replace(ids=window.ids[::-1])
    if not torch.equal(int8([other, window, other], layers)[1], rounded):
        return None
    return float(torch.stack(errors).max())


def usual_layers(depth: int, is_sentence_encoder: bool) -> list[int]:
    """The very top ones serve what it was last trained for: masked words, or else whole texts."""
    highest = 12 if is_sentence_encoder else 10
    return sorted({max(1, round(depth * twelfths / 12)) for twelfths in (4, 7, highest)})


def shape_of(model: PublishedModel) -> tuple[int, int]:
    """Its layers, and their width."""
    written = published.configuration(model)
    depth = written.get("num_hidden_layers", written.get("n_layers"))
    width = written.get("hidden_size", written.get("dim"))
    causal = any("CausalLM" in name for name in written.get("architectures") or ())
    if not (depth and width) or causal or written.get("is_encoder_decoder"):
        raise UserError(f"'{model.name}' is not an encoder such as BERT. Choose one that is.")
    if "AutoModel" in written.get("auto_map", ()):
        raise UserError(f"'{model.name}' needs its own code, which is never run. Choose another.")
    return depth, width
