"""A real teacher labels some raw text, and ten times as much. Then its jobs are killed.

Each stage is a whole process. The kills are of labelling and of teaching on the smaller text, each
at 70% of the processor time that it took undisturbed. It downloads MiniLM, which is 90 MB.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from made_up_study import STAGE, measured

from unrolled.pipeline.graph import Graph
from unrolled.project.scaffold import write_workflow
from unrolled.storage import digest

PARAMETERS = """
name: labelling
compute: {device: cpu, tracking: afterwards, checkpoint_seconds: 2}
datasets: [sotu, sotu_ner]
transformers: {minilm: {model: sentence-transformers/all-MiniLM-L6-v2}}
tasks: {ner: {kind: tagging, data: {source: sotu_ner}, model: {hidden: 32}, training: {epochs: 1}}}
unlabelled:
  small: {task: ner, text: sotu, words: 30000}
  large: {task: ner, text: sotu, words: 300000}
variants: {teacher: {task: ner, embedding: minilm}}
students:
  small:
    {task: ner, embedding: random, teachers: [teacher], text: small,
     change: {training: {epochs: 4}}}
  large: {task: ner, embedding: random, teachers: [teacher], text: large}
grid: {tasks: [], embeddings: [], seeds: [1]}
"""


def same_after_kill(graph: Graph, name: str, seconds: float) -> bool:
    stage = graph.stages[name]
    before = digest(stage.output, stage.kind.unversioned)
    for folder in (stage.output, graph.workplace(stage), graph.cache):
        shutil.rmtree(folder)
    process = subprocess.Popen([*STAGE, name], stderr=subprocess.DEVNULL)
    time.sleep(seconds)
    process.kill()
    if process.wait() == os.EX_OK:
        raise SystemExit(f"{name} finished before it was killed.")
    measured(*STAGE, name)
    return digest(stage.output, stage.kind.unversioned) == before


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_workflow(Path())
        Path("params.yaml").write_text(PARAMETERS)
        graph = Graph(Path("params.yaml"))
        names = [name for name in graph.stages if name not in ("teach@large", "register", "report")]
        costs = {name: measured(*STAGE, name) for name in names}
        small, large = (costs[f"label_text@{size}"][1] for size in ("small", "large"))
        print(f"peak memory: {small:.0f} to {large:.0f} MB ({large / small:.2f} times)")
        for name in ("label_text@small", "teach@small"):
            same = same_after_kill(graph, name, 0.7 * costs[name][0])
            print(f"{name}, killed and resumed: {'the same bytes' if same else 'OTHER BYTES'}")


if __name__ == "__main__":
    main()
