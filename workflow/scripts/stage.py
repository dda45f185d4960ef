"""Run one stage of a study: ``stage.py PARAMETERS STAGE``. Both runners call this."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    # `.venv/bin/dvc repro` without activating the environment starts another Python.
    python = Path(os.environ.get("DVC_ROOT", "."), ".venv/bin/python3").absolute()
    if find_spec("unrolled") is None and python.exists() and Path(sys.executable) != python:
        os.execv(python, [str(python), *sys.argv])
    # `dvc exp run --temp` works in a copy, whose code must win over the installed package.
    sys.path.insert(0, "src")

    from unrolled.pipeline.stage_command import main

    main()
