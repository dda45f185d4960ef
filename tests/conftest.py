import os

import pytest
from hypothesis import settings
from tiny_study import Project

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    """Tests must never reach a user's tracking server or mirror."""
    for name in list(os.environ):
        if name.startswith(("UNROLLED_", "DVC_ROOT", "MLFLOW_TRACKING")):
            del os.environ[name]


@pytest.fixture
def job(tmp_path):
    from unrolled.job import Job

    def make(name="job", **options):
        (tmp_path / name / "output").mkdir(parents=True, exist_ok=True)
        return Job(tmp_path / name / "output", tmp_path / name, **options)

    return make


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The tiny study, not yet run, as the working directory."""
    made = Project.create(tmp_path / "my project")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="data"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return write
