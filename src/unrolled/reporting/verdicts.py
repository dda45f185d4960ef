"""Comparisons of two systems: in words, and as the entries of ``verdicts.json``."""

from pathlib import Path
from typing import NamedTuple

from unrolled.scoring.bootstrap import GAIN, LOSS, TOO_FEW, UNSURE, Estimate
from unrolled.storage import write_json

OUTCOMES = {
    GAIN: "is a real gain",
    UNSURE: "could be chance",
    LOSS: "is a real loss",
    TOO_FEW: "rests on too few runs to tell",
}


class Compared(NamedTuple):
    task: str
    dataset: str
    metric: str
    fraction: float
    system: str
    over: str


class Verdicts:
    """Every comparison that a report makes."""

    def __init__(self) -> None:
        self._gains: dict[Compared, Estimate] = {}

    def note(self, between: Compared, gain: Estimate) -> None:
        self._gains[between] = gain

    def save(self, path: Path) -> None:
        entries = []
        for between, gain in self._gains.items():
            figures = {"gain": gain.value, "low": gain.low, "high": gain.high}
            entry = between._asdict() | {"runs": gain.runs}
            entry |= {name: round(figure, 3) for name, figure in figures.items()}
            entries.append(entry | {"outcome": gain.outcome, "trained": gain.trained})
        write_json(path, {"verdicts": entries})


def interval(gain: Estimate) -> str:
    """With too few runs there is none, since it would leave out the noise of training."""
    ends = TOO_FEW if gain.outcome == TOO_FEW else f"{gain.low:+.1f}, {gain.high:+.1f}"
    return f"{gain.value:+.1f} [{ends}]"


def compared(gain: Estimate, over: str, lower_is_better: bool = False) -> str:
    shown = gain._replace(value=-gain.value) if lower_is_better else gain
    figure = f"{shown.value:+.1f}" if gain.outcome == TOO_FEW else interval(shown)
    return f"{figure} against {named(over)}, which {OUTCOMES[gain.outcome]}"


def subject(system: str) -> str:
    return "the network with no pretraining" if system == "random" else system


def named(system: str) -> str:
    """As the reader sees it."""
    return "no pretraining" if system == "random" else system
