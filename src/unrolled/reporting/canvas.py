"""The layout and colours that all figures share."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from unrolled.reporting.summary import UNTRAINED

# Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell apart.
_FIXED = dict.fromkeys(UNTRAINED, "#CCCCCC")
_FIXED["random"] = "#666666"
_OTHERS = ["#E69F00", "#0072B2"]
_OTHERS += ["#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#882255", "#999933", "#332288"]


def grid(count: int, across: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    across = max(1, min(across, count))
    down = max(1, -(-count // across))
    figure = Figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
    axes = [figure.add_subplot(down, across, index + 1) for index in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def colours_of(systems: Iterable[str]) -> dict[str, str]:
    others = cycle(_OTHERS)
    return {system: _FIXED.get(system) or next(others) for system in dict.fromkeys(systems)}


def principal_plane(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    """Each row's place on the first two principal components."""
    u, spread, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=True)
    return np.asarray(u[:, :2] * spread[:2])
