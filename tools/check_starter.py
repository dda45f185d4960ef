"""After ``make``: fail unless the starter's models really learned and nothing is left to run."""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger

SYSTEMS = ("random", "word2vec", "bilm")
CLAIMS = [  # task, metric, winner, loser
    ("ner", "f1", "bilm", "random"),
    *(("ner", "f1", system, "memorise") for system in SYSTEMS),
    *(("opinion", "proportional_f1", system, "memorise") for system in SYSTEMS),
    *(("translation", "bleu", system, "copy") for system in SYSTEMS),
    *(("language_model", "perplexity", "lstm+kn5", system) for system in ("lstm", "kn5")),
]


def main() -> int:
    rows = csv.DictReader(Path("reports/starter/results.csv").read_text().splitlines())
    # Another processor rounds differently, which moves a score much as another seed does.
    # The mean of dev and test moves less than either.
    scores = defaultdict(list)
    for row in rows:
        scores[row["task"], row["metric"], row["system"]].append(float(row["value"]))
    failures = 0
    for task, metric, winner, loser in CLAIMS:
        first, second = (fmean(scores[task, metric, system]) for system in (winner, loser))
        wins = first < second if metric == "perplexity" else first > second
        failures += not wins
        verdict = "beats" if wins else "FAILS TO BEAT"
        print(f"{task} {metric}: {winner} ({first:.1f}) {verdict} {loser} ({second:.1f})")
    for stage in Ledger(Graph(Path("params.yaml"))).outdated():
        failures += 1
        print(f"{stage} IS NOT CURRENT")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
