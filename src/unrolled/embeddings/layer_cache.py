"""Frozen layers on disk, in half precision, for every run that reads the same text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.settings.training import Compute
from unrolled.storage import replacing

Rows = NDArray[np.float16]  # (tokens, layers, width)


@dataclass(frozen=True)
class LayerCache:
    root: Path
    gigabytes: float = Compute().cache_gigabytes

    @classmethod
    def of(cls, job: Job, compute: Compute) -> Self:
        return cls(job.cache or job.scratch, compute.cache_gigabytes)

    @property
    def folder(self) -> Path:
        return self.root / "layers"

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise UserError(
                f"{self.folder}: cannot hold more frozen layers ({error}). Free some space: "
                "`unrolled prune` empties it."
            ) from error

    def stored(
        self, key: str, lengths: Sequence[int], row: tuple[int, ...], blocks: Iterable[Rows]
    ) -> list[Rows]:
        """A view of one mapped file for each length. ``blocks`` are read only if it is missing."""
        path, shape = self.folder / f"{key[:32]}.f16", (sum(lengths), *row)
        with self.writing(), FileLock(path.with_suffix(".lock")):
            try:
                mapped = np.memmap(path, np.float16, "c", shape=shape)
            except (FileNotFoundError, ValueError):  # or cut short
                self.prune(room=2 * prod(shape))
                with replacing(path) as partial, partial.open("w+b") as file:
                    file.writelines(block.data for block in blocks)
                    file.flush()
                    mapped = np.memmap(file, np.float16, "c", shape=shape)
            else:
                path.touch()
        return [mapped[end - n : end] for n, end in zip(lengths, accumulate(lengths), strict=True)]

    def prune(self, room: int = 0, spared: Collection[Path] = ()) -> tuple[int, int]:
        """Remove what was read longest ago, down to the bound. Returns the bytes freed and left.

        A job that has a file mapped goes on reading it.
        """
        files = []
        for path in self.folder.glob("*.f16"):
            with suppress(FileNotFoundError):  # another job may be pruning too
                files.append((path.stat().st_mtime, path.stat().st_size, path))
        left = total = sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            is_over = left + room > self.gigabytes * 1e9
            if is_over and path not in spared and not is_being_written(path):
                path.unlink(missing_ok=True)
                left -= size
        return total - left, left


def is_being_written(path: Path) -> bool:
    """A kill leaves the partial file behind, but not its lock."""
    lock = FileLock(path.with_name(path.name.removeprefix(".partial-")).with_suffix(".lock"))
    try:
        with lock.acquire(blocking=False):
            return False
    except TimeoutError:
        return True
