"""The neural cache (Grave et al. 2017): words that followed states like the present one.

p_cache(w) ∝ Σ_i [x_i = w] · exp(θ · h_t · h_i), over the last ``size`` states before h_t
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

SHARPNESS = (2, 3, 4.5, 6.5, 9, 13, 18, 26, 40)  # θ times the mean of |h|²
_ROWS = 256


def sharpnesses(hidden: Tensor) -> list[float]:
    """Values of θ that are worth trying on such states."""
    return [value / max(float(hidden.square().sum(1).mean()), 1e-9) for value in SHARPNESS]


def cache_scores(
    hidden: Tensor, targets: Tensor, size: int, thetas: list[float], own: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(thetas, tokens): log p_cache of each target. The first has no past, and keeps ``own``."""
    found = hidden.new_zeros(len(thetas), len(targets))
    places = torch.arange(len(targets), device=hidden.device)
    for start in range(1, len(targets), _ROWS):
        now, past = slice(start, start + _ROWS), slice(max(0, start - size), start + _ROWS)
        age = places[now, None] - places[past]
        similarity = (hidden[now] @ hidden[past].T).masked_fill(
            (age < 1) | (age > size), -torch.inf
        )
        same = targets[now, None] == targets[past]
        for row, theta in zip(found, thetas, strict=True):
            row[now] = ((theta * similarity).softmax(1) * same).sum(1)
    scores = found.log().cpu().numpy()
    scores[:, 0] = own[0]
    return scores
