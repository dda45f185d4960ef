"""Where a job runs, and in what precision."""

import ctypes
import itertools
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import torch
from filelock import FileLock, Timeout

from unrolled.errors import UserError
from unrolled.processes import listed_gpus
from unrolled.settings.training import Compute

_ADVICE = "Install a build of torch that suits it, or hide it with CUDA_VISIBLE_DEVICES=-1."


@contextmanager
def claim_device(compute: Compute, seed: int) -> Iterator[torch.device]:
    """Also seeds torch and fixes its threads, so that every runner gets the same bytes."""
    torch.set_num_threads(compute.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    _reuse_freed_memory()
    if count := usable_gpus(compute):
        with _free_gpu(count) as index, torch.cuda.device(index), without_tf32():
            if not (fault := _fault_of(torch.device("cuda", index))):
                yield torch.device("cuda", index)
                return
        _do_without_gpu(compute, fault)
    yield torch.device("cpu")


def usable_gpus(compute: Compute) -> int:
    if compute.device == "cpu":
        return 0
    if torch.cuda.is_available():
        return torch.cuda.device_count()
    if listed_gpus():
        _do_without_gpu(compute, "it is built for CPUs, or for another driver")
    elif compute.device == "cuda":
        raise UserError("compute.device is `cuda`, but torch finds no GPU. Use `auto` or `cpu`.")
    return 0


def named_device(name: str) -> torch.device:
    """One that a program asks for by torch's name, if models can run on it."""
    if str(name).startswith("mps"):
        raise UserError(f"device='{name}' is not supported: Apple's GPUs lack float64. Use 'cpu'.")
    if fault := _fault_of(name):
        raise UserError(f"device='{name}' cannot be used here ({fault}). Use 'cpu'.")
    return torch.device(name)


@contextmanager
def without_tf32() -> Iterator[None]:
    """By default cuDNN rounds float32 to ten bits, in recurrent layers and in convolutions."""
    cudnn = torch.backends.cudnn
    # Reading `allow_tf32` can raise.
    before = cudnn.rnn.fp32_precision == "tf32"  # type: ignore[attr-defined]
    try:
        cudnn.allow_tf32 = False
        yield
    finally:
        cudnn.allow_tf32 = before


def _fault_of(device: str | torch.device) -> str:
    """torch counts a GPU as available even if it has no kernels for it. Only running one tells."""
    try:
        torch.ones(1, device=device).add(1).cpu()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return ""


def _do_without_gpu(compute: Compute, fault: str) -> None:
    problem = f"torch {torch.__version__} cannot run on this machine's GPU ({fault})."
    if compute.device == "cuda":
        raise UserError(f"{problem} Install a build of torch that suits it, or set `device: cpu`.")
    print(f"warning: {problem} Using the CPU. {_ADVICE}", file=sys.stderr)


def mixed_precision(compute: Compute, device: torch.device) -> torch.autocast:
    wanted = compute.precision
    enabled = has_bfloat16(device) if wanted == "auto" else wanted == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def _reuse_freed_memory() -> None:
    """glibc returns large blocks to the system, and faulting them in again slows every step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def keep_few_kernels() -> None:
    """oneDNN keeps one for each shape that it has met, and they break up the heap as they gather.

    It reads these at its first call. They leave room for one batch's shapes, which layers share.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _free_gpu(count: int) -> Iterator[int]:
    """One that the fewest of this user's jobs hold, and no other process of this job.

    Slurm numbers the GPUs of each allocation from 0, so each has locks of its own.
    """
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (visible.split(",") if visible else list(map(str, range(count))))[:count]
    scope = f"unrolled-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'gpu')}"
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if ranks > count:
        raise UserError(
            f"There are only {count} GPUs for {ranks} processes. Lower `training.processes`."
        )
    launcher = [f"of-{os.getppid()}"] if ranks > 1 else []  # a job's processes have one parent
    for sharers in itertools.count():
        for index, name in enumerate(names):
            with ExitStack() as held:
                try:
                    for mark in (*launcher, sharers):
                        path = Path(tempfile.gettempdir(), f"{scope}-{quote(name, '')}-{mark}.lock")
                        held.enter_context(FileLock(path, blocking=False))
                except Timeout:
                    continue
                yield index
                return
