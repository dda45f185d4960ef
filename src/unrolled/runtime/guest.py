"""What a model owes the program that it runs in: safe forks, and its memory back.

A process forks only while no model is at work, so a child inherits no lock that is held.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.entry, self.changed, self.working = threading.RLock(), threading.Condition(), 0

    def close(self) -> None:
        self.entry.acquire()
        with self.changed:
            self.changed.wait_for(lambda: not self.working)

    def open(self) -> None:
        self.entry.release()


_GATE = _Gate()
if hasattr(os, "register_at_fork"):  # a wheel may run on Windows
    os.register_at_fork(before=_GATE.close, after_in_parent=_GATE.open, after_in_child=_GATE.reset)


@contextmanager
def at_work() -> Iterator[None]:
    """Any number of threads may be. None of the caller's own code may run inside."""
    with _GATE.entry, _GATE.changed:
        _GATE.working += 1
    try:
        yield
    finally:
        with _GATE.changed:
            _GATE.working -= 1
            _GATE.changed.notify_all()


def give_memory_back() -> None:
    """glibc keeps what was freed among blocks that are still in use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
