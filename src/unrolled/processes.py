"""Work in other processes, none of which outlives the stage."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """In the items' order, and never more than a few of them ahead."""
    if workers == 1:
        yield from map(work, items)
        return
    waiting: deque[Future[Result]] = deque()
    context = multiprocessing.get_context("spawn")  # a fork would share the stage's lock
    with ProcessPoolExecutor(workers, context, _start_worker, (os.getpid(),)) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def end_with(parent: int, ending: Callable[[], object] = lambda: os._exit(1)) -> None:
    """A parent that is killed outright cannot stop its children, so they watch it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        ending()

    threading.Thread(target=watch, daemon=True).start()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    end_with(parent)
