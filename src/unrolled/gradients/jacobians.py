"""The spectral norm of ∂h_t/∂h_k against the distance t − k.

``h`` is the whole state: every layer's, with an LSTM's memory. For one Elman layer the Jacobian
is a product of t − k factors diag(f′) U, so its norm is at most (‖U‖ · max f′)^(t − k).
"""

from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor

from unrolled.data.corpus import Corpus
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.gradients.stages import Jacobians, NormSeries
from unrolled.language.neural import NeuralModel
from unrolled.language.settings import RecurrentModel
from unrolled.nn.cells import State, tensors_of
from unrolled.nn.recurrent import Stack
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.training.device import claim_device

WARM_UP = 30  # words that are read before h_k, at most
_STEEPEST = {"elman_sigmoid": 0.25, "elman_tanh": 1, "elman_relu": 1, "irnn": 1}  # max f′


def jacobian_norms(stack: Stack, before: Tensor, x: Tensor, distances: list[int]) -> list[float]:
    """Back from the last step of ``x``, (time, width), which is read after ``before``.

    The batch holds a copy of the sequence for each unit of the state, and each copy's gradient is
    one row of the Jacobian. So a single backward pass gives every distance.
    """
    with torch.no_grad():
        first = stack(before[None])[1]
    paired = isinstance(first[0], tuple)

    def flat(states: list[State]) -> Tensor:
        return torch.cat([part[0] for part in tensors_of(states)], 1)

    def nested(state: Tensor) -> list[State]:
        layers = state[None].chunk(len(first), 2)
        return [tuple(layer.chunk(2, 2)) if paired else layer for layer in layers]

    size = flat(first).shape[1]
    states = [flat(first).repeat(size, 1).requires_grad_()]
    for step in x.detach():
        states.append(flat(stack(step.expand(size, 1, -1), nested(states[-1]))[1]))
    jacobians = torch.autograd.grad(states[-1].trace(), [states[-1 - d] for d in distances])
    return [float(torch.linalg.matrix_norm(jacobian, 2)) for jacobian in jacobians]


def elman_bound(stack: Stack, cell: str, distances: list[int]) -> list[float] | None:
    if cell not in _STEEPEST or len(stack.cells) > 1:
        return None
    norm = torch.linalg.matrix_norm(stack.cells[0].get_parameter("weight_hh_l0").detach(), 2)
    return ((norm * _STEEPEST[cell]) ** torch.tensor(distances)).clamp(max=1e300).tolist()


def measure_jacobians(
    job: Job, model_folders: list[Path], text_folders: list[Path], settings: Jacobians
) -> None:
    """The jacobians stage. Each model has its corpus, and one that is named twice counts once."""
    series, distances = [], sorted(set(settings.distances))
    for folder, corpus in dict(zip(model_folders, text_folders, strict=True)).items():
        with claim_device(Compute(device="cpu"), 1):
            trained = NeuralModel.load(folder)
            untrained = NeuralModel(trained.settings, trained.symbols, trained.counts).eval()
        dev = trained.pairs(trained.symbols.stream(Corpus(corpus), "dev"))[0]
        if len(dev) <= distances[-1]:
            raise UserError(f"The dev text has only {len(dev)} tokens. Lower `distances`.")
        last = len(dev) - distances[-1]
        for when, model in (("untrained", untrained), ("trained", trained)):
            model.double()  # float32 would underflow
            stack, cell = cast(Stack, model.body), cast(RecurrentModel, model.settings).cell
            norms = []
            for k in np.linspace(min(WARM_UP, last), last, settings.places, dtype=int):
                before, x = dev[max(0, k - WARM_UP) : k], dev[k : k + distances[-1]]
                norms.append(jacobian_norms(stack, model.embed(before), model.embed(x), distances))
            measured: NormSeries = {
                "system": folder.name,
                "weights": when,
                "median": np.median(norms, 0).tolist(),
                "largest": np.max(norms, 0).tolist(),
                "bound": elman_bound(stack, cell, distances),
            }
            series.append(measured)
    write_json(job.output / "jacobians.json", {"distances": distances, "series": series})
