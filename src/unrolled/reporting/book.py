"""Every comparison that a report makes, for ``verdicts.json``."""

from pathlib import Path
from typing import Any

from unrolled.scoring.bootstrap import Estimate
from unrolled.storage import write_json


class Book:
    def __init__(self) -> None:
        self._entries: dict[tuple[Any, ...], dict[str, Any]] = {}

    def note(self, gain: Estimate, **about: Any) -> None:
        """``about`` are the task, dataset, metric, fraction, system and what it is over."""
        figures = {"gain": gain.value, "low": gain.low, "high": gain.high}
        entry = about | {"runs": gain.runs} | {k: round(v, 3) for k, v in figures.items()}
        entry |= {"outcome": gain.outcome, "trained": gain.trained}
        self._entries[tuple(about.values())] = entry

    def save(self, path: Path) -> None:
        write_json(path, {"verdicts": list(self._entries.values())})
