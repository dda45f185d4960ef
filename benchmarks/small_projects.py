"""`init --teacher auto` with no edits, on twelve small projects, scored on published test sets.

    python benchmarks/small_projects.py FOLDER [PROJECT...] [--draw N] [--released CHECKOUT]

Each project's figures are kept in FOLDER, so it goes on where it stopped, and two may run side by
side. With no PROJECT it runs what is missing, and prints the table. Times are in core-seconds.
`--released` also times a checkout of an earlier release on the projects that are named.
Settings were chosen on draw 0, with `--dev`, which scores the published dev sets in place of test.
"""

import argparse
import csv
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import accumulate, groupby
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import unrolled
from unrolled.data.fetch import fetch_dataset
from unrolled.declaration import Job
from unrolled.tasks.reading.loose_files import LooseFiles

ROOT = Path(__file__).resolve().parent.parent
PROJECTS = {  # named by their labels, each with its words of raw text at most
    "ncbi-150": 40_000,
    "ncbi-250": 40_000,
    "ncbi-400": 125_000,
    "conll-150": 40_000,
    "conll-250": 40_000,
    "conll-400": 40_000,
    "clinc-180": 20_000,
    "clinc-300": 20_000,
    "clinc-600": 125_000,
    "banking-154": 25_000,
    "banking-231": 25_000,
    "banking-385": 25_000,
}
CATALOG = {
    "ncbi": "ncbi_disease",
    "conll": "conll2003",
    "clinc": "clinc150",
    "banking": "banking77",
    "opener": "opener_en",
    "portuguese": "uner_portuguese",
}
ENTITIES = {  # the files of train, dev and test
    "conll": ("eng.train", "eng.testa", "eng.testb"),
    "ncbi": tuple(f"NCBI{part}set_corpus.txt" for part in ("train", "develop", "test")),
    "opener": ("train.json", "dev.json", "test.json"),
    "portuguese": tuple(f"pt_bosque-ud-{part}.iob2" for part in ("train", "dev", "test")),
}
ROUNDS = ("ncbi-400", "clinc-600")  # that get more labels, and can be timed under `--released`
ASIDE, MORE = 600, 50
Row = dict[str, Any]


class Files(NamedTuple):
    labels: list[Row]
    more: list[Row]  # a round of further labels, picked by chance
    aside: list[Row]  # from the same pool, and in none of the project's files
    published: list[Row]
    text: str


def joined(sentences: list[Any], merged: bool) -> Row:
    """As an annotation tool exports a text."""
    words, spans = [], []
    for sentence in sentences:
        spans += [(len(words) + a, len(words) + b, label) for a, b, label in sentence.spans]
        words += sentence.words
    starts = [0]
    for word in words:
        starts.append(starts[-1] + len(word) + 1)
    marks = [[starts[a], starts[b] - 1, "Disease" if merged else label] for a, b, label in spans]
    return {"text": " ".join(words), "label": marks}


def entities(
    name: str, folder: Path, size: int, words: int, draw: random.Random, dev: bool
) -> Files:
    files = [ENTITIES[name][0], ENTITIES[name][1 if dev else 2]]
    options = {"format": "opinions"} if name == "opener" else {}
    train, published = (LooseFiles.at([folder / f], "tagging", options).examples() for f in files)
    documents = [list(own) for _, own in groupby(train, lambda one: one.document)]
    if len(documents) == 1:  # its file marks none
        documents = [train[at : at + 10] for at in range(0, len(train), 10)]
    draw.shuffle(documents)
    while sum(len(one.words) for own in documents for one in own) > words:
        documents.pop()
    pool = [one for own in documents for one in own]
    picked = draw.sample(pool, size + MORE + ASIDE)
    rows, aside = [joined([one], name == "ncbi") for one in picked], set(map(id, picked[-ASIDE:]))
    text = "\n\n".join("\n".join(s.text for s in own if id(s) not in aside) for own in documents)
    if name in ("conll", "portuguese"):  # with its own sentences and documents
        test = [{"file": str(folder / files[1])}]
    elif name == "opener":
        test = [joined([one], False) for one in published]
    else:
        test = [joined(list(own), True) for _, own in groupby(published, lambda s: s.document)]
    return Files(rows[:size], rows[size:-ASIDE], rows[-ASIDE:], test, text)


def intents(
    name: str, folder: Path, size: int, words: int, draw: random.Random, dev: bool
) -> Files:
    if name == "clinc":
        splits = json.loads((folder / "data_full.json").read_text("utf-8"))
        classes = draw.sample(sorted({label for _, label in splits["train"]}), 60)
        train, test = (
            [{"text": text, "label": label} for text, label in splits[part] if label in classes]
            for part in ("train", "val" if dev else "test")
        )
    else:
        train, test = (
            [{"text": " ".join(r["text"].split()), "label": r["category"]} for r in rows]
            for rows in (csv.DictReader((folder / f"{f}.csv").open()) for f in ("train", "test"))
        )
    draw.shuffle(train)
    if dev and name == "banking":  # it has none
        train, test = train[1500:], train[:1500]
    by_class = defaultdict(list)
    for row in train:
        by_class[row["label"]].append(row)
    each, spare = size // len(by_class), ASIDE // len(by_class)
    labels = [row for own in by_class.values() for row in own[:each]]
    aside = [row for own in by_class.values() for row in own[each : each + spare]]
    rest = [row for own in by_class.values() for row in own[each + spare :]]
    draw.shuffle(rest)
    ends = accumulate(len(row["text"].split()) for row in rest)
    rest = [row for row, end in zip(rest, ends, strict=True) if end <= words]
    return Files(labels, rest[:MORE], aside, test, "\n".join(row["text"] for row in rest))


def write_files(work: Path, folder: Path, project: str, words: int, draw: int, dev: bool) -> None:
    name, size = project.split("-")
    if not (data := work / "data" / name).exists():
        (partial := folder / "download").mkdir()
        fetch_dataset(Job(partial, partial), ROOT / "data/catalog" / CATALOG[name])
        shutil.copytree(partial, data, dirs_exist_ok=True)
    read = entities if name in ENTITIES else intents
    files = read(name, data, int(size), words, random.Random(f"{project} {draw}"), dev)
    (folder / "text.txt").write_text(files.text + "\n", "utf-8")
    for part in ("labels", "more", "aside", "published"):
        rows = getattr(files, part)
        if "file" in rows[0]:
            shutil.copyfile(rows[0]["file"], folder / f"{part}.conll")
        else:
            (folder / f"{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def timed(source: Path, where: Path, *command: str) -> tuple[float, str]:
    """Core-seconds, and what it printed. ``source`` is the checkout whose code runs."""
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, cwd=where, env=environment, **options)
    if done.returncode:
        sys.exit(done.stdout[-5000:])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def started(source: Path, folder: Path, name: str) -> Path:
    shutil.rmtree(folder / name, ignore_errors=True)
    task = "ner" if folder.name.startswith(tuple(ENTITIES)) else "classification"
    files = ["--text", "text.txt", "--train", "labels.jsonl"]
    files += ["--language", "pt"] if folder.name.startswith("portuguese") else []
    timed(source, folder, "unrolled", "init", name, "--task", task, *files, "--teacher", "auto")
    return folder / name


def score(model: Path, file: Path) -> float:
    scores = unrolled.load(model).evaluate(file)
    return scores.get("f1", scores.get("accuracy"))


def measure(folder: Path) -> Row:
    root, run = started(ROOT, folder, "new"), ("snakemake", "--cores", "1")
    found: Row = {"model": timed(ROOT, root, *run, "model")[0]}
    seconds, printed = timed(ROOT, root, *run)
    found |= {"study": found["model"] + seconds, "lines": len(printed.splitlines())}
    ((task, kept),) = json.loads((root / "best/new/chosen.json").read_text())["tasks"].items()
    opening = (root / "reports/new/tables.md").read_text().partition("## Method")[0]
    (published,) = folder.glob("published.*")
    models = dict(re.findall(r"^\| (\w+) \|.*\| (results/\S+) \|$", opening, re.MULTILINE))
    models.pop("teacher")
    found["published"] = {name: score(root / path, published) for name, path in models.items()}
    found["best"] = score(root / "best/new" / task, published)
    found["aside"] = score(root / "best/new" / task, folder / "aside.jsonl")
    found["kept"], found["headline"] = kept["system"], re.findall(r"## (.*):", opening)[0]
    ends = re.findall(r"is ([\d.]+), with a 95% interval of ([\d.]+) to (\d+\.\d)", opening)[0]
    found["reported"] = list(map(float, ends))
    shutil.copyfile(root / "reports/new/report.html", folder / "report.html")
    if folder.name in ROUNDS:
        shutil.copy(folder / "more.jsonl", root / "inputs/labels/train")
        found["round"] = timed(ROOT, root, *run, "model")[0]
    shutil.rmtree(root / "results/.cache")
    return found


def measure_released(folder: Path, source: Path) -> Row:
    root, run = started(source, folder, "old"), ("snakemake", "--cores", "1")
    found: Row = {"study": timed(source, root, *run)[0]}
    (model,), (published,) = (root / "best/old").glob("*/"), folder.glob("published.*")
    found["best"] = score(model, published)
    shutil.copy(folder / "more.jsonl", root / "inputs/labels/train")
    found["round"] = timed(source, root, *run)[0]
    shutil.rmtree(root / "results/.cache")
    return found


def table(work: Path) -> str:
    header = ["project", "kept", "published", "best small system", "lead over its rival"]
    header += ["headline", "reported", "kept aside", "model", "study", "lines"]
    lines, gaps, times = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"], [], []
    for project in PROJECTS:
        row = json.loads((work / project / "figures.json").read_text())
        scores, (mean, low, high) = row["published"], row["reported"]
        rival = max((name for name in scores if name != "student"), key=scores.get)
        gaps.append(max(scores.values()) - row["best"])
        cells = [project, row["kept"], f"{row['best']:.1f}", f"{max(scores.values()):.1f}"]
        cells += [f"{scores['student'] - scores[rival]:+.1f} ({rival})", row["headline"]]
        cells += [f"{mean} [{low}, {high}]", f"{row['aside']:.1f}"]
        cells += [*(f"{row[part]:.0f}" for part in ("model", "study")), str(row["lines"])]
        lines.append(f"| {' | '.join(cells)} |")
        if (path := work / project / "released.json").exists():
            old = json.loads(path.read_text())
            ratios = (row["model"] / old["study"], row["study"] / old["study"])
            cells = [project, f"{old['best']:.1f}", f"{old['study']:.0f}", f"{old['round']:.0f}"]
            cells += [f"{ratio:.2f}" for ratio in (*ratios, row["round"] / old["round"])]
            times.append(f"| {' | '.join(cells)} |")
    lines += ["", f"`best/` is {fmean(gaps):.2f} below the best small system on average, and "]
    lines[-1] += f"{max(gaps):.2f} at most."
    header = ["project", "its published score", "its study", "its round"]
    header += ["model / its study", "study / its study", "round / its round"]
    earlier = ["", "Beside the earlier release:", "", f"| {' | '.join(header)} |", "|---" * 7 + "|"]
    return "\n".join([*lines, *earlier, *times] if times else lines)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("projects", nargs="*")
    parser.add_argument("--draw", type=int, default=1)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--released", type=lambda name: Path(name).resolve())
    given = parser.parse_args()
    for project in given.projects or PROJECTS:
        folder = given.folder / project
        if not (folder / "text.txt").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            write_files(given.folder, folder, project, PROJECTS[project], given.draw, given.dev)
        path = folder / ("released.json" if given.released else "figures.json")
        if not path.exists():
            found = measure_released(folder, given.released) if given.released else measure(folder)
            path.write_text(json.dumps(found))
            print(project, found, file=sys.stderr)
    if not given.projects:
        print(table(given.folder))


if __name__ == "__main__":
    main()
