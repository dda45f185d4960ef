"""How far behind its teacher is the student of `init --teacher auto`, with no edits?

    python benchmarks/student_gap.py FOLDER [PROJECT...] [--released CHECKOUT]

A project is a data set and a draw, as in `ncbi-2`. It has 400 labelled sentences, and the raw text
of their documents. `snakemake model` is run on it, and the export is scored on the published test
set: alone, and asking its teacher about a fifth of the words. No setting was chosen on these draws.
Figures are kept in FOLDER. With no PROJECT it runs what is missing, and prints the table.
`--released` times the whole study of an earlier release on the projects that are named.
"""

import argparse
import json
import shutil
from pathlib import Path
from statistics import fmean

from small_projects import ROOT, Row, score, started, timed, write_files

WORDS = {"ncbi": 125_000, "opener": 125_000, "conll": 100_000, "portuguese": 100_000}
DRAWS, RUN = (1, 2, 3), ("snakemake", "--cores", "1")
SCORES = ("teacher", "student", "asking")


def measure(folder: Path) -> Row:
    root, (published,) = started(ROOT, folder, "new"), folder.glob("published.*")
    found: Row = {"model": timed(ROOT, root, *RUN, "model")[0]}
    timed(ROOT, root, "unrolled", "export", "best/new/ner", "asking", "--int8", "--with-teacher")
    models = ("results/new/models/ner/teacher", "exports/new/ner", "asking")
    found |= {
        name: score(root / path, published) for name, path in zip(SCORES, models, strict=True)
    }
    for large in ("results/.cache", "asking"):
        shutil.rmtree(root / large)
    return found


def measure_released(folder: Path, source: Path) -> Row:
    root, (published,) = started(source, folder, "old"), folder.glob("published.*")
    found: Row = {"study": timed(source, root, *RUN)[0]}
    found["student"] = score(next(root.glob("results/old/students/*/")), published)
    shutil.rmtree(root / "results/.cache")
    return found


def table(work: Path) -> str:
    header = ["data", *SCORES, "gap", "gap in each draw", "model, core-seconds"]
    lines, means, earlier = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"], [], []
    for name in WORDS:
        rows = [json.loads((work / f"{name}-{draw}/figures.json").read_text()) for draw in DRAWS]
        gaps = [row["teacher"] - row["student"] for row in rows]
        means.append([*(fmean(row[key] for row in rows) for key in SCORES), fmean(gaps)])
        cells = [name, *(f"{mean:.1f}" for mean in means[-1]), ", ".join(f"{x:.1f}" for x in gaps)]
        lines.append(f"| {' | '.join(cells)} | {fmean(row['model'] for row in rows):.0f} |")
        for draw, row in zip(DRAWS, rows, strict=True):
            if (path := work / f"{name}-{draw}/released.json").exists():
                old = json.loads(path.read_text())
                earlier.append(
                    f"{name}-{draw}: the model takes {row['model']:.0f} s, which is "
                    f"{row['model'] / old['study']:.2f} of the earlier release's study "
                    f"({old['study']:.0f} s). Its student scores {row['student']:.1f}, "
                    f"and that release's {old['student']:.1f}."
                )
    overall = " | ".join(f"{fmean(column):.1f}" for column in zip(*means, strict=True))
    return "\n".join([*lines, f"| mean | {overall} | | |", "", *earlier])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("projects", nargs="*")
    parser.add_argument("--released", type=lambda name: Path(name).resolve())
    given = parser.parse_args()
    for project in given.projects or [f"{name}-{draw}" for name in WORDS for draw in DRAWS]:
        folder, (name, draw) = given.folder / project, project.split("-")
        if not (folder / "text.txt").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            write_files(given.folder, folder, f"{name}-400", WORDS[name], int(draw), False)
        path = folder / ("released.json" if given.released else "figures.json")
        if not path.exists():
            found = measure_released(folder, given.released) if given.released else measure(folder)
            path.write_text(json.dumps(found))
    if not given.projects:
        print(table(given.folder))


if __name__ == "__main__":
    main()
