"""Japanese and Korean entities from `init --teacher auto`, beside an earlier checkout.

    python benchmarks/other_scripts.py FOLDER CHECKOUT [RUN...]

A project has 1,000 texts with spans at character offsets, and no other raw text. Its teacher and
its export tag the set's other texts, raw, and a span counts only at its original offsets.
`pieces` is the same head as today's teacher's, on the transformer's own pieces in place of words.
A RUN is as in `ja-before`. Figures are kept in FOLDER. With no RUN it runs what is missing.
"""

import json
import random
import re
import shutil
import sys
from contextlib import chdir
from itertools import product
from pathlib import Path

from small_projects import ROOT, Row, timed

import unrolled

SETS, VERSIONS, LABELLED = (
    {"ja": "wikipedia_ner_ja", "ko": "klue_ner"},
    ("before", "now", "pieces"),
    1000,
)
Spans = list[set[tuple[int, int, str]]]  # for each text


def rows_of(language: str, folder: Path) -> list[Row]:
    """Read here, so that the right answers owe nothing to the readers."""
    if language == "ja":
        records = json.loads((folder / "ner.json").read_text("utf-8"))
        return [
            {"text": r["text"], "label": [[*e["span"], e["type"]] for e in r["entities"]]}
            for r in records
        ]
    rows = []
    for block in (folder / "klue-ner-v1.1_dev.tsv").read_text("utf-8").split("\n\n"):
        cells = [line.split("\t") for line in block.split("\n") if line and line[:2] != "##"]
        tags = "".join(tag[0] for _, tag in cells)
        spans = [[*found.span(), cells[found.start()][1][2:]] for found in re.finditer("BI*", tags)]
        rows += (
            [{"text": "".join(character for character, _ in cells), "label": spans}]
            if cells
            else []
        )
    return rows


def write_files(language: str, folder: Path) -> None:
    from unrolled.data.fetch import fetch_dataset
    from unrolled.declaration import Job

    (download := folder / "download").mkdir(parents=True, exist_ok=True)
    fetch_dataset(Job(download, download), ROOT / "data/catalog" / SETS[language])
    random.Random(1).shuffle(rows := rows_of(language, download))
    (folder / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[:LABELLED]))
    (folder / "rest.json").write_text(json.dumps(rows[LABELLED:]))


def f1(rest: list[Row], found: Spans) -> float:
    gold = [set(map(tuple, row["label"])) for row in rest]
    right = sum(len(a & b) for a, b in zip(gold, found, strict=True))
    return 200 * right / (sum(map(len, gold)) + sum(map(len, found)))


def returnable(rest: list[Row], edges: list[list[tuple[list[int], list[int]]]]) -> float:
    """From the starts and the ends of the words of each text's sentences."""
    each = zip(rest, edges, strict=True)
    fits = [any(a in s and b in e for s, e in own) for row, own in each for a, b, _ in row["label"]]
    return 100 * sum(fits) / len(fits)


def score_project() -> None:
    """In a project's folder, under the checkout that trained it."""
    rest, name, found = json.loads(Path("../rest.json").read_text()), Path.cwd().name, {}
    for system, path in {
        "teacher": f"results/{name}/models/ner/teacher",
        "student": f"exports/{name}/ner",
    }.items():
        model = unrolled.Tagger(path)
        tagged = model.tag([row["text"] for row in rest])
        found[system] = f1(rest, [{(s.start, s.end, s.label) for s in own} for own in tagged])
    split = [model._predictor.tokenizer.sentences(row["text"]) for row in rest]
    found["returnable"] = returnable(rest, [[one[1:] for one in own] for own in split])
    Path(f"../{name}.json").write_text(json.dumps(found))


def on_pieces(folder: Path) -> Row:
    from unrolled.data.examples import Sentence, row_of
    from unrolled.data.tags import flattened, in_order, touched
    from unrolled.data.tokenizer import Quoted, normalize
    from unrolled.declaration import Job
    from unrolled.pipeline.graph import CACHE, Graph
    from unrolled.storage import write_jsonl
    from unrolled.tasks.finetune import finetune
    from unrolled.tasks.loading import load_scorer

    def sentence(row: Row) -> Sentence:
        text, offsets = row["text"], [(0, 0)]
        for start, end in pieces.encoded(text).offsets:
            start = max(end - len(text[start:end].lstrip()), offsets[-1][1])
            offsets += [(start, end)] if start < end else []
        words = Quoted((normalize(text[a:b]) for a, b in offsets[1:]), text)
        spans = in_order(touched(mark, offsets[1:]) for mark in row["label"])
        return Sentence(words, flattened([s for s in spans if s.start < s.end]), text, offsets[1:])

    with chdir(folder / "now"):
        pieces = load_scorer(Path("results/now/models/ner/teacher")).embedding.windows.pieces
        given = Graph(Path("params.yaml")).stages["train_final@ner"].arguments
        shutil.rmtree(work := folder / "pieces", ignore_errors=True)
        shutil.copytree(given["data_folder"], data := work / "data")
        labels = map(json.loads, (folder / "labels.jsonl").read_text().splitlines())
        write_jsonl(data / "train.jsonl", (row_of(sentence(row)) for row in labels))
        (output := work / "model").mkdir()
        encoder, head = given["embedding_folders"]["encoder"], given["teachers"][0]["settings"]
        job = Job(output, work, cache=CACHE)
        finetune(job, "ner", "pieces", 1, data, encoder, head, given["compute"], parts="final")
        examples = list(map(sentence, rest := json.loads((folder / "rest.json").read_text())))
        each = zip(examples, load_scorer(output).predict(examples), strict=True)
    found = [{(e.offsets[a][0], e.offsets[b - 1][1], x) for a, b, x in spans} for e, spans in each]
    edges = [[tuple(zip(*one.offsets, strict=True))] for one in examples]
    return {"teacher": f1(rest, found), "returnable": returnable(rest, edges)}


def measure(folder: Path, version: str, checkout: Path) -> None:
    if version == "pieces":
        (folder / "pieces.json").write_text(json.dumps(on_pieces(folder)))
        return
    shutil.rmtree(root := folder / version, ignore_errors=True)
    options = ["--task", "ner", "--train", "labels.jsonl", "--language", folder.name]
    timed(checkout, folder, "unrolled", "init", version, *options, "--teacher", "auto")
    timed(checkout, root, "snakemake", "--cores", "1", "model")
    timed(checkout, root, sys.executable, str(Path(__file__).resolve()))


def main(work: Path, earlier: Path, *runs: str) -> None:
    for language, version in [run.split("-") for run in runs] or product(SETS, VERSIONS):
        if not (work / language / "rest.json").exists():
            write_files(language, work / language)
        if not (path := work / language / f"{version}.json").exists():
            measure(work / language, version, earlier if version == "before" else ROOT)
        found = json.loads(path.read_text())
        scores = ", ".join(
            f"{key} {found[key]:.1f}" for key in ("teacher", "student") if key in found
        )
        print(f"{SETS[language]}, {version}: {scores}; {found['returnable']:.2f}% can be returned")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *sys.argv[3:])
    else:
        score_project()
