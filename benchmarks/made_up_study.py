"""A study of made-up text in the working directory, and its stages as measured processes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
STAGE = [sys.executable, str(ROOT / "workflow/scripts/stage.py"), "params.yaml"]
WORDS, SENTENCE = 5000, 12
PARAMETERS = """
name: made-up
compute: {device: cpu}
datasets: []
files: {text: text.txt}
corpora: {text: {text: {source: text, format: lines}}}
word2vec: {word2vec: {corpus: text, size: 16, epochs: 1}}
bilm:
  bilm:
    corpus: text
    model:
      {hidden: 16, layers: 1, vocabulary: 1000, samples: 32,
       characters: {size: 4, filters: {3: 8}, highways: 0, max_bytes: 6}}
    training: {batch_tokens: 2048, evaluations_per_epoch: 1}
language_models:
  lstm:
    kind: recurrent
    corpus: text
    vocabulary: 1000
    model: {hidden: 16, dropout: 0, samples: 32}
    training: {epochs: 1, batch_tokens: 2048}
grid: {tasks: [], embeddings: [], seeds: [1]}
"""


def write_study(words: int) -> None:
    """The words follow Zipf's law."""
    Path("params.yaml").write_text(PARAMETERS)
    random, weights = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)
    spellings = np.array(["".join(chr(97 + int(d)) for d in f"{n}0") for n in range(WORDS)])
    with Path("text.txt").open("w") as file:
        for _ in range(words // (100 * SENTENCE)):
            lines = random.choice(spellings, (100, SENTENCE - 1), p=weights / weights.sum())
            file.writelines(" ".join(line) + ".\n" for line in lines.tolist())


def measured(*command: str) -> tuple[float, float]:
    """A process's processor seconds, and its peak resident megabytes with mapped files counted."""
    settings = {"UNROLLED_FORCE": "all", "OMP_NUM_THREADS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"} | settings
    with Path("messages.log").open("w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, process.returncode, used = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(Path("messages.log").read_text())
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return used.ru_utime + used.ru_stime, used.ru_maxrss / per_megabyte
