"""KN5 on the Penn Treebank, and its ARPA file as the `kenlm` package scores the raw test file."""

import tempfile
import time
from pathlib import Path

import kenlm

from unrolled.declaration import Job
from unrolled.language.kneser_ney import KneserNey, write_arpa
from unrolled.language.train import train_language_model
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.run import run_stage
from unrolled.scoring.results import Results


def main() -> None:
    graph = Graph(Path("studies/ptb.yaml"))
    for name in ("fetch@ptb", "tokenize@ptb"):
        run_stage(graph, graph.stages[name])
    with tempfile.TemporaryDirectory() as scratch:
        folder, started = Path(scratch), time.process_time()
        arguments = graph.stages["train_language_model@kn5"].arguments
        train_language_model(Job(folder, folder), **arguments)
        ours = Results.load(folder).scores[1].value
        print(f"ours: {ours:.4f}, fitted and scored in {time.process_time() - started:.1f} s")
        write_arpa(KneserNey.load(folder), folder / "kn5.arpa")
        model = kenlm.Model(str(folder / "kn5.arpa"))
    lines = (graph.raw / "ptb/ptb.test.txt").read_text().splitlines()
    scores = [score for line in lines for score, _, _ in model.full_scores(line)]
    print(f"kenlm: {10 ** (-sum(scores) / len(scores)):.4f} over {len(scores):,} tokens")


if __name__ == "__main__":
    main()
