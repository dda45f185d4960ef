"""The tiny study, really run, under both runners and across hand-overs."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from fixtures.tiny_study import RUNNERS, run

import unrolled

JSON = {"Content-Type": "application/json"}
LAST = {"register", "report"}
NER = {"finetune@ner-bilm-1", *LAST}
ASKED = {"score_baseline@ner", *NER}  # DVC cannot tell that a baseline reads only the metric
FINAL = {"train_final@ner", "train_final@translation"}  # any setting may concern these


def append(path, text):
    path.write_text(path.read_text() + text)


def test_both_runners_give_the_same_scores_and_model_bytes(finished):
    one, other = finished.values()
    assert one.scores() == other.scores()
    assert {row["system"] for row in one.scores()} >= {"memorise", "copy", "bilm", "translator"}
    weights = [p for p in one.root.glob("results/**/*.safetensors") if ".work" not in p.parts]
    assert len(weights) == 11  # six of weights, and five of scores
    for path in weights:
        assert path.read_bytes() == (other.root / path.relative_to(one.root)).read_bytes()


def test_every_training_job_is_one_complete_mlflow_run(finished):
    project = finished["snakemake"]
    runs = {found.info.run_name: found for found in project.runs()}
    assert len(runs) == len(project.runs()) == 6  # two are the baselines'
    assert {found.info.status for found in runs.values()} == {"FINISHED"}
    ner = runs["ner/bilm/seed1"]
    assert [ner.data.tags[key] for key in ("task", "system", "seed")] == ["ner", "bilm", "1"]
    assert ner.data.tags["mlflow.source.git.commit"] == project.run("git", "rev-parse", "HEAD")[:40]
    assert len(ner.data.tags["digest.data/prepared/tiny/tasks/ner"]) == 64
    assert ner.data.params["model.hidden"] == "8"
    key = ("ner", "bilm", "test", "f1")
    (row,) = (
        r for r in project.scores() if (r["task"], r["system"], r["split"], r["metric"]) == key
    )
    assert ner.data.metrics["final_test_f1"] == pytest.approx(float(row["value"]), abs=1e-3)
    assert len(project.mlflow().get_metric_history(ner.info.run_id, "dev_f1")) == 2
    assert "curves.png" in [a.path for a in project.mlflow().list_artifacts(ner.info.run_id)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param("dvc", "snakemake", marks=pytest.mark.runners),
        pytest.param("dvc", "dvc", marks=pytest.mark.slow),
        pytest.param("snakemake", "snakemake", marks=pytest.mark.slow),
        pytest.param("snakemake", "dvc", marks=pytest.mark.runners),
    ],
)
def test_one_ner_parameter_reruns_only_ner_and_the_tables(after, first, second):
    project = after(first)
    project.set("tasks.ner.model.hidden", 6)
    started, redone = run(project, second)
    assert redone == NER
    if first == "dvc" or second != "dvc":  # else DVC has no lock file yet, and asks about all
        assert started == (ASKED | FINAL if second == "dvc" else NER)
    assert len(project.runs()) == 7
    assert all(r.info.artifact_uri.startswith(project.root.as_uri()) for r in project.runs())
    assert not run(project, first)[1]


def test_each_tasks_best_model_is_registered_once_and_outlives_a_move(after, monkeypatch):
    project = after("snakemake")
    project.run("snakemake", "--forcerun", "register")
    versions = project.mlflow().search_model_versions()
    assert sorted((v.name, v.version) for v in versions) == [
        ("tiny-ner", 1),
        ("tiny-translation", 1),
    ]
    location = project.mlflow().get_model_version_download_uri("tiny-ner", "1")
    assert location.startswith(project.root.as_uri())
    assert not list(project.root.glob("best/**/*.jsonl"))  # no labelled text leaves with a model


@pytest.mark.slow
def test_a_served_model_answers_as_the_api_does(after):
    project = after("snakemake")
    project.set("tasks.ner.training.epochs", 8)
    project.run("snakemake", "register")
    texts = ["Ada visits 👩‍👧 Oslo.\r\nBruno Diaz leaves.", "", "Lima", "NA"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["mlflow", "models", "serve", "-m", "models:/tiny-ner/latest", "-p", str(port)]
    command += ["--host", "127.0.0.1", "--env-manager", "local"]
    server = subprocess.Popen(
        command, cwd=project.root, env=project.environment(), start_new_session=True
    )

    def ask(body):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("POST", "/invocations", json.dumps(body), JSON)
        return json.load(connection.getresponse())

    try:
        deadline, found = time.monotonic() + 180, None
        while found is None and server.poll() is None and time.monotonic() < deadline:
            try:
                found = ask({"dataframe_records": [{"text": text} for text in texts]})
            except ConnectionError:
                time.sleep(0.5)
        expected = unrolled.load(project.root / "best/tiny/ner").predict(texts)
        assert any(one["spans"] for one in expected)
        assert found == ask({"inputs": {"text": texts}}) == {"predictions": expected}
        assert "text" in ask({"dataframe_records": [{"words": "a"}]})["message"]
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.mark.slow
def test_snakemakes_own_report_holds_ours(after):
    project = after("snakemake")
    assert "Adding report.html" in project.run("snakemake", "--report")
    assert (project.root / "report.html").exists()


def test_nothing_trains_while_any_own_file_is_bad(project):
    project.build("copy@text", "tokenize@plain")
    append(project.root / "inputs/names.conll", "\nAda\tPERSON\n")
    stage = [sys.executable, "workflow/scripts/stage.py", "params.yaml", "train_word2vec@word2vec"]
    assert re.search(r"inputs/names.conll:\d+: 'PERSON'", project.run(*stage, succeed=False))
    assert not (project.root / "mlflow.db").exists()


def test_timestamps_decide_nothing(after):
    project = after("dvc")
    for age, path in enumerate(project.root.rglob("*")):
        os.utime(path, (time.time() - age,) * 2)
    assert "Nothing to be done" in project.run("snakemake")


@pytest.mark.slow
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_seed_is_added_and_removed_in_the_parameters_alone(after, runner):
    def seeds():
        return {r["seed"] for r in project.scores() if (r["task"], r["system"]) == ("ner", "bilm")}

    project, always = after(runner), LAST | FINAL if runner == "dvc" else LAST
    project.set("grid.seeds", [1, 2])
    assert run(project, runner)[0] == {"finetune@ner-bilm-2", *always}
    assert seeds() == {"1", "2"}
    project.set("grid.seeds", [2])
    assert run(project, runner)[0] == always
    assert seeds() == {"2"}


@pytest.mark.runners
def test_handover_records_current_stages_and_no_stale_one(after):
    project = after("snakemake")
    project.set("tasks.ner.training.epochs", 1)
    project.run("unrolled", "handover")
    assert run(project, "dvc")[0] == NER
    assert "up to date" in project.run("dvc", "status")
    assert "Nothing to be done" in project.run("snakemake")


def test_forcing_a_stage_really_redoes_it(after):
    started, redone = run(after("snakemake"), "snakemake", "--forcerun", "random")
    assert started == {"skip_pretraining", *LAST}
    assert redone == {"skip_pretraining"}


@pytest.mark.slow
def test_dvc_experiments_metrics_and_plots(after):
    project = after("dvc")
    project.commit()
    longer, decay = "tasks.ner.training.epochs=12", "+tasks.ner.training.weight_decay=1e-05"
    project.run("dvc", "exp", "run", "-S", longer, "-S", decay)
    assert re.search(r"ner on names\.bilm\.test_f1", project.run("dvc", "metrics", "diff"))
    project.run("dvc", "plots", "show")
    assert "language_model" in (project.root / "dvc_plots/index.html").read_text()


@pytest.mark.slow
def test_a_temporary_experiment_logs_to_the_projects_store(after):
    project = after("dvc")
    project.commit()
    project.run("dvc", "exp", "run", "--temp", "-S", "tasks.ner.model.hidden=6")
    assert len(project.runs()) == 7


def test_a_stage_killed_in_mid_epoch_resumes_exactly_in_the_same_mlflow_run(after, capsys):
    project, stage = after("snakemake"), "finetune@ner-bilm-1"
    project.set("compute", {"checkpoint_seconds": 0, "tracking": "live"})
    project.set("tasks.ner.training", {"epochs": 1, "batch_tokens": 8})
    command = [sys.executable, "workflow/scripts/stage.py", "params.yaml", stage]
    work = project.root / "results/tiny/.work" / stage
    with subprocess.Popen(command, cwd=project.root, env=project.environment()) as process:
        while process.poll() is None and not list(work.rglob("checkpoint.pt")):
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    project.build(stage)
    assert int(re.search(r"(\d+)% \|", capsys.readouterr().err)[1]) > 0  # where its bar began
    assert [found.info.status for found in project.runs()] == ["FINISHED"] * 7
    assert not list(work.rglob("checkpoint.pt"))

    output = Path(project.root, "results/tiny/tasks/ner/bilm/seed1")
    resumed = (output / "weights.safetensors").read_bytes()
    project.build(stage, force=True)
    assert (output / "weights.safetensors").read_bytes() == resumed


@pytest.mark.slow
def test_four_jobs_share_an_empty_mlflow_store(project):
    project.set("compute.tracking", "live")
    project.set("grid", {"tasks": ["ner"], "embeddings": ["random"], "seeds": [1, 2, 3, 4]})
    project.run("snakemake", "ner", "--cores", "4")
    assert [found.info.status for found in project.runs()] == ["FINISHED"] * 4


@pytest.mark.slow
def test_changed_data_and_output_are_each_noticed(after):
    project = after("dvc")
    append(project.root / "inputs/text.txt", "\n")
    append(project.root / "inputs/names.conll", "\nAda\tB-PER\n")
    append(project.root / "results/tiny/baselines/translation/dev.jsonl", "damage")
    shutil.rmtree(project.root / "results/tiny/.work")  # as after `dvc pull`
    started, redone = run(project, "snakemake")
    assert "train_bilm@bilm" in started  # and it found that the ids had come out the same
    data = {"copy@text", "tokenize@plain", "copy@names", "prepare@ner", "hold_out@ner"}
    assert redone == {*data, "score_baseline@translation", *ASKED}


@pytest.mark.runners
def test_an_edit_to_the_source_is_noted_and_reruns_nothing(after):
    project = after("dvc")
    append(project.editable_source() / "training/loop.py", "# changed\n")
    listed = re.search(r"Made by other code.*: (.*)\.", project.run("unrolled", "status"))[1]
    assert listed.split(", ") == [
        *("train_bilm@bilm", "finetune@ner-bilm-1", "finetune_variant@translator"),
        *("train_final@ner", "train_final@translation"),
    ]
    assert "up to date" in project.run("dvc", "status")
    assert "Nothing to be done" in project.run("snakemake")
    plan = project.run("env", "UNROLLED_FORCE=finetune@ner-bilm-1", "snakemake", "-np")
    assert set(re.findall(r"stage\.py params\.yaml (\S+)", plan)) == NER

    record = project.root / "records/tiny/train_bilm@bilm.json"
    code = json.loads(record.read_text())["code"]
    project.run("unrolled", "accept")
    assert "other code" not in project.run("unrolled", "status")
    assert json.loads(record.read_text())["code"] == code
