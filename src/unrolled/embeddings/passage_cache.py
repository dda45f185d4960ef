"""Frozen layers in the cache, found passage by passage, whatever text a passage was first part of.

A file holds some passages' rows in half precision, then a digest and a row count for each passage,
then the number of passages. It never changes once it has its name.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from math import prod
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from unrolled.data.passages import Passage, filled
from unrolled.embeddings.layer_cache import LayerCache, is_being_written
from unrolled.storage import replacing

_CLAIMED = 16_384  # words at a time: what a kill can lose, and how jobs share one text


class PassageCache:
    """``reader`` names all that rows depend on besides their passage. ``row`` is their shape."""

    def __init__(self, cache: LayerCache, reader: str, row: tuple[int, ...]) -> None:
        self.cache, self.row = cache, row
        self.prefix = hashlib.sha256(reader.encode()).hexdigest()[:24]

    def stored(
        self,
        passages: Iterable[Passage],
        row_count: Callable[[Passage], int],
        compute: Callable[[list[Passage]], Iterable[Tensor]],
    ) -> dict[Passage, Tensor]:
        """Views of mapped files. It computes only what no job has stored or is computing."""
        missing = {_digest(text): text for text in sorted(passages, key=lambda p: (len(p), p))}
        views, seen, used = dict[Passage, Tensor](), set[Path](), set[Path]()
        while missing:
            with self.cache.writing(), ExitStack() as claim:
                with FileLock(self.cache.folder / f"{self.prefix}.lock"):
                    # Claims come first: one that ends meanwhile has left its file by then.
                    claims = self._claims()
                    for path in sorted(set(self.cache.folder.glob(f"{self.prefix}-*.f16")) - seen):
                        if rows := self._mapped(path, list(missing)):
                            views |= {missing.pop(digest): view for digest, view in rows.items()}
                            used.add(path)
                        seen.add(path)
                    free = (digest for digest in missing if digest not in claims)
                    if digests := next(filled(free, lambda d: len(missing[d]), _CLAIMED), []):
                        path = self._claim(digests, claim)
                if digests:
                    claimed = [missing[digest] for digest in digests]
                    counts = list(map(row_count, claimed))
                    self.cache.prune(room=2 * sum(counts) * prod(self.row), spared=used)
                    written = self._write(path, digests, counts, compute(claimed))
                    views |= zip(claimed, written, strict=True)
                    for digest in digests:
                        del missing[digest]
                    used.add(path)
                elif missing:
                    with FileLock(claims[next(iter(missing))]):  # until that job ends or dies
                        pass
        return views

    def _claims(self) -> dict[int, Path]:
        """The lock of each passage that a living job is computing."""
        claims: dict[int, Path] = {}
        for path in self.cache.folder.glob(f"{self.prefix}-*.claim"):
            with suppress(FileNotFoundError):
                if is_being_written(path):
                    digests = np.fromfile(path, np.int64).tolist()
                    claims |= dict.fromkeys(digests, path.with_suffix(".lock"))
                else:
                    path.unlink()
        return claims

    def _claim(self, digests: list[int], held: ExitStack) -> Path:
        listed = np.array(digests, np.int64).tobytes()
        path = self.cache.folder / f"{self.prefix}-{hashlib.sha256(listed).hexdigest()[:24]}.f16"
        held.enter_context(FileLock(path.with_suffix(".lock")))
        held.callback(path.with_suffix(".claim").unlink, missing_ok=True)
        path.with_suffix(".claim").write_bytes(listed)
        return path

    def _write(
        self, path: Path, digests: list[int], counts: list[int], blocks: Iterable[Tensor]
    ) -> Sequence[Tensor]:
        with replacing(path) as partial:
            with partial.open("wb") as file:
                file.writelines(rows.contiguous().numpy().data for rows in blocks)
                file.write(np.array([*digests, *counts, len(digests)], np.int64).data)
            return self._rows(partial, sum(counts)).split(counts)

    def _mapped(self, path: Path, wanted: list[int]) -> dict[int, Tensor]:
        """Nothing of a file that was cut short, or that another job has just pruned."""
        try:
            with path.open("rb") as file:
                size = file.seek(-8, 2)
                if not 0 < (index := 16 * int.from_bytes(file.read(), "little")) < size:
                    return {}
                file.seek(size - index)
                digests, counts = np.frombuffer(file.read(index), np.int64).reshape(2, -1)
            places, ends = np.flatnonzero(np.isin(digests, wanted)), counts.cumsum()
            if not len(places) or 2 * int(ends[-1]) * prod(self.row) != size - index:
                return {}
            rows = self._rows(path, int(ends[-1]))
        except (OSError, RuntimeError):
            return {}
        with suppress(OSError):
            os.utime(path)
        return {int(digests[i]): rows[ends[i] - counts[i] : ends[i]] for i in places}

    def _rows(self, path: Path, count: int) -> Tensor:
        """Unlike numpy's, this mapping keeps no file open, and a long text has hundreds."""
        flat = torch.from_file(str(path), False, count * prod(self.row), dtype=torch.float16)
        return flat.view(count, *self.row)


def _digest(passage: Passage) -> int:
    digest = hashlib.blake2b(json.dumps(passage).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
