"""Pretraining in parts and in several processes, against one process with the whole batch."""

import subprocess
import sys
import time

import psutil
import pytest
import torch
from safetensors.torch import load_file

from unrolled.scoring.results import Results

BILM, LSTM = "train_bilm@bilm", "train_language_model@lstm"
KEYS = {BILM: "bilm.bilm", LSTM: "language_models.lstm"}
PLAIN = {"optimizer": "sgd", "learning_rate": 0.5, "clip": None}  # Adam would hide a wrong scale


@pytest.fixture
def ready(project):
    project.set("compute.precision", "float32")
    project.set("bilm.bilm.model.dropout", 0)
    project.set("bilm.bilm.model.samples", None)
    project.set("bilm.bilm.training", PLAIN | {"batch_tokens": 40})
    model = {"hidden": 8, "dropout": 0, "output": "full", "learned_start": True}
    training = PLAIN | {"epochs": 2, "steps": 8, "batch_tokens": 40}
    lstm = {"kind": "recurrent", "corpus": "plain", "model": model, "training": training}
    project.set("language_models.lstm", lstm)
    project.build("copy@text", "tokenize@plain")
    return project


def command(stage):
    return [sys.executable, "workflow/scripts/stage.py", "params.yaml", stage]


def trained(project, stage, **training):
    for key, value in training.items():
        project.set(f"{KEYS[stage]}.training.{key}", value)
    if project.graph().stages[stage].processes > 1:
        project.run(*command(stage))
    else:
        project.build(stage)
    folder = project.graph().stages[stage].output
    losses = [point["train_loss"] for point in Results.load(folder).curve]
    return load_file(folder / "weights.safetensors") | {"losses": torch.tensor(losses)}


def assert_alike(one, other):
    torch.testing.assert_close(one, other, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("stage", KEYS)
def test_a_batch_in_parts_gives_the_same_model(ready, stage):
    whole = trained(ready, stage)
    assert whole["losses"][-1] < whole["losses"][0] - 0.01
    assert_alike(trained(ready, stage, accumulate=6), whole)  # batches have five rows or so


@pytest.mark.parametrize(
    ("stage", "samples"),
    [
        pytest.param(LSTM, None, marks=pytest.mark.slow),
        pytest.param(BILM, None, marks=pytest.mark.slow),
        pytest.param(BILM, 5000, id="sparse"),  # every word is still a candidate
    ],
)
def test_two_processes_match_one(ready, stage, samples):
    ready.set("bilm.bilm.model.samples", samples)
    alone = trained(ready, stage)
    assert_alike(trained(ready, stage, processes=2, accumulate=2), alone)
    assert [run.info.status for run in ready.runs()] == ["FINISHED"] * 2


@pytest.mark.gpu(count=2)
@pytest.mark.parametrize("stage", KEYS)
def test_two_gpus_match_the_cpu(ready, stage):
    ready.set("bilm.bilm.model.samples", 5000)
    alone = trained(ready, stage)
    ready.set("compute.device", "cuda")
    torch.testing.assert_close(trained(ready, stage, processes=2), alone, atol=1e-2, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize(("stage", "victim"), [(LSTM, "1"), (BILM, "0"), (LSTM, None)])
def test_two_processes_resume_exactly_after_one_or_torchrun_is_killed(ready, stage, victim):
    ready.set("compute.checkpoint_seconds", 0)
    ready.set(f"{KEYS[stage]}.model.dropout", 0.2)
    ready.set(f"{KEYS[stage]}.training.processes", 2)
    work = ready.root / "results/tiny/.work" / stage
    with subprocess.Popen(command(stage), env=ready.environment()) as process:
        while process.poll() is None and not list(work.rglob("previous-checkpoint.pt")):
            time.sleep(0.01)
        launcher = psutil.Process(process.pid)
        ranks = {one.environ().get("RANK"): one for one in (*launcher.children(), launcher)}
        sockets = [c for one in ranks.values() for c in one.net_connections()]
        assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}
        ranks[victim].kill()
    assert process.returncode
    assert not ready.graph().stages[stage].output.exists()
    resumed = trained(ready, stage)
    assert [run.info.status for run in ready.runs()] == ["FINISHED"]

    assert "reusing it" in ready.run(*command(stage))
    (work / "record.json").unlink()
    ready.graph().stages[stage].record.unlink()
    torch.testing.assert_close(trained(ready, stage), resumed, atol=0, rtol=0)
