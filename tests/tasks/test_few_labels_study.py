"""A classification study that TF-IDF wins, with another tool's predictions beside it."""

import csv
import json
import random
from contextlib import chdir

import numpy as np
import pytest
from fixtures.tiny_study import Project
from sklearn.calibration import calibration_curve
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.storage import read_jsonl
from unrolled.tasks.calibration import binned, calibration_error, fit_calibration

pytestmark = pytest.mark.xdist_group("few labels")
STEMS = {"pay": "=bills", "card": "cards", "loan": "<loans>"}


def rows(count):
    """Only a word's first letters give the class, and a tenth of the labels are wrong."""
    draw = random.Random(0)
    for number in range(count):
        stem = draw.choice(list(STEMS))
        label = STEMS[stem if draw.random() < 0.9 else draw.choice(list(STEMS))]
        ending = "".join("ghjkmqvwxz"[int(digit)] for digit in str(number))
        yield f"Ada asks about the {stem}{ending} today", label


def write_table(path, header, content):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *content])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("few") / "project")
    given = list(rows(400))
    write_table(project.root / "inputs/asks.csv", ["text", "label"], given)
    guesses = [(text.replace(" ", "  "), label, "cards") for text, label in reversed(given)]
    write_table(project.root / "inputs/llm.csv", ["text", "label", "guess"], guesses)
    with (project.root / "inputs/text.txt").open("a") as file:
        file.writelines(f"\n{text}." for text, _ in given)
    task = {"kind": "classification", "data": {"source": "asks", "stratify": True}}
    task |= {"model": {"hidden": 4, "word_size": 4, "characters": None}, "training": {"epochs": 1}}
    changes = {
        "files": {"text": "inputs/text.txt", "asks": "inputs/asks.csv", "llm": "inputs/llm.csv"},
        "tasks": {"asks": task | {"tfidf": True, "calibrate": True}},
        "predictions.other": {"task": "asks", "source": "llm", "data": {"label_column": "guess"}},
        "grid": {"tasks": ["asks"], "embeddings": ["random", "word2vec"], "seeds": [1, 2, 3]},
        "compute.tracking": "afterwards",
        "bilm": {},
        "variants": {},
    }
    for key, value in changes.items():
        project.set(key, value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DVC_EXP_NAME", "wider")
        project.build(*project.graph().stages)
    return project


def test_the_report_says_that_tfidf_wins_and_what_to_do(study):
    page = (study.root / "reports/tiny/report.html").read_text()
    assert "tfidf beats pretraining" in page
    assert "Pretraining pays" not in page
    assert "Use best/tiny/asks: logistic regression" in page
    assert "A larger test set" in page
    assert "Pretraining was not repeated for word2vec" in page
    assert "<loans>" not in page
    assert ">random<" not in page.replace(">random</td><td>a network with no pretraining<", "")
    assert "analog" not in (study.root / "reports/tiny/metrics.json").read_text()


def test_the_file_of_verdicts_has_what_the_tables_print(study):
    content = json.loads((study.root / "reports/tiny/verdicts.json").read_text())
    found = {(one["system"], one["over"]): one for one in content["verdicts"]}
    tables = (study.root / "reports/tiny/tables.md").read_text()
    for pair in (("word2vec", "random"), ("other", "random"), ("tfidf", "other")):
        assert "{gain:+.1f} [{low:+.1f}, {high:+.1f}]".format(**found[pair]) in tables
    assert (found["word2vec", "tfidf"]["outcome"], found["word2vec", "tfidf"]["runs"]) == (
        "loss",
        3,
    )
    assert (found["tfidf", "other"]["outcome"], found["tfidf", "other"]["trained"]) == (
        "gain",
        False,
    )


def test_another_tools_score_and_the_scores_by_class_are_counted_right(study):
    test = read_jsonl(study.root / "results/tiny/baselines/asks/runs/tfidf-1/test.jsonl")
    (row,) = (r for r in study.scores() if (r["system"], r["metric"]) == ("other", "accuracy"))
    assert float(row["value"]) == pytest.approx(
        100 * np.mean([t["label"] == "cards" for t in test])
    )
    classes = csv.DictReader((study.root / "reports/tiny/classes.csv").read_text().splitlines())
    recalls = {row["class"]: float(row["recall"]) for row in classes}
    right = [t["predicted"] == "=bills" for t in test if t["label"] == "=bills"]
    assert recalls["'=bills"] == pytest.approx(100 * np.mean(right), abs=0.1)


def test_the_saved_tfidf_gives_scikit_learns_answers(study):
    folder = study.root / "results/tiny/baselines/asks"
    test, model = (
        read_jsonl(folder / "runs/tfidf-1/test.jsonl"),
        unrolled.load(study.root / "best/tiny/asks"),
    )
    found = model.classify([" ".join(row["words"]) for row in test])
    assert [one.label for one in found] == [row["predicted"] for row in test]
    judged = [
        (one.confidence, one.label == row["label"]) for one, row in zip(found, test, strict=True)
    ]
    (saved,) = json.loads((folder / "metrics.json").read_text())["details"]["saved"]
    assert np.array(binned(judged)) == pytest.approx(
        np.array(saved["confidence"]["calibrated"]), abs=0.01
    )
    assert model.classify("?").label in model.labels


@pytest.mark.parametrize("folder", ["best/tiny/asks", "results/tiny/tasks/asks/word2vec/seed1"])
def test_top_labels_and_abstaining(study, folder):
    def printed(*flags):
        with chdir(study.root):
            done = CliRunner().invoke(app, ["classify", folder, *flags], input="the card\n")
        return done.stdout.rstrip("\n").split("\t")

    model = unrolled.load(study.root / folder)
    first, *others = ranked = model.rank("the card", 5)
    assert first == model.classify("the card")
    assert sorted(one.label for one in ranked) == model.labels
    assert first.confidence >= others[0].confidence >= others[1].confidence
    assert sum(one.confidence for one in ranked) <= 1.001
    assert printed("--top", "2")[::2] == [first.label, others[0].label, "the card"]
    assert printed("--threshold", str(first.confidence))[0] == first.label
    assert printed("--threshold", "1") == ["", str(first.confidence), "the card"]


def test_mlflow_tells_runs_apart_and_links_the_model_to_its_run(study):
    runs = {run.info.run_name: run for run in study.runs()}
    tuned = runs["asks/word2vec/seed1"].data
    assert (tuned.params["embedding.size"], tuned.tags["dvc_experiment"]) == ("8", "wider")
    assert tuned.metrics.keys() >= {"dev_loss", "final_test_accuracy"}
    assert {"asks/majority", "asks/other"} < set(runs)
    assert runs["asks/tfidf"].data.metrics["final_test_accuracy"] > 70
    (version,) = study.mlflow().search_model_versions("name = 'tiny-asks'")
    assert version.run_id == runs["asks/tfidf"].info.run_id
    study.build("register", force=True)
    assert len(study.runs()) == len(runs)


def test_calibration_recovers_a_known_distortion():
    draw = np.random.default_rng(0)
    true = draw.beta(4, 1.5, 20000)
    right, claimed = draw.random(len(true)) < true, true**3 / (true**3 + (1 - true) ** 3)
    fitted = fit_calibration(list(zip(claimed, right, strict=True)))
    assert fitted == pytest.approx((1 / 3, 0), abs=0.05)
    bins = np.array(binned(list(zip(claimed, right, strict=True))))
    shares, means = calibration_curve(right, claimed, n_bins=10)
    assert calibration_error(bins) == pytest.approx(
        np.average(abs(shares - means), weights=bins[:, 0]), abs=1e-4
    )
    assert calibration_error(binned(list(zip(fitted(claimed), right, strict=True)))) < 0.015
    assert fit_calibration([]) == (1, 0)
