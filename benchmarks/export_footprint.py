"""The asking study's CoNLL-2003 student as a wheel, in a fresh environment, against `unrolled tag`.

Size is of all that pip adds. Start is the median of five whole processes that tag one sentence.
Memory is the peak on one file of Reuters-21578, and on ten. Then the float32 export's spans are
set beside torch's: on the test set at three batch sizes, and on its words cut to other lengths.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import torch

from unrolled.data.readers.text import read_paragraphs
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.runtime.exported import load_export
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.task_data import TaskData

STUDENT = Path("results/asking/students/student")
# A child's peak would count this process's own memory, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


def measured(*command: str | Path) -> list[float]:
    """Processor seconds, and peak megabytes as Linux counts them."""
    return list(
        map(float, subprocess.check_output([sys.executable, "-Sc", MEASURE, *command]).split())
    )


def megabytes(folder: Path) -> float:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def footprint(scratch: Path) -> None:
    export_model(STUDENT, scratch / "int8", Export(int8=True, wheel="conll_ner"), [])
    (wheel,), python = (scratch / "int8").glob("*.whl"), scratch / "fresh/bin/python"
    subprocess.run([sys.executable, "-m", "venv", scratch / "fresh"], check=True)
    empty = megabytes(scratch / "fresh")
    subprocess.run([python, "-m", "pip", "install", "-q", wheel], check=True)
    size = megabytes(scratch / "fresh") - empty
    print(f"the wheel is {wheel.stat().st_size / 1e6:.0f} MB, and {size:.0f} MB with all it needs")

    (text := scratch / "text.txt").write_text("We met Ada in Oslo.\n")
    commands = (
        (python, "-m", "conll_ner"),
        (Path(sys.executable).parent / "unrolled", "tag", STUDENT),
    )
    ours, before = (median(measured(*own, text)[0] for _ in range(5)) for own in commands)
    print(f"start: {ours:.2f} s against {before:.2f} s ({ours / before:.2f})")
    files = sorted(Path("data/raw/asking/reuters21578").glob("*.sgm"))
    for count in (1, 10):
        paragraphs = (own for file in files[:count] for own in read_paragraphs(file, "latin-1"))
        text.write_text("".join(" ".join(own.split()) + "\n" for own in paragraphs))
        peak = measured(*commands[0], text)[1]
        print(f"peak on {len(text.read_text().split()):,} words: {peak:.0f} MB")


def agreement(scratch: Path) -> None:
    export_model(STUDENT, scratch / "float32", Export(), [])
    original, exported = TaggerNetwork.load(STUDENT), load_export(scratch / "float32")
    test = TaskData(Path("data/prepared/asking/tasks/ner")).examples("test")
    expected = original.predict(test)
    for exported.scorer.batch_tokens in (1, 1024, 16384):
        same = sum(a == b for a, b in zip(exported.predict(test), expected, strict=True))
        print(f"batches of {exported.scorer.batch_tokens} words: {same} of {len(test)} the same")
    words = [word for sentence in test for word in sentence.words]
    for length in (1, 2, 50, 500, 5000):
        starts = range(0, len(words) - length, length)
        cut = [replace(test[0], words=words[at : at + length], document="") for at in starts]
        same = sum(
            a == b for a, b in zip(exported.predict(cut), original.predict(cut), strict=True)
        )
        print(f"sentences of {length} words: {same} of {len(cut)} the same")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        footprint(Path(folder))
        agreement(Path(folder))
