"""AdamW or Muon, with lazy Adam for sparse word tables, or SGD, under one schedule and clip."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, cast

import torch
from torch import nn
from torch.optim.optimizer import StateDict
from torch.overrides import TorchFunctionMode

from unrolled.settings.training import Training
from unrolled.training.device import has_bfloat16


def learning_rate(settings: Training, progress: float) -> float:
    """The rate when a share ``progress`` of training is done."""
    if progress < settings.warmup:
        return settings.learning_rate * progress / settings.warmup
    past = (progress - settings.warmup) / (1 - settings.warmup)
    factor = {"constant": 1, "linear": 1 - past, "cosine": (1 + math.cos(math.pi * past)) / 2}
    return settings.learning_rate * factor[settings.schedule]


def _recurrent_matrices(model: nn.Module) -> dict[nn.Parameter, None]:
    """An ordered set."""
    return {
        weight: None
        for name, weight in model.named_parameters()
        if weight.requires_grad and weight.ndim == 2 and re.search(r"weight_[ih]h|cells\.", name)
    }


class _KeepFloat32(TorchFunctionMode):
    """Torch's Muon always orthogonalises in bfloat16, even where that has to be emulated."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        call: Callable[..., object] = torch.clone if func is torch.Tensor.bfloat16 else func
        return call(*args, **kwargs or {})


class Optimizer:
    """A table made with ``sparse=True`` has only the rows of each batch updated.

    A module with an ``own_rate`` has that for its peak, under the same schedule.
    """

    def __init__(self, model: nn.Module, settings: Training) -> None:
        self.settings = settings
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        sparse = {m.weight for m in model.modules() if isinstance(m, nn.Embedding) and m.sparse}
        recurrent = _recurrent_matrices(model) if settings.optimizer == "muon" else {}
        dense = [w for w in self.weights if w not in sparse and w not in recurrent]
        apart = (module for module in model.modules() if hasattr(module, "own_rate"))
        rates = {w: cast(float, m.own_rate) for m in apart for w in m.parameters()}
        groups: list[dict[str, Any]] = [
            {
                "params": [w for w in dense if rates.get(w) == rate and (w.ndim > 1) == decays],
                "weight_decay": settings.weight_decay if decays else 0.0,
                "share": rate / settings.learning_rate if rate else 1,
            }
            for rate in dict.fromkeys([None, *rates.values()])
            for decays in (True, False)
        ]
        self.tables = tables = [weight for weight in self.weights if weight in sparse]
        self.parts: list[torch.optim.Optimizer]
        if settings.optimizer == "sgd":
            self.parts = [torch.optim.SGD([*groups, {"params": tables}])]
        else:
            self.parts = [torch.optim.AdamW(groups, betas=settings.betas, fused=True)]
            self.parts += [torch.optim.SparseAdam(tables, betas=settings.betas)] if tables else []
        if recurrent:  # Jordan et al. 2024, scaled so that it shares Adam's rate (Liu et al. 2025)
            muon = torch.optim.Muon(
                list(recurrent),
                weight_decay=settings.weight_decay,
                momentum=0.9,
                ns_steps=4,
                adjust_lr_fn="match_rms_adamw",
            )
            self.parts.append(muon)
        self.emulated = muon if recurrent and not has_bfloat16(self.weights[0].device) else None

    def step(self, progress: float) -> float:
        """Clip, update and clear the gradients. Returns their norm before clipping."""
        gradients = []
        for weight in self.weights:
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.coalesce()
                gradients.append(weight.grad.values())
            elif weight.grad is not None:
                gradients.append(weight.grad)
        norm = float(nn.utils.get_total_norm(gradients))
        if self.settings.clip and norm > self.settings.clip:
            for gradient in gradients:
                gradient.mul_(self.settings.clip / norm)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = learning_rate(self.settings, progress) * group.get("share", 1)
            with _KeepFloat32() if part is self.emulated else nullcontext():
                part.step()
            part.zero_grad()
        return norm

    def state_dict(self) -> list[StateDict]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[StateDict]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
