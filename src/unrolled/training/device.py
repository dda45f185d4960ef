"""Where a job runs, and in what precision."""

import ctypes
import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from unrolled.errors import UserError
from unrolled.settings.training import Compute


@contextmanager
def claim_device(compute: Compute, seed: int) -> Iterator[torch.device]:
    """Also seeds torch and fixes its threads, so that every runner gets the same bytes."""
    torch.set_num_threads(compute.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    _reuse_freed_memory()
    if compute.device != "cpu" and torch.cuda.is_available():
        with _free_gpu(torch.cuda.device_count()) as index, torch.cuda.device(index):
            yield torch.device("cuda", index)
    elif compute.device == "cuda":
        raise UserError("compute.device is `cuda`, but torch finds no GPU. Use `auto` or `cpu`.")
    else:
        yield torch.device("cpu")


def mixed_precision(compute: Compute, device: torch.device) -> torch.autocast:
    enabled = compute.precision == "bfloat16" or (
        compute.precision == "auto" and has_bfloat16(device)
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def _reuse_freed_memory() -> None:
    """glibc returns large blocks to the system, and faulting them in again slows every step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _free_gpu(count: int) -> Iterator[int]:
    """The first GPU that no other job of this user holds. If all are held, share the first."""
    if "SLURM_JOB_ID" in os.environ:  # the scheduler has chosen, and numbers each job's from 0
        yield int(os.environ.get("LOCAL_RANK", 0))
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(index) for index in range(count)]
    for index, name in enumerate(names[:count]):
        lock = FileLock(Path(tempfile.gettempdir(), f"unrolled-{os.getuid()}-gpu-{name}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield index
        return
    yield 0
