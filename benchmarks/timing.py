"""Processor time, for benchmarks whose sides run in different environments."""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any


def seconds(action: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    action(*arguments)
    return time.process_time() - started


def latency(action: Callable[[Any], Any], items: Sequence[Any]) -> float:
    return median(seconds(action, item) for item in items)
