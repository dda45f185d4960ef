"""The register stage: each task's best model, as a folder and as a version in MLflow's registry."""

import shutil
import warnings
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from unrolled.declaration import Job
from unrolled.saved.origin import Origin
from unrolled.scoring.best import Favourite, ScoredModel, best_models
from unrolled.scoring.results import Results, results_in
from unrolled.storage import digest, read_json, write_json
from unrolled.tasks.calibration import adjust
from unrolled.tasks.kind import task_kind
from unrolled.tasks.transfer.reuse import copy_model

if TYPE_CHECKING:
    from mlflow.models import ModelSignature

_PACKAGE = Path(__file__).resolve().parents[1]
_NEEDED = (  # to load a model. The package's own code is logged with it.
    *("torch", "numpy", "scipy", "pydantic", "safetensors", "sentencepiece", "sentencex", "regex"),
    *("sacrebleu", "polib", "ruamel.yaml", "filelock", "tqdm", "tokenizers"),
)


def register_models(
    job: Job,
    study: str,
    result_folders: list[Path],
    metrics: dict[str, str],
    favourites: dict[str, Favourite],
) -> None:
    chosen = copy_kept(best_models(results_in(result_folders), metrics, favourites), job.output)
    if chosen:
        from unrolled.reporting.mlflow_store import reaching_store

        with reaching_store(), warnings.catch_warnings(action="ignore"):
            for task, choice in chosen.items():
                _register(study, task, job.output / task, choice)


def copy_kept(models: dict[str, ScoredModel], folder: Path) -> dict[str, dict[str, object]]:
    """Gives what ``chosen.json`` says of each."""
    chosen: dict[str, dict[str, object]] = {}
    for task, best in models.items():
        copy_model(best.folder, folder / task)
        if (best.folder / "embedding").exists():
            shutil.copytree(best.folder / "embedding", folder / task / "embedding")
        chosen[task] = {"system": best.system, "seed": best.seed, "from": best.folder.as_posix()}
        chosen[task]["because"] = best.reason
        if origin := Origin.load(best.folder):
            replace(origin, scored=best.stage.as_posix()).save(folder / task)
        if not best.folder.is_relative_to(best.stage):  # it was trained before its folds
            chosen[task]["scored"] = best.stage.as_posix()
            adjust(folder / task, Results.load(best.stage).details.get("out_of_fold", {}))
    write_json(folder / "chosen.json", {"tasks": chosen})
    return chosen


def _register(study: str, task: str, folder: Path, choice: dict[str, object]) -> None:
    """A model that is already the newest version is left alone."""
    import mlflow

    from unrolled.reporting.mlflow_store import open_experiment

    client, experiment = open_experiment(study)
    name, tags = f"{study}-{task}", {k: str(v) for k, v in choice.items()}
    tags["digest"] = str(digest(folder))
    newest = client.search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    if newest and newest[0].tags.get("digest") == tags["digest"]:
        return
    mlflow.set_tracking_uri(client.tracking_uri)
    mlflow.set_experiment(experiment_id=experiment)
    trained = f"tags.weights = '{digest(folder / 'weights.safetensors')}'"
    run = next((run.info.run_id for run in client.search_runs([experiment], trained)), None)
    entry = client.create_logged_model(experiment, task, run, tags)
    with TemporaryDirectory() as scratch:
        _save(folder, saved := Path(scratch, "model"), entry.model_id)
        client.log_model_artifacts(entry.model_id, str(saved))
    client.finalize_logged_model(entry.model_id, "READY")
    mlflow.register_model(entry.model_uri, name, tags=tags)


def _save(folder: Path, target: Path, model_id: str) -> None:
    """As `log_model` would, less the paths of this machine that it leaves in the files."""
    from mlflow.models import Model
    from mlflow.pyfunc import save_model

    model = Model(model_uuid=model_id, model_id=model_id)
    save_model(
        target,
        mlflow_model=model,
        python_model=str(_PACKAGE / "pipeline/served.py"),
        artifacts={"model": str(folder)},
        code_paths=[str(_PACKAGE)],
        signature=_signature(read_json(folder / "model.json")["kind"]),
        pip_requirements=[f"{n}=={metadata.version(n).partition('+')[0]}" for n in _NEEDED],
    )
    flavor = model.flavors["python_function"]
    flavor["model_code_path"], flavor["artifacts"]["model"]["uri"] = "served.py", folder.name
    model.save(str(target / "MLmodel"))
    for compiled in list(target.rglob("__pycache__")):
        shutil.rmtree(compiled)


def _signature(kind: str) -> "ModelSignature":
    from mlflow.models import ModelSignature, infer_signature
    from mlflow.types import ColSpec, Schema

    inputs = Schema([ColSpec("string", field) for field in task_kind(kind).fields])
    return ModelSignature(inputs, infer_signature(None, [task_kind(kind).answer]).outputs)
