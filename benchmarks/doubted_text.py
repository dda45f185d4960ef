"""With 2M words of raw text and time to label 80,000, which should the teacher label?

    python benchmarks/doubted_text.py FOLDER

The project is `init`'s, on 400 labelled sentences of CoNLL-2003. Its raw text is CoNLL-2003's
training text, and other news up to 2M words. With each of three seeds, the model is trained on
the text that a first student doubts, and on `picking: typical`, which with folds is text picked by
chance. Scores are on the published test set. Figures are kept in FOLDER.
"""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import fmean

from ruamel.yaml import YAML
from small_projects import ROOT, Row, score, started, write_files

from unrolled.data.fetch import fetch_dataset
from unrolled.declaration import Job
from unrolled.scoring.results import Results

POOL, LABELLED, SEEDS, PICKING = 2_000_000, 80_000, (1, 2, 3), ("typical", "doubted")


def write_project(work: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    write_files(work, folder, "conll-400", POOL, 1, False)
    (news := work / "news").mkdir(exist_ok=True)
    fetch_dataset(Job(news, news), ROOT / "data/catalog/lm1b_heldout")
    words = len((folder / "text.txt").read_text("utf-8").split())
    with (folder / "text.txt").open("a", encoding="utf-8") as file:
        for shard in sorted(news.rglob("*-of-00050"))[2:]:
            for line in shard.read_text("utf-8").split("\n"):
                if (words := words + len(line.split())) <= POOL:
                    file.write(f"\n{line}\n")
    started(ROOT, folder, "new")


def measure(root: Path, picking: str, seed: int) -> Row:
    yaml = YAML()
    study = yaml.load(root / "params.yaml")
    study["unlabelled"]["raw"].update(words=LABELLED, picking=picking)
    study["variants"]["teacher"]["seed"] = study["students"]["student"]["seed"] = seed
    yaml.dump(study, root / "params.yaml")
    command = ["snakemake", "--cores", "1", "model"]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=root, stdout=sys.stderr).pid, 0)
    if status:
        sys.exit("The model could not be trained.")
    model = root / "results/new/models/ner"
    taught = Results.load(model).details["final"]["taught"]
    found = {"f1": score(model, root.parent / "published.conll"), "mb": usage.ru_maxrss / 1024}
    return found | {"words": taught["words"] - taught["own"], "read": taught.get("pool", 0)}


def main(work: Path) -> None:
    if not (folder := work / "conll-400").exists():
        write_project(work, folder)
    for picking, seed in product(PICKING, SEEDS):
        if not (path := work / f"{picking}-{seed}.json").exists():
            path.write_text(json.dumps(measure(folder / "new", picking, seed)))
    for picking in PICKING:
        rows = [json.loads((work / f"{picking}-{seed}.json").read_text()) for seed in SEEDS]
        each = ", ".join(f"{row['f1']:.1f}" for row in rows)
        most = {key: max(row[key] for row in rows) for key in ("words", "read", "mb")}
        print(
            f"{picking}: F1 {fmean(row['f1'] for row in rows):.1f} ({each}). The teacher labelled "
            f"{most['words']:,} words, and a first student read {most['read']:,}. "
            f"Peak memory: {most['mb']:,.0f} MB."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
