"""A progress bar with the time left."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, done: int, total: int, shown: bool = True) -> Any:
    """In a log or a pipe, which several jobs may share, it adds a line now and then."""
    interval, ending = (0.5, "") if sys.stderr.isatty() else (15, "\n")
    layout = "{desc} {percentage:3.0f}% |{bar:12}| {elapsed}, {remaining} left{postfix}"
    return tqdm(
        desc=title,
        disable=not shown,
        initial=done,
        total=total,
        mininterval=interval,
        maxinterval=60,
        smoothing=0.05,
        bar_format=layout + ending,
    )
