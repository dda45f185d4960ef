"""Every branch that a GPU takes before any arithmetic, with stubs in place of the GPUs."""

import os
import re
from contextlib import ExitStack, nullcontext

import pytest
import torch
from fixtures.samples import FIRST
from fixtures.tiny_study import Project

import unrolled
from unrolled.errors import UserError
from unrolled.processes import working_gpus
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device

SLURM = ["--workflow-profile", "profiles/slurm"]
TORCH = """
from unittest.mock import Mock
open({asked!r}, "w").close()
ones = Mock(side_effect=RuntimeError({error!r}) if {error!r} else None)
"""


@pytest.fixture
def listed(tmp_path, monkeypatch):
    """Makes `nvidia-smi` list so many GPUs, on which a new process's torch runs or raises."""

    def make(count, error=""):
        (folder := tmp_path / "bin").mkdir()
        (folder / "torch.py").write_text(TORCH.format(error=error, asked=str(folder / "asked")))
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        environment = Project.environment

        def with_stub(project):
            found = environment(project)
            return found | {"PYTHONPATH": f"{folder}{os.pathsep}{found['PYTHONPATH']}"}

        monkeypatch.setattr(Project, "environment", with_stub)
        lines = "".join(f"echo 'GPU {n}: Stub (UUID: GPU-{n})'\n" for n in range(count))
        (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{lines}")
        (folder / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return make


@pytest.fixture
def found(listed, tmp_path, monkeypatch):
    """Makes torch find so many GPUs, on which a kernel runs or raises."""

    def make(count, error=None):
        def ones(size, device):
            if error:
                raise RuntimeError(error)
            return torch.zeros(size)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch.cuda, "device", lambda index: nullcontext())
        monkeypatch.setattr(torch, "ones", ones)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return make


def plan(project, *options):
    """Each rule's resources."""
    output = project.run("snakemake", "--dry-run", *options)
    blocks = re.findall(r"^(?:local)?rule (\w+):.*?resources: (.*?)$", output, re.M | re.S)
    return {rule: dict(re.findall(r"(\w+)=([^,]+)", resources)) for rule, resources in blocks}


@pytest.mark.parametrize(
    ("count", "options", "wanted"), [(1, [], "1"), (4, ["--jobs", "3"], "2"), (1, SLURM, "2")]
)
def test_the_plan_asks_for_a_gpu_a_process_on_one_node(project, listed, count, options, wanted):
    listed(count)
    project.set("compute.device", "auto")
    project.set("bilm.bilm.training.processes", 2)
    resources = plan(project, *options)
    assert (resources["_train_bilm"]["gpu"], resources["_train_bilm"]["nodes"]) == (wanted, "1")
    assert resources["_finetune"]["gpu"] == "1"
    assert "gpu" not in resources["_train_word2vec"]


@pytest.mark.parametrize(
    ("count", "error", "wanted"),
    [(0, "", 0), (2, "", 2), (2, "driver is too old", 0), (2, "CUDA error: out of memory", 2)],
)
def test_only_gpus_that_torch_runs_on_count_and_it_is_not_asked_without_any(
    listed, tmp_path, count, error, wanted
):
    listed(count, error)
    assert working_gpus() == wanted
    assert (tmp_path / "bin/asked").exists() == bool(count)


def test_no_job_waits_for_a_gpu_that_torch_cannot_use(project, listed):
    listed(1, "Torch not compiled with CUDA enabled")
    project.set("compute.device", "auto")
    assert plan(project)["_finetune"]["gpu"] == "0"


def test_what_downloads_stays_on_the_login_node(project):
    project.set("datasets", ["banking77"])
    project.set("transformers.encoder", {"model": "a/b"})
    with (project.root / "Snakefile").open("a") as file:  # a dry run does not say
        file.write("\nprint('local:', *sorted(workflow._localrules))\n")
    output = project.run("snakemake", "--dry-run", *SLURM)
    assert "local: _fetch _mark_outdated _pin_transformer\n" in output


def test_on_slurm_whatever_runs_a_network_gets_a_trainers_time(project):
    project.set("audits.names", {"task": "ner", "embedding": "random"})
    resources = plan(project, *SLURM)
    times = {rule: resources[f"_{rule}"]["runtime"] for rule in ("audit", "train_bilm", "prepare")}
    assert times == {"audit": "120", "train_bilm": "1440", "prepare": "30"}
    assert resources["_audit"]["mem_mb"] == "8000"


@pytest.mark.runners
@pytest.mark.parametrize(("count", "options"), [(1, []), (4, []), (4, ["--jobs", "8"])])
def test_as_many_jobs_run_side_by_side_as_there_are_gpus(project, listed, count, options):
    listed(count)
    project.set("compute.device", "auto")
    project.set("grid", {"tasks": ["ner"], "embeddings": ["random"], "seeds": [1, 2, 3, 4, 5]})
    project.build("copy@names", "prepare@ner", "skip_pretraining", "score_baseline@ner")
    (project.root / "workflow/scripts/stage.py").write_text("raise SystemExit(1)")
    output = project.run("snakemake", "ner", "-p", "--cores", "8", *options, succeed=False)
    assert len(re.findall(r"^(?:local)?rule _finetune:", output, re.MULTILINE)) == count


def claims(held, monkeypatch, *environments):
    indices = []
    for environment in environments:
        for name, value in ({"LOCAL_WORLD_SIZE": "1"} | environment).items():
            monkeypatch.setenv(name, value)
        indices.append(held.enter_context(claim_device(Compute(), 1)).index)
    return indices


@pytest.mark.parametrize("environment", [{}, {"SLURM_JOB_ID": "7"}])
@pytest.mark.parametrize(("count", "wanted"), [(1, [0] * 6), (4, [0, 1, 2, 3, 0, 1])])
def test_jobs_spread_over_the_gpus(found, monkeypatch, environment, count, wanted):
    found(count)
    with ExitStack() as held:
        assert claims(held, monkeypatch, *[environment] * 6) == wanted
    with ExitStack() as held:
        assert claims(held, monkeypatch, environment) == [0]


def test_a_jobs_processes_never_share_a_gpu(found, monkeypatch):
    found(4)
    ranks = [{"LOCAL_WORLD_SIZE": "3"}] * 3
    with ExitStack() as held:
        assert claims(held, monkeypatch, {}, {}, {}, *ranks) == [0, 1, 2, 3, 0, 1]
        with pytest.raises(UserError, match="only 4 GPUs for 5"):
            claims(held, monkeypatch, {"LOCAL_WORLD_SIZE": "5"})


def test_two_allocations_on_one_node_each_number_their_gpus_from_zero(found, monkeypatch):
    found(2)
    with ExitStack() as held:
        jobs = [{"SLURM_JOB_ID": job} for job in "1122"]
        assert claims(held, monkeypatch, *jobs) == [0, 1, 0, 1]


@pytest.mark.parametrize("fault", ["no kernel image is available", "it is built for CPUs"])
def test_a_gpu_that_torch_cannot_use_gets_advice(found, listed, monkeypatch, capsys, fault):
    listed(1)
    found(1, fault)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "kernel" in fault)
    with claim_device(Compute(), 1) as claimed:
        assert claimed.type == "cpu"
    assert re.search(f"{fault}.*Using the CPU. Install a build", capsys.readouterr().err)
    with pytest.raises(UserError, match=fault), claim_device(Compute(device="cuda"), 1):
        pass


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_refused(listed, monkeypatch, capsys):
    listed(0)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with claim_device(Compute(), 1) as claimed:
        assert claimed.type == "cpu"
    assert not capsys.readouterr().err
    with pytest.raises(UserError, match="finds no GPU"), claim_device(Compute(device="cuda"), 1):
        pass


def test_a_stage_on_a_gpu_keeps_cudnn_from_rounding(found):
    found(1)
    with claim_device(Compute(), 1):
        assert not torch.backends.cudnn.allow_tf32
    assert torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize(("name", "method"), [("ner", "tag"), ("bilm", "embed")])
def test_the_api_does_too_and_leaves_the_programs_setting_alone(name, method):
    seen, model = [], unrolled.load(FIRST / "models" / name)
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, *_: None if module is model else seen.append(torch.backends.cudnn.allow_tf32)
    ):
        getattr(model, method)("Ada visits Oslo.")
    assert set(seen) == {False}
    assert torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize("name", ["ner", "bilm"])
@pytest.mark.parametrize("wanted", ["mps", "cuda:99", "gpu"])
def test_a_device_that_cannot_be_used_is_refused_by_name(name, wanted):
    with pytest.raises(UserError, match=f"device='{wanted}' .*Use 'cpu'"):
        unrolled.load(FIRST / "models" / name, device=wanted)
