"""A rough estimate of how long the rest of a run will take."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from unrolled.declaration import Stage
from unrolled.pipeline.records import read_record

_STARTING = 3.0  # seconds of imports, which no record counts
_GUESSES = {"training": 60.0, "device": 40.0, "one core": 20.0, "": 2.0}  # by a kind's `compute`
_PRIOR = 60.0  # seconds that have to be measured before they outweigh the guesses
_OVERRUN = 0.25  # a job that outlasts its estimate is given this share of its time again


@dataclass(eq=False)
class Step:
    """A job of the run: a stage, a shard of one, or a rule of the user's."""

    name: str
    kind: str
    guess: float
    recorded: float | None = None  # what it took the last time
    threads: int = 1
    after: list["Step"] = field(default_factory=list)
    started: float | None = None
    took: float | None = None
    at_least: float = 0  # the seconds left by its own progress bar


def step_of(name: str, kind: str, stage: Stage | None, is_shard: bool) -> Step:
    if stage is None:
        return Step(name, kind, _STARTING)
    guess = _GUESSES[stage.kind.compute or ("one core" if stage.kind.workers else "")]
    record = None if is_shard else read_record(stage.record)
    if record and "seconds" in record:
        return Step(name, kind, guess + _STARTING, record["seconds"] + _STARTING)
    return Step(name, kind, guess + _STARTING)


def seconds_left(steps: list[Step], cores: int, now: float) -> float:
    """The longest chain of jobs, or all their work spread over the cores if that takes longer."""
    done = [step for step in steps if step.took is not None]
    pace = _pace((step.took or 0, step.recorded) for step in done if step.recorded)
    scale = _pace((step.took or 0, step.guess) for step in done if not step.recorded)
    alike: dict[str, list[float]] = {}
    for step in steps:
        if seconds := step.took or step.recorded:
            alike.setdefault(step.kind, []).append(seconds)

    def left(step: Step) -> float:
        if step.took is not None:
            return 0
        whole = fmean(alike[step.kind]) if step.kind in alike else step.guess * scale
        if step.recorded:
            whole = step.recorded * pace
        spent = 0 if step.started is None else now - step.started
        return max(whole - spent, _OVERRUN * spent, step.at_least)

    ends: dict[Step, float] = {}

    def end(step: Step) -> float:
        if step not in ends:
            ends[step] = left(step) + max(map(end, step.after), default=0)
        return ends[step]

    work = sum(left(step) * step.threads for step in steps)
    return max([work / cores, *map(end, steps)])


def _pace(pairs: Iterable[tuple[float, float]]) -> float:
    """Of the seconds that jobs took, to those that were expected."""
    timed = list(pairs)
    return (_PRIOR + sum(took for took, _ in timed)) / (_PRIOR + sum(due for _, due in timed))


def roughly(seconds: float) -> str:
    minutes = seconds / 60
    if minutes < 1:
        return "under a minute"
    if minutes < 10:
        return f"about {round(minutes)} min"
    if minutes < 90:
        return f"about {5 * round(minutes / 5)} min"
    return f"about {round(minutes / 60)} h"
