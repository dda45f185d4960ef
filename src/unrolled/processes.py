"""Work in other processes, none of which outlives the stage, and the GPUs that they can use.

Nothing here imports torch into the calling process.
"""

import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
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


_PROBE = "import torch; torch.ones(1, device='cuda').add(1).cpu()"


def working_gpus() -> int:
    """The listed ones, if this build of torch can run on them. Asking it takes seconds."""
    if not (count := listed_gpus()):
        return 0
    done = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True)
    return count if not done.returncode or b"out of memory" in done.stderr else 0  # only busy


def listed_gpus() -> int:
    """Those that the driver lists, and that this process may use."""
    if not shutil.which("nvidia-smi"):
        return 0
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return len([name for name in visible.split(",") if name not in ("", "-1")])
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return len(re.findall(r"^GPU \d", listing, re.MULTILINE))
