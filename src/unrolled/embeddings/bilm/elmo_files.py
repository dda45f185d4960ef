"""ELMo's published format, ``options.json`` and ``weights.hdf5``, in both directions."""

import json
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import torch
from torch import Tensor

from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.spec import BiLMModel, Projection
from unrolled.errors import InputError
from unrolled.nn.cells import tensors_of
from unrolled.storage import replacing

_START = "unrolled"  # a group of our own, which other readers pass over
_WARM_UP = (
    "The town council met on Monday to discuss the new bridge over the river .",
    "Several people who live nearby said that the work had taken far too long .",
    "It was not clear whether the company would pay for the delay , an official said .",
    "Prices rose by about 3 percent last year , according to a report from the bank .",
    "She told reporters that the team had played well in the second half of the game .",
    "Doctors expect most of the patients to be back at home by the end of the week .",
)


def read_elmo(options: Path, weights: Path, zero_state: bool = False) -> BiLMNetwork:
    model = BiLMNetwork(_read_options(options), Vocabulary([])).eval().requires_grad_(False)
    model.softmax.weight.weight.zero_()
    try:
        with h5py.File(weights, "r") as file:
            for name, view in _arrays(model):
                view.copy_(_array(file, name, view, weights, options))
            has_start = _START in file
            for name, view in _starts(model) if has_start and not zero_state else ():
                view.copy_(_array(file, name, view, weights, options))
    except OSError as error:
        problem = f"cannot be read as HDF5 ({error}). Check the path, or get a whole copy."
        raise InputError(weights, None, problem) from error
    if not (has_start or zero_state):
        _warm_up(model)
    return model


def write_elmo(model: BiLMNetwork, shape: Projection, folder: Path) -> None:
    settings, spelling = model.settings, model.settings.characters
    options = {
        "lstm": {
            "dim": settings.hidden,
            "n_layers": settings.layers,
            "projection_dim": shape.size,
            "cell_clip": shape.cell_clip,
            "proj_clip": shape.clip,
            "use_skip_connections": shape.skip_connections,
        },
        "char_cnn": {
            "activation": spelling.activation,
            "embedding": {"dim": spelling.size},
            "filters": sorted(spelling.filters.items()),
            "n_highway": spelling.highways,
            "n_characters": 262,  # readers add a row for padding to the table's 261
            "max_characters_per_token": spelling.max_bytes + 2,
        },
    }
    with replacing(folder / "weights.hdf5") as partial, h5py.File(partial, "w") as file:
        for name, view in (*_arrays(model), *_starts(model)):
            file.create_dataset(name, data=view.detach().contiguous().numpy(), track_times=False)
    with replacing(folder / "options.json") as partial:
        partial.write_text(json.dumps(options, indent=1) + "\n")


def _read_options(path: Path) -> BiLMModel:
    try:
        options = json.loads(path.read_bytes())
        lstm, cnn = options["lstm"], options["char_cnn"]
        if (widths := [width for width, _ in cnn["filters"]]) != sorted(set(widths)):
            raise ValueError("the filters' widths do not rise")
        characters = {
            "size": cnn["embedding"]["dim"],
            "filters": dict(cnn["filters"]),
            "highways": cnn.get("n_highway", 0),
            "max_bytes": cnn["max_characters_per_token"] - 2,
            "activation": cnn["activation"],
        }
        projection = {
            "size": lstm["projection_dim"],
            "cell_clip": lstm.get("cell_clip") or None,
            "clip": lstm.get("proj_clip") or None,
            "skip_connections": lstm.get("use_skip_connections", False),
        }
        sizes = {"hidden": lstm["dim"], "layers": lstm.get("n_layers", 1), "vocabulary": 3}
        parts = {"characters": characters, "projection": projection}
        return BiLMModel.model_validate(parts | sizes)
    except OSError as error:
        raise InputError(path, None, f"{error.strerror}. Check the path.") from error
    except (KeyError, TypeError, ValueError) as error:
        said = " ".join(str(error).split())
        fault = f"it has no {error}" if isinstance(error, KeyError) else said
        problem = f"is not an ELMo's options ({fault}). Use the options.json of these weights."
        raise InputError(path, getattr(error, "lineno", None), problem) from error


def _arrays(model: BiLMNetwork) -> Iterator[tuple[str, Tensor]]:
    """Each array's name on disk, and a view of our weights that has its shape."""
    weights = model.state_dict()
    yield "char_embed", weights["characters.table.weight"]
    for i in range(len(model.characters.convolutions)):
        ours = f"characters.convolutions.{i}"
        yield f"CNN/W_cnn_{i}", weights[f"{ours}.weight"].permute(2, 3, 1, 0)
        yield f"CNN/b_cnn_{i}", weights[f"{ours}.bias"]
    linear = [
        (f"CNN_high_{k}", part, f"characters.highways.{k}.{part}")
        for k in range(len(model.characters.highways))
        for part in ("carry", "transform")
    ]
    for group, part, ours in [*linear, ("CNN_proj", "proj", "projection")]:
        yield f"{group}/W_{part}", weights[f"{ours}.weight"].T
        yield f"{group}/b_{part}", weights[f"{ours}.bias"]
    for direction, depth, ours in _cells(model):
        group = f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"
        for theirs, part in (("W_0", "weight"), ("B", "bias"), ("W_P_0", "projection")):
            yield f"{group}/{theirs}", weights[f"{ours}.{part}"]


def _starts(model: BiLMNetwork) -> Iterator[tuple[str, Tensor]]:
    for direction, depth, ours in _cells(model):
        for part in ("start_h", "start_c"):
            yield f"{_START}/{direction}/{depth}/{part}", model.get_buffer(f"{ours}.{part}")


def _cells(model: BiLMNetwork) -> Iterator[tuple[int, int, str]]:
    for direction, stack in enumerate(("rightward", "leftward")):
        for depth in range(model.settings.layers):
            yield direction, depth, f"{stack}.cells.{depth}"


def _array(file: h5py.File, name: str, view: Tensor, weights: Path, options: Path) -> Tensor:
    stored = file.get(name)
    if stored is None and name.startswith("CNN_proj") and len(set(view.shape)) == 1:
        # An encoder that is already of the right width has no projection.
        return torch.eye(len(view)) if view.ndim == 2 else torch.zeros_like(view)
    if (shape := getattr(stored, "shape", None)) != tuple(view.shape):
        has = f"no {name}" if shape is None else f"{name} of shape {shape}"
        problem = f"has {has}, and {options} calls for {tuple(view.shape)}. Use one model's files."
        raise InputError(weights, None, problem)
    if not np.isfinite(array := stored[...].astype(np.float32)).all():
        raise InputError(weights, None, f"{name} is not all finite. Get a fresh copy.")
    return torch.from_numpy(array)


def _warm_up(model: BiLMNetwork) -> None:
    """The published weights were trained with carried state, and do worse from zero."""
    _, states = model.read_on(_WARM_UP[0].split())
    for sentence in _WARM_UP[1:]:
        _, states = model.read_on(sentence.split(), states)
    for (_, view), value in zip(_starts(model), tensors_of(states), strict=True):
        view.copy_(value[0])
