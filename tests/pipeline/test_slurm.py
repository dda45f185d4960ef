"""The shipped profile on a real Slurm of one node, logging to a real MLflow server."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES State=UP
"""
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs slurm-wlm, and root"
    ),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(ready):
    deadline = time.monotonic() + 180
    while not ready():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@pytest.fixture
def serve(project):
    """Starts a daemon, and waits until it listens on its port."""

    def stop(process):
        for one in (*process.children(recursive=True), process):
            one.terminate()
        process.wait()

    def start(*command, port=None):
        process = psutil.Popen(command, env=project.environment(), cwd=start.folder)
        stack.callback(stop, process)
        if port:
            wait_until(lambda: any(c.laddr.port == port for c in process.net_connections()))
            found = {c.laddr.ip for c in process.net_connections()}
            assert all(ip.startswith("127.") for ip in found), found

    with ExitStack() as stack:  # a socket's path has to be short
        start.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield start


def test_a_study_completes_on_slurm(project, serve, monkeypatch):
    folder, ports = serve.folder, [free_port() for _ in range(3)]
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    # Snakemake drops SLURM_CONF on the way to srun. A real cluster's file is in /etc.
    script = f'SLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"'
    (folder / "srun").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "srun").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
    wait_until((folder / "munge.socket").exists)
    serve("slurmctld", "-D", port=ports[0])
    serve("slurmd", "-D", port=ports[1])
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    serve("mlflow", "server", "--host", "127.0.0.1", "--port", str(ports[2]), "--workers", "1")
    wait_until(lambda: ports[2] in {c.laddr.port for c in psutil.net_connections()})
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{ports[2]}")

    project.set("bilm.bilm.training.processes", 2)
    project.set("variants", {})
    project.set("word2vec", {})
    command = ["snakemake", "--workflow-profile", "profiles/slurm", "--retries", "0"]
    command += ["--slurm-status-command", "squeue", "--seconds-between-status-checks", "2"]
    project.run(*command, "--slurm-init-seconds-before-status-checks", "2")

    assert "Nothing to be done" in project.run("snakemake")
    assert {row["system"] for row in project.scores()} >= {"bilm", "memorise"}
    listing = ["squeue", "--noheader", "--states=all", "--format=%T %C %m %l %k"]
    assert "COMPLETED 2 16000M 1-00:00:00 rule__train_bilm" in subprocess.check_output(
        listing, text=True
    )
    client = MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("tiny").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 2
    assert all(client.list_artifacts(run.info.run_id) for run in runs)
    assert [version.name for version in client.search_model_versions()] == ["tiny-ner"]
    assert not (project.root / "mlflow.db").exists()
