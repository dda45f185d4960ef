"""Projects that earlier releases made and trained, under today's code.

Each sample is the study of every_stage.py as it then was, after `unrolled handover`. It lacks what
a pulled clone lacks, and the report's figures. They are never regenerated.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from fixtures.samples import FIRST, flat
from fixtures.tiny_study import RUNNERS, Project, run

import unrolled
from unrolled.pipeline.records import Ledger
from unrolled.project import FILES, scaffold
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation.parallel import Pair

SAMPLES = {"9376b9b": "project.tar.xz", "6e62bad": "second-project.tar.xz"}
OWN_RULE = (
    '\n\nrule mine:\n    output:\n        "mine.txt",\n    shell:\n        "date > {output}"\n'
)
OWN_STAGE = "stages:\n  mine:  # my own\n    cmd: date > mine.txt\n    outs: [mine.txt]\n"


@pytest.fixture(params=SAMPLES)
def released(request, tmp_path, monkeypatch):
    project = Project(tmp_path / "old project")
    project.root.mkdir()
    subprocess.run(["tar", "-xJf", FIRST / SAMPLES[request.param], "-C", project.root], check=True)
    project.run("git", "init", "-q")
    monkeypatch.chdir(project.root)
    return project


def with_reason(project, reason):
    found = Ledger(project.graph()).outdated()
    return {name for name, reasons in found.items() if reason in reasons}


def test_status_gives_each_reason_and_spares_what_nothing_affects(released):
    status = released.run("unrolled", "status", succeed=False)
    assert status.endswith("Run `unrolled init .` to renew it. Stages of your own are kept.\n")
    assert "prepare@ner: version (copies stay in one split" in status
    assert "parameters (tasks.ner.calibrate, whose default changed)" in status
    assert re.search(r"tokenize@plain: .*inputs \(data/raw/tiny/_held_out/ner", status)
    assert "version\n" not in status
    assert "version," not in status
    for name in ("copy@names", "fetch@shelf", "skip_pretraining", "reuse@glove", "train_recall@"):
        assert f"\n{name}" not in status


def test_a_changed_default_concerns_only_the_stages_that_feel_it(released):
    felt = with_reason(released, "parameters")
    assert {"prepare@classification", "finetune@ner-random-1"} <= felt
    assert not felt & {"prepare@ner", "score_baseline@ner", "finetune_variant@translator"}
    for name, task in released.graph().study.tasks.items():
        for key in {"calibrate", "tfidf"} & set(type(task).model_fields) - task.model_fields_set:
            released.set(f"tasks.{name}.{key}", False)
        if hasattr(task.data, "stratify"):
            released.set(f"tasks.{name}.data.stratify", False)
    released.set("tasks.ner.model.cell", "lstm")
    released.set("word2vec.word2vec.window", 5)
    assert not with_reason(released, "parameters")
    released.set("word2vec.word2vec.window", 4)
    assert with_reason(released, "parameters") == {"train_word2vec@word2vec"}


def test_its_models_predict_the_same(released):
    stored = json.loads(Path("answers.json").read_text())
    assert len(stored["answers"]) in (8, 14)
    for name, answer in stored["answers"].items():
        model = unrolled.load(name if "/" in name else Path("best/tiny", name))
        found = model.predict(stored["record"])
        if name == "translation":  # that release took all the sentences of a text for one
            found = model._predictor.predict([Pair(stored["record"]["text"])])
        assert flat(found) == pytest.approx(flat(answer), abs=2e-3), name


def test_its_examples_keep_their_splits(released):
    def splits():
        data = TaskData(Path("data/prepared/tiny/tasks/ner"))
        return [[one.text for one in data.examples(split)] for split in ("train", "dev", "test")]

    before = splits()
    released.build("prepare@ner")
    assert splits() == before


def test_renewing_keeps_the_users_own_rules_and_stages(released):
    snakefile, stages = Path("Snakefile"), Path("dvc.yaml")
    snakefile.write_text(rules := snakefile.read_text() + OWN_RULE)
    stages.write_text(stages.read_text().replace("\nstages:\n", f"\n{OWN_STAGE}") + "  - own.csv\n")
    Path("workflow/curves.vl.json").write_text("{}")
    scaffold.write_workflow(Path())
    assert (snakefile.read_text(), Path("workflow/curves.vl.json").read_text()) == (rules, "{}")
    wanted = yaml.safe_load((FILES / "dvc.yaml").read_text())
    wanted["stages"] |= yaml.safe_load(OWN_STAGE)["stages"]
    wanted["plots"].append("own.csv")
    assert yaml.safe_load(stages.read_text()) == wanted
    assert "# my own" in stages.read_text()
    assert not scaffold.is_dvc_file_stale(Path())


def test_a_project_may_leave_out_its_datasets(tmp_path, monkeypatch):
    project = Project(tmp_path)
    (tmp_path / "params.yaml").write_text(
        "name: a\ngrid: {tasks: [], embeddings: [], seeds: [1]}\n"
    )
    scaffold.write_workflow(tmp_path)
    project.run("git", "init", "-q")
    assert "skip_pretraining" in project.run("dvc", "stage", "list")
    project.set("datasets", [])
    assert scaffold.is_dvc_file_stale(tmp_path)
    scaffold.write_workflow(tmp_path)
    assert (tmp_path / "dvc.yaml").read_bytes() == (FILES / "dvc.yaml").read_bytes()


@pytest.mark.runners
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_redoes_what_status_lists_and_nothing_else(released, runner):
    released.set("grid.tasks", ["ner"])  # each further stage costs seconds, and shows nothing new
    parameters = yaml.safe_load(Path("params.yaml").read_text())
    kept = ("name", "compute", "datasets", "files", "corpora", "word2vec", "pretrained", "grid")
    few = {key: parameters[key] for key in (*kept, "recall")}
    Path("params.yaml").write_text(
        yaml.safe_dump(few | {"tasks": {"ner": parameters["tasks"]["ner"]}})
    )
    with Path("Snakefile").open("a") as file:
        file.write(OWN_RULE)
    if runner == "dvc":
        assert "Run `unrolled init .`" in released.run("dvc", "repro", succeed=False)
    released.run("unrolled", "init", ".")
    listed = set(Ledger(released.graph()).outdated())
    assert {"prepare@ner", "finetune@ner-random-1", "report"} <= run(released, runner)[1] <= listed
    assert "train_recall@gated" not in listed
    assert not Ledger(released.graph()).outdated()
    released.run("snakemake", "mine")
    assert Path("mine.txt").exists()
