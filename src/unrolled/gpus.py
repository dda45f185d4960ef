"""The machine's NVIDIA GPUs, as its driver lists them. This needs no torch."""

import os
import re
import shutil
import subprocess


def listed_gpus() -> int:
    """Those that this process may use."""
    if not shutil.which("nvidia-smi"):
        return 0
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return len([name for name in visible.split(",") if name not in ("", "-1")])
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return len(re.findall(r"^GPU \d", listing, re.MULTILINE))
