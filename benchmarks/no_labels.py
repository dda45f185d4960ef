"""`init --teacher auto` with no edits: from class names, from silver labels, and out of scope.

    python benchmarks/no_labels.py FOLDER [PROJECT...] [--spacy PYTHON] [--dev]

A project is a row of one of the three tables and a draw, as in `banking-1-2` or `ncbi-both-3`.
`snakemake model` is run on it, and its export is scored on the published test set. Figures are kept
in FOLDER. With no PROJECT it runs what is missing, and prints the tables.
Settings were chosen on draw 0, with `--dev`, which scores dev sets in place of test.

CoNLL's silver labels are from spaCy's `en_core_web_sm`, which learned from OntoNotes and needs an
environment of its own. NCBI's are from the rule below. Both are given as quoted strings.
"""

import argparse
import csv
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from small_projects import ROOT, Row, timed, write_files
from timing import seconds

import unrolled
from unrolled.data.examples import Classified
from unrolled.data.groups import independent
from unrolled.data.readers.class_list import spelt_out
from unrolled.data.readers.quotes import located
from unrolled.data.tokenizer import words
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.runtime.decoders import softmax
from unrolled.runtime.exported import load_export
from unrolled.scoring.bootstrap import SystemRuns, paired_gain
from unrolled.storage import read_json, read_jsonl, write_json, write_jsonl
from unrolled.tasks.kind import metric_of
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.scope import unit_length

DRAWS = (1, 2, 3)
NAMES = ("banking-0", "banking-1", "banking-3", "clinc-0")  # with the labels that a class has
SILVER = list(map("-".join, product(("conll", "ncbi"), ("silver", "checked", "both"))))
SCOPE, CHECKED, SILVER_WORDS = "scope-10", 100, 50_000
TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
TYPES |= dict.fromkeys(("NORP", "EVENT", "LANGUAGE"), "MISC")
SPACY = """
import json, sys, spacy
docs = spacy.load("en_core_web_sm").pipe(json.load(sys.stdin))
print(json.dumps([[[one.text, one.label_] for one in doc.ents] for doc in docs]))
"""
_NOUN = r"diseases?|syndromes?|disorders?|cancers?|tumou?rs?|deficiency|dystrophy|retardation"
_SUFFIX = r"\w{3,}(?:omas?|itis|osis|a?emia|uria|plasia|pathy|trophy|axia)"
_BEFORE = r"(?!(?i:the|this|these|and|with|for|that|from|other)\b)[A-Za-z][a-z]{2,}"
DISEASE = re.compile(rf"\b((?:{_BEFORE} )?(?:{_NOUN}|{_SUFFIX}))\b(?: \( ([A-Z][A-Z\d]+) \))?")


def model_of(folder: Path, task: str, *given: str) -> Path:
    """Projects of one data set share their teacher's layers."""
    shutil.rmtree(root := folder / "new", ignore_errors=True)
    common = ["--task", task, "--text", "text.txt", "--teacher", "auto"]
    timed(ROOT, folder, "unrolled", "init", "new", *common, *given)
    (root / "results").mkdir(exist_ok=True)
    (cache := folder.parent / "cache" / folder.name.partition("-")[0]).mkdir(
        parents=True, exist_ok=True
    )
    (root / "results/.cache").symlink_to(cache)
    timed(ROOT, root, "snakemake", "--cores", "1", "model")
    return root


def intents(data: Path, name: str, dev: bool) -> tuple[list[Row], list[Row]]:
    if name == "clinc":
        splits = read_json_file(data / "data_full.json")
        parts = (splits["train"], splits["val" if dev else "test"])
    else:
        tables = (csv.DictReader((data / f"{part}.csv").open()) for part in ("train", "test"))
        parts = [[(" ".join(r["text"].split()), r["category"]) for r in rows] for rows in tables]
        if dev:  # it has none
            random.Random(0).shuffle(parts[0])
            parts = [parts[0][1500:], parts[0][:1500]]
    train, test = ([{"text": text, "label": label} for text, label in part] for part in parts)
    return train, test


def read_json_file(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def from_names(folder: Path, name: str, each: int, draw: int, dev: bool) -> Row:
    """The raw text is the training set without its labels. Only with no label is there a list."""
    write_files(folder.parent, folder, f"{name}-600", 1000, draw, dev)  # which fetches the data
    train, test = intents(folder.parent / "data" / name, name, dev)
    random.Random(draw).shuffle(train)
    seen, labels, rest = Counter[str](), [], []
    for row in train:
        seen[row["label"]] += 1
        (labels if seen[row["label"]] <= each else rest).append(row)
    (folder / "text.txt").write_text("".join(f"{row['text']}\n" for row in rest), "utf-8")
    (folder / "classes.txt").write_text("".join(f"{label}\n" for label in sorted(seen)))
    write_jsonl(folder / "labels.jsonl", labels)
    write_jsonl(folder / "published.jsonl", test)
    given = ("--train", "labels.jsonl") if each else ("--classes", "classes.txt")
    root = model_of(folder, "classification", *given)
    scores = unrolled.load(root / "exports/new/classification").evaluate(folder / "published.jsonl")
    found = {"student": scores["accuracy"]}
    return found if each else found | {"direct": nearest_name(root, sorted(seen), test)}


def nearest_name(root: Path, classes: list[str], test: list[Row]) -> float:
    """The teacher's encoder used directly: a text gets the class whose name has the best cosine."""
    encoder = load_embedding(root / "results/new/embeddings/encoder").eval()
    encoder.read_whole_texts()
    texts = [words(text) for text in (*map(spelt_out, classes), *(row["text"] for row in test))]
    encoder.precompute(texts, LayerCache(root / "results/.cache"))
    rows = [encoder.layers(Words([text], encoder.mean.device))[0, 0, 0].numpy() for text in texts]
    names, vectors = np.split(unit_length(np.array(rows)), [len(classes)])
    nearest = (vectors @ names.T).argmax(1)
    return 100 * fmean(classes[at] == row["label"] for at, row in zip(nearest, test, strict=True))


def weak_labels(name: str, texts: list[str], spacy: str) -> list[list[list[str]]]:
    if name == "ncbi":
        found = (DISEASE.findall(text) for text in texts)
        return [[[one, "Disease"] for pair in own for one in pair if one] for own in found]
    printed = subprocess.check_output([spacy, "-c", SPACY], input=json.dumps(texts), text=True)
    return [
        [
            [re.sub(r"^[Tt]he | 's$", "", text), TYPES[label]]
            for text, label in own
            if label in TYPES
        ]
        for own in json.loads(printed)
    ]


def from_silver(folder: Path, name: str, has: str, draw: int, dev: bool, spacy: str) -> Row:
    """The silver labels are for every sentence of the raw text."""
    write_files(folder.parent, folder, f"{name}-{CHECKED}", SILVER_WORDS, draw, dev)
    given = ["--train", "labels.jsonl"] if has != "silver" else []
    if has != "checked":
        texts = list(filter(None, (folder / "text.txt").read_text("utf-8").splitlines()))
        pairs = zip(texts, weak_labels(name, texts, spacy), strict=True)
        write_jsonl(folder / "silver.jsonl", ({"text": t, "entities": e} for t, e in pairs))
        given += ["--silver", "silver.jsonl"]
    root, (published,) = model_of(folder, "ner", *given), folder.glob("published.*")
    predictor = load_export(root / "exports/new/ner")
    options = {"tokenizing": list(predictor.tokenizer.habits)}
    test = LooseFiles.at([published], "tagging", options).examples()
    metric, predicted = metric_of("tagging", test, "f1"), predictor.predict(test)
    counts = np.array(metric.counts(predicted))
    tallies = [counts[group].sum(0).tolist() for group in independent(test)]
    found = {"student": metric.score(predicted), "tallies": tallies}
    return found | {"source": source_score(name, test, spacy)} if has == "silver" else found


def source_score(name: str, test: list[Any], spacy: str) -> float:
    predicted = []
    for one, quotes in zip(test, weak_labels(name, [s.text for s in test], spacy), strict=True):
        marks = located(one.text, [(text, label) for text, label in quotes], Counter())
        before = [
            (one.text.count(" ", 0, m.start), one.text.count(" ", 0, m.end), m) for m in marks
        ]
        predicted.append([(first, last + 1, mark.label) for first, last, mark in before])
    return metric_of("tagging", test, "f1").score(predicted)


def scope(folder: Path, draw: int, dev: bool) -> Row:
    """No text that is out of scope is given to the project."""
    write_files(folder.parent, folder, "clinc-600", 125_000, draw, dev)
    root = model_of(folder, "classification", "--train", "labels.jsonl")
    splits = read_json_file(folder.parent / "data/clinc/data_full.json")
    inside = [row["text"] for row in read_jsonl(folder / "published.jsonl")]
    outside = [
        text for text, _ in (splits["oos_val"] + splits["oos_train"] if dev else splits["oos_test"])
    ]
    export = root / "exports/new/classification"
    kept, passed = (
        100 * fmean(one.in_scope for one in unrolled.load(export).classify(texts))
        for texts in (inside, outside)
    )
    found = {"kept": kept, "rejected": 100 - passed}
    scorer = load_export(export).scorer
    both = [
        scorer.scores_and_likeness([Classified(words(t)) for t in own]) for own in (inside, outside)
    ]
    measures = {
        "likeness": [x for _, x in both],
        "confidence": [softmax(s).max(1) for s, _ in both],
    }
    found |= {k: 100 * np.mean(b < np.quantile(a, 0.05)) for k, (a, b) in measures.items()}
    shutil.copytree(root / "best/new/classification", bare := folder / "bare")
    write_json(bare / "model.json", read_json(bare / "model.json") | {"least_likeness": None})
    export_model(bare, folder / "without", Export(int8=True), [])
    texts = inside + outside
    passes = [
        [seconds(unrolled.load(m).predict, texts) for m in (export, folder / "without")]
        for _ in range(30)
    ]
    return found | {"time": float(np.median([own / other for own, other in passes]))}


def tables(work: Path) -> str:
    def rows(project: str) -> list[Row]:
        return [read_json_file(work / f"{project}-{draw}/figures.json") for draw in DRAWS]

    def cell(project: str, key: str, digits: int = 1) -> str:
        each = [row[key] for row in rows(project) if key in row]
        listed = ", ".join(f"{value:.{digits}f}" for value in each)
        return f"{fmean(each):.{digits}f} ({listed})" if each else ""

    lines = ["Accuracy, as the mean and in each draw:", ""]
    lines += ["| data | labels a class | student | the encoder directly |", "|---" * 4 + "|"]
    for project in NAMES:
        cells = [
            *project.split("-"),
            cell(project, "student"),
            cell(project, "direct").partition(" ")[0],
        ]
        lines.append(f"| {' | '.join(cells)} |")
    header = ["data", "the silver source", "silver alone", f"{CHECKED} checked alone", "both"]
    lines += [
        "",
        "F1:",
        "",
        f"| {' | '.join(header)} | both over checked, 95% interval |",
        "|---" * 6 + "|",
    ]
    for name in ("conll", "ncbi"):
        cells = [name, cell(f"{name}-silver", "source").partition(" ")[0]]
        cells += [cell(f"{name}-{has}", "student") for has in ("silver", "checked", "both")]
        sides = (
            [np.array(r["tallies"]) for r in rows(f"{name}-{has}")] for has in ("both", "checked")
        )
        gain = paired_gain("f1", *(SystemRuns({None: runs}, True) for runs in sides), 1)
        lines.append(
            f"| {' | '.join(cells)} | {gain.value:+.1f} [{gain.low:+.1f}, {gain.high:+.1f}] |"
        )
    said = {
        "kept": "Of the queries in scope, the export keeps",
        "rejected": "Of those out of scope, it rejects",
        "likeness": "With a threshold that keeps exactly 95% of test, it would reject",
        "confidence": "By its confidence, such a threshold would reject",
    }
    lines += ["", "CLINC, 60 classes of 10, in percent:", ""]
    lines += [f"{sentence}: {cell(SCOPE, key)}" for key, sentence in said.items()]
    lines.append(f"Its time, over that of an export without scope: {cell(SCOPE, 'time', 3)}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("projects", nargs="*")
    parser.add_argument("--spacy", default="../spacy/bin/python")
    parser.add_argument("--dev", action="store_true")
    given = parser.parse_args()
    every = [f"{row}-{draw}" for row in (*NAMES, *SILVER, SCOPE) for draw in DRAWS]
    for project in given.projects or every:
        folder, (name, has, draw) = given.folder / project, project.split("-")
        if (path := folder / "figures.json").exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if name == "scope":
            found = scope(folder, int(draw), given.dev)
        elif has.isdecimal():
            found = from_names(folder, name, int(has), int(draw), given.dev)
        else:
            found = from_silver(folder, name, has, int(draw), given.dev, given.spacy)
        path.write_text(json.dumps(found))
    if not given.projects:
        print(tables(given.folder))


if __name__ == "__main__":
    main()
