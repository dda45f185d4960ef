"""A lost tracking server, a full disk, Ctrl-C, and a runner that was killed or is still alive."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import pytest
from fixtures.tiny_study import ROOT, RUNNERS
from fixtures.tiny_tasks import add_tasks
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.server.security_utils import get_default_allowed_hosts, is_allowed_host_header
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from unrolled.errors import UserError
from unrolled.pipeline import stage_command
from unrolled.scoring.results import Results
from unrolled.storage import digest
from unrolled.training import loop

STAGE = "finetune@ner-random-1"


@pytest.fixture
def ready(project):
    project.set("compute.tracking", "live")
    project.set("grid.embeddings", ["random"])
    project.set("tasks.ner.training.epochs", 3)
    project.build("copy@names", "prepare@ner", "skip_pretraining")
    return project


@pytest.mark.parametrize("lost", [range(1, 3), range(1, 99)])
def test_training_outlives_the_tracking_store(ready, monkeypatch, capsys, lost):
    calls, real = [], MlflowClient.log_batch

    def log_batch(*arguments, **options):
        calls.append(None)
        if len(calls) - 1 in lost:
            raise MlflowException("Connection refused")
        return real(*arguments, **options)

    monkeypatch.setattr(MlflowClient, "log_batch", log_batch)
    ready.build(STAGE)
    assert "could not log to MLflow (Connection refused)" in capsys.readouterr().err
    assert len(Results.load(Path("results/tiny/tasks/ner/random/seed1")).curve) == 3
    (run,) = ready.runs()
    assert len(ready.mlflow().get_metric_history(run.info.run_id, "dev_f1")) == 3 * (len(lost) < 3)


def test_a_server_that_is_down_stops_a_stage_before_it_trains(ready, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with pytest.raises(UserError, match=r"(?s)store failed.*127\.0\.0\.1.*no work is lost"):
            ready.build(STAGE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named(ready, monkeypatch):
    monkeypatch.setattr(loop, "next_checkpoint", lambda path: nullcontext(Path("/dev/full")))
    monkeypatch.setattr(sys, "argv", ["stage.py", "params.yaml", STAGE])
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    with pytest.raises(SystemExit, match="the disk is full"):
        stage_command.main()


def test_users_own_words_reach_mlflow_as_a_value(project):
    add_tasks(project)
    project.set("compute.tracking", "live")
    project.set("tasks.classification.data.relabel", {"Q&A": "good", "../x": None})
    project.set("variants.moods", {"task": "classification", "embedding": "random"})
    project.build("copy@more", "prepare@classification", "skip_pretraining")
    project.build("finetune_variant@moods")
    (run,) = project.runs()
    assert run.data.params["data.relabel"] == "{'Q&A': 'good', '../x': None}"
    assert run.data.params["model.hidden"] == "8"


def test_a_retry_logs_the_parameters_that_the_first_try_could_not(ready, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(MlflowClient, "log_batch", failing(MlflowException("refused")))
        with pytest.raises(UserError, match="store failed"):
            ready.build(STAGE)
    ready.build(STAGE)
    (run,) = ready.runs()
    assert (run.info.status, run.data.params["model.hidden"]) == ("FINISHED", "8")


class BucketError(Exception):
    pass


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_an_artifact_stores_own_error_costs_no_result(ready, monkeypatch, capsys):
    monkeypatch.setattr(LocalArtifactRepository, "log_artifact", failing(BucketError("no bucket")))
    ready.build(STAGE)
    assert "could not log to MLflow (no bucket)" in capsys.readouterr().err
    assert [run.info.status for run in ready.runs()] == ["FINISHED"]


@pytest.mark.runners
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_failed_register_leaves_the_last_good_models(after, runner):
    project = after(runner)
    before = [digest(project.root / name) for name in ("best", "records")]
    (project.root / "mlflow.db").write_text("not a database")
    force = ["--force", "--single-item"] * (runner == "dvc")
    command = ["env", "UNROLLED_FORCE=register", *RUNNERS[runner], *force, "register"]
    output = project.run(*command, succeed=False)
    assert "The MLflow store failed" in output
    assert [digest(project.root / name) for name in ("best", "records")] == before


@contextmanager
def training(project, runner):
    """A runner, once it has saved a checkpoint of a stage that would never end."""
    project.set("tasks.ner.training.epochs", 100_000)
    project.set("compute.checkpoint_seconds", 0)
    command = [*RUNNERS[runner], STAGE if runner == "dvc" else "ner"]
    options = {"env": project.environment(), "start_new_session": True, "text": True}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as process:
        try:
            while not list(Path("results/tiny/.work").rglob("checkpoint.pt")):
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.1)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.runners
@pytest.mark.parametrize(("first", "second"), [("snakemake", "dvc"), ("dvc", "snakemake")])
def test_a_second_runner_is_refused_and_ctrl_c_ends_the_first_plainly(ready, first, second):
    with training(ready, first) as process:
        assert "tiny is already running" in ready.run(*RUNNERS[second], succeed=False)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate()[0]
    assert f"{STAGE}: stopped. Run it again" in "".join(output.splitlines()[-2:]), output
    assert "Traceback" not in output
    assert [run.info.status for run in ready.runs()] == ["KILLED"]


@pytest.mark.slow
def test_a_killed_snakemake_needs_no_unlocking_and_a_live_one_keeps_its_lock(ready):
    ready.build(STAGE)
    with training(ready, "snakemake"):
        assert "already running" in ready.run("snakemake", "ner", succeed=False)
    assert len(Results.load(Path("results/tiny/tasks/ner/random/seed1")).curve) == 3
    ready.set("tasks.ner.training.epochs", 1)
    ready.run("snakemake", "ner")
    assert len(Results.load(Path("results/tiny/tasks/ner/random/seed1")).curve) == 1


@pytest.mark.runners
def test_a_full_disk_is_the_last_thing_that_snakemake_says(ready):
    path = ready.editable_source() / "training/loop.py"
    full = "def _save(*_): raise OSError(28, 'No space left on device')"
    path.write_text(path.read_text() + full)
    output = ready.run("snakemake", "results/tiny/tasks/ner/random/seed1", succeed=False)
    assert output.splitlines()[-1].startswith(f"error: {STAGE}: the disk is full.")
    assert "Traceback" not in output


def test_the_cluster_recipes_server_lets_its_nodes_in():
    page = (ROOT / "docs/scaling.md").read_text()
    allowed, host = re.search(r"--allowed-hosts (\S+)\nexport \w+=http://(\S+)", page).groups()
    assert is_allowed_host_header(allowed.split(","), host)
    assert not is_allowed_host_header(get_default_allowed_hosts(), host)
