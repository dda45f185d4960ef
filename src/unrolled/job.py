"""What the pipeline hands to a stage, besides its settings and inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CurvePoint = dict[str, float]  # "step", "epoch", and whatever was measured there


@dataclass(frozen=True)
class Job:
    output: Path  # an empty folder, published when the stage succeeds
    scratch: Path  # survives a kill, and is only ever seen with the same settings, inputs and code
    title: str = ""
    log: Callable[[CurvePoint], None] = lambda point: None
