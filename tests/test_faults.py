"""A lost tracking server, a full disk, and a runner that was killed or is still alive."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from unrolled.errors import UserError
from unrolled.pipeline import stage_command
from unrolled.scoring.results import Results
from unrolled.training import checkpoint

STAGE = "finetune@ner-random-1"


@pytest.fixture
def ready(project):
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
    monkeypatch.setattr(checkpoint, "next_checkpoint", lambda path: nullcontext(Path("/dev/full")))
    monkeypatch.setattr(sys, "argv", ["stage.py", "params.yaml", STAGE])
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    with pytest.raises(SystemExit, match="the disk is full"):
        stage_command.main()


@pytest.mark.slow
def test_a_killed_snakemake_needs_no_unlocking_and_a_live_one_keeps_its_lock(ready):
    ready.set("tasks.ner.training.epochs", 100_000)
    options = {"env": ready.environment(), "start_new_session": True}
    with subprocess.Popen(["snakemake", "ner"], **options) as first:
        try:
            while first.poll() is None and not Path(f"logs/tiny/{STAGE}.log").exists():
                time.sleep(0.1)
            assert "already running" in ready.run("snakemake", "ner", succeed=False)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    ready.set("tasks.ner.training.epochs", 1)
    ready.run("snakemake", "ner")
    assert Path("results/tiny/tasks/ner/random/seed1/model.json").exists()
