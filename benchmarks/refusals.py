"""Clock seconds and peak memory of whole commands on oversize input, and of 2,000 classes.

The models are the tests' samples, so this measures the refusal and not a network.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from made_up_study import ROOT, STAGE

MODELS, COMMAND = ROOT / "tests/format-1/models", Path(sys.executable).with_name("unrolled")
OVERSIZE = [  # the command, its model, and a piece of text with its repeats
    ("translate", "translator", "x", 100_000),
    ("translate", "translator", "A word. ", 130_000),
    ("embed", "bilm", "A word. ", 130_000),
    ("fill", "bilm", "a ___ ", 170_000),
    ("perplexity", "kn", "word ", 700_000),
    ("classify", "moods", "a ", 1_990_000),
    ("predict", "ner", "a ", 1_990_000),
    ("predict", "export", "a ", 200_000_000),
]
STUDY = """
name: many
compute: {device: cpu}
datasets: []
files: {labels: labels.csv}
tasks: {many: {kind: classification, data: {source: labels, stratify: true}, tfidf: true}}
grid: {tasks: [], embeddings: [], seeds: [1]}
"""


def measured(*command: str | Path) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    said = process.stderr.read().splitlines() if process.stderr else []
    used = os.wait4(process.pid, 0)[2]
    clock, last = time.perf_counter() - started, "".join(said[-1:])[:90]
    return f"{clock:.1f} s, {used.ru_maxrss / 1000:.0f} MB, {len(said)} messages: {last}"


def write_classes() -> None:
    """Five texts a class, each with three words of its class among twelve of any."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnop", k=draw.randint(3, 9))) for _ in range(20_000)]
    rows = (
        " ".join(draw.choices(words[5 * n : 5 * n + 5], k=3) + draw.choices(words, k=12))
        + f",c{n}\n"
        for n in [*range(2000)] * 5
    )
    Path("labels.csv").write_text("text,label\n" + "".join(rows))
    Path("params.yaml").write_text(STUDY)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, model, piece, repeats in OVERSIZE:
            with Path("text").open("w") as file:
                file.writelines(piece * 10_000 for _ in range(repeats // 10_000))
            given = ["--file", "text"] if name == "fill" else ["text"]
            print(
                name, f"{len(piece) * repeats:,}:", measured(COMMAND, name, MODELS / model, *given)
            )
        write_classes()
        for stage in ("copy@labels", "prepare@many", "score_baseline@many"):
            print(stage, measured(*STAGE, stage))
