import gc
import os

import pytest
from filelock import FileLock
from fixtures.tiny_study import RUNNERS, Project, run
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Hundreds of processes import the package, and each would compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# torch and MLflow hold a million objects, which each full collection walks.
gc.set_threshold(20_000, 20, 100)
pytest.register_assert_rewrite("fixtures.networks")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if marker := item.get_closest_marker("gpu"):
        import torch

        needed = marker.kwargs.get("count", 1)
        if (found := torch.cuda.device_count()) < needed:
            pytest.skip(f"needs {needed} CUDA GPU, and torch finds {found}")


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings(tmp_path_factory):
    """Tests must never reach a user's tracking server or mirror, or leave files in their home."""
    from huggingface_hub import constants

    assets = str(tmp_path_factory.mktemp("assets"))
    os.environ["HF_ASSETS_CACHE"] = constants.HF_ASSETS_CACHE = assets
    for name in list(os.environ):
        if name.startswith(("UNROLLED_", "DVC_ROOT", "MLFLOW_TRACKING")):
            del os.environ[name]


@pytest.fixture
def job(tmp_path):
    from unrolled.declaration import Job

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


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    from fixtures.parts import Parts

    return Parts(tmp_path_factory.mktemp("models") / "project")


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """A fresh project for each runner, run to the end. Parallel workers share the work."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    projects = {runner: Project(shared / f"{runner} project") for runner in RUNNERS}
    for runner in sorted(RUNNERS, reverse=worker_id == "gw0"):
        with FileLock(shared / f"{runner}.lock"):
            if not projects[runner].root.exists():
                project = Project.create(projects[runner].root)
                assert run(project, runner)[1] == set(project.graph().stages)
    return projects


@pytest.fixture
def after(finished, tmp_path):
    """A copy of a finished project, so also a moved one."""
    return lambda runner: finished[runner].copy(tmp_path / "moved project")
