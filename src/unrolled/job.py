"""What the pipeline hands to a stage, besides its settings and inputs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

CurvePoint = dict[str, float]  # "step", "epoch", and whatever was measured there


@dataclass(frozen=True)
class Job:
    output: Path  # an empty folder, published when the stage succeeds
    scratch: Path  # survives a kill, and is only ever seen with the same recipe
    title: str = ""
    log: Callable[[CurvePoint], None] = lambda point: None
    # Processor time by activity. It goes in the stage's record, so that outputs repeat exactly.
    core_seconds: dict[str, float] = field(default_factory=dict)
    cache: Path | None = None  # scratch that all studies share; left out, the job's own serves
    last: Path | None = None  # where the stage's last output is, if it has had one
    shard: tuple[int, int] | None = None  # i and n: do the i-th of n shares, in `scratch` alone

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        started = time.process_time()
        yield
        spent = time.process_time() - started
        self.core_seconds[activity] = self.core_seconds.get(activity, 0) + spent
