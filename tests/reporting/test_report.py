import csv
import json
import re

import numpy as np
from fixtures.samples import FIRST

from unrolled.reporting.report import _folders, write_report
from unrolled.reporting.settings import Report
from unrolled.scoring.best import Favourite
from unrolled.scoring.bootstrap import run_name, save_tallies
from unrolled.scoring.results import Results, Score


def three_runs(root, task, system, metric, right, fraction=1):
    for seed in range(3):
        run = {"task": task, "dataset": "d", "system": system, "seed": seed, "fraction": fraction}
        scores = [Score(**run, split=s, metric=metric, value=right) for s in ("dev", "test")]
        Results(scores).save(folder := root / f"{system}-{fraction}-{seed}")
        tallies = np.array([[i < right, 1.0] for i in range(100)])
        save_tallies(folder, {run_name(system, fraction): tallies})
        yield folder


def test_doubling_the_labels_is_taken_to_shrink_the_error_as_before(job, tmp_path):
    shares = {0.25: 20, 1: 80}  # each doubling halves the error
    folders = [f for x, n in shares.items() for f in three_runs(tmp_path, "t", "a", "f1", n, x)]
    write_report(job(), "study", folders, {"t": "f1"}, {}, {}, [], Report())
    assert "twice as many would add about 10.0 points" in (job().output / "tables.md").read_text()


def test_tables_average_seeds_name_model_labels_and_escape_notes(job, tmp_path):
    folders = []
    for system, seed, value in [("random", 1, 70), ("random", 2, 74), ("bilm", 1, 80.5)]:
        run = {"task": "ner", "dataset": "mine", "system": system, "labels": "model-labelled"}
        score = Score(**run, seed=seed, split="test", metric="f1", value=value)
        folders.append(tmp_path / f"{system}{seed}")
        Results([score], ["Type <script>a|b"]).save(folders[-1])
    write_report(job(), "study", folders, {"ner": "f1"}, {}, {}, [], Report())

    tables = (job().output / "tables.md").read_text()
    assert "## ner on mine (model-labelled)" in tables
    assert "| no pretraining | 2 | 72.0 ± 2.8 |  |\n| bilm | 1 | 80.5 | +8.5 |" in tables
    assert r"- Type \<script\>a\|b" in tables
    rows = list(csv.reader((job().output / "results.csv").read_text().splitlines()))
    header = "task,dataset,system,fraction,fold,seed,split,metric,value,labels,adapts"
    assert ",".join(rows[0]) == header
    assert ",".join(rows[3]) == "ner,mine,bilm,1,,1,test,f1,80.5,model-labelled,False"
    headline = json.loads((job().output / "metrics.json").read_text())
    assert headline["ner on mine (model-labelled)"]["random"] == {"test_f1": 72}


def test_curves_leave_out_runs_on_fewer_labels(job, tmp_path):
    run = {"task": "ner", "dataset": "d", "system": "random", "split": "test", "metric": "f1"}
    for share, loss in [(0.1, 7), (0.5, 3)]:
        curve = [{"epoch": epoch, "train_loss": loss, "dev_loss": loss} for epoch in (1, 2)]
        Results([Score(**run, fraction=share, value=50)], [], curve).save(tmp_path / str(loss))
    write_report(
        job(), "study", [tmp_path / "7", tmp_path / "3"], {"ner": "f1"}, {}, {}, [], Report()
    )
    rows = csv.DictReader((job().output / "curves.csv").read_text().splitlines())
    assert {float(row["loss"]) for row in rows} == {3}


def test_the_overview_gives_error_reductions_and_keeps_published_scores_apart(job, tmp_path):
    folders = []
    for task, system, right in [
        ("a", "random", 60),
        ("a", "bilm", 90),
        ("b", "random", 50),
        ("b", "bilm", 49),
    ]:
        folders += three_runs(tmp_path / task, task, system, "accuracy", right)
    published = {"a": {"baseline": 80, "pretrained": 85, "differs": "x|y"}}
    settings = Report(overview={"tasks": ["b", "a"], "published": published, "source": "a paper"})
    pretrained = {task: {"bilm": FIRST / "models/bilm"} for task in "ab"}
    write_report(
        job(), "study", folders, dict.fromkeys("ab", "accuracy"), pretrained, {}, [], settings
    )
    page = (job().output / "tables.md").read_text()
    assert re.search(
        r"a on d \| accuracy \| 60.0 ± 0.0 \| 90.0 ± 0.0 \| \+30.0 \[.*\] \| 75.0% \|", page
    )
    assert "is a real gain on a; it could be chance on b." in page
    assert r"| a | x\|y | 80 | 85 | 25.0% |" in page


def test_the_verdict_follows_what_a_system_reads_and_not_its_name(job, tmp_path, project):
    def report(vectors, contextual):
        project.set("word2vec", {})
        project.set("bilm", {})
        project.set(
            "variants", {"tuned": {"task": "ner", "embedding": vectors, "change": {"refit": True}}}
        )
        kinds = {vectors: "word2vec", contextual: "bilm"}
        project.set(
            "pretrained", {n: {"from": str(FIRST / "models" / k)} for n, k in kinds.items()}
        )
        project.set("grid.embeddings", ["random", vectors, contextual])
        project.build(f"reuse@{vectors}", f"reuse@{contextual}")
        folders = []
        for system, right in [("random", 50), (vectors, 70), (contextual, 90), ("tuned", 60)]:
            folders += three_runs(tmp_path / vectors, "ner", system, "f1", right)
        pretrained = project.graph().stages["report"].arguments["pretrained"]
        settings = Report(overview={"tasks": ["ner"]})
        write_report(job(vectors), "s", folders, {"ner": "f1"}, pretrained, {}, [], settings)
        page, tables = ((job(vectors).output / f).read_text() for f in ("report.html", "tables.md"))
        assert "Pretraining pays" in page
        return re.sub(f"{vectors}|{contextual}", lambda name: kinds[name[0]], tables)

    usual = report("word2vec", "bilm")
    assert re.search(
        r"bilm is \+40.0 .* against no pretraining.* \+20.0 .* against word2vec", usual
    )
    assert "| no pretraining | word2vec | bilm | word2vec: gain |" in usual
    assert re.search(r"\| bilm over word2vec \|\n.*\n.* \| \+20.0 \[.*\] \|\n", usual)
    assert "Against word2vec, what bilm brings is a real gain on ner." in usual
    assert report("glove", "elmo") == report("bilm", "word2vec") == usual


def test_a_systems_model_is_the_one_that_its_score_is_of(tmp_path):
    details = {"runs": [], "published_bytes": 1}
    run = {"task": "t", "dataset": "d", "system": "teacher", "split": "test", "metric": "f1"}
    scored = {
        tmp_path / name: Results([Score(**run, fraction=fraction, value=1)], details=details)
        for name, fraction in {"few": 0.1, "all": 1, "again": 1}.items()
    }
    assert _folders(scored, "t", "f1", Favourite()) == {"teacher": tmp_path / "all"}
