"""One runner at a time for a study. The system frees these locks when a run is killed."""

import fcntl
from pathlib import Path
from typing import IO

from unrolled.errors import UserError


def lock_study(name: str, shared: bool = False) -> IO[str]:
    """Held until the file is closed. Snakemake needs it alone; DVC's stages can share it."""
    path = Path(".snakemake", f"{name}.lock")
    path.parent.mkdir(exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise UserError(f"{name} is already running here. Wait for it, or stop it.") from None
    return file
