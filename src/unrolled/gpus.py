"""The machine's NVIDIA GPUs, without importing torch into this process."""

import os
import re
import shutil
import subprocess
import sys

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
