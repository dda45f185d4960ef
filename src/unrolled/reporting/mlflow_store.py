"""The MLflow store, with one experiment a study."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from unrolled.errors import UserError, plain_message

_PATHS = (
    *(("experiments", "artifact_location"), ("runs", "artifact_uri")),
    *(("logged_models", "artifact_location"), ("model_versions", "storage_location")),
)


@contextmanager
def reaching_store() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # an artifact store raises errors of its own
        if plain_message(error):
            raise
        remedy = "Check it and run again: no work is lost. MLFLOW_TRACKING_URI names the server."
        raise UserError(f"The MLflow store failed: {str(error)[:300]}\n{remedy}") from error


def open_experiment(study: str) -> tuple[MlflowClient, str]:
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()  # `dvc exp run --temp` works in a copy
    store, uri = root / "mlflow.db", os.environ.get("MLFLOW_TRACKING_URI")
    artifacts = None if uri else (root / "mlruns" / study).as_uri()
    with FileLock(root / "mlflow.db.lock"):  # two jobs that create the store at once both crash
        client = MlflowClient(uri or f"sqlite:///{store}")
        experiment = client.get_experiment_by_name(study)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(study, artifacts, tags)
        if experiment.lifecycle_stage == "deleted":
            raise UserError(
                f"The MLflow experiment '{study}' was deleted. Rename the study, or run "
                f"`mlflow experiments restore -x {experiment.experiment_id}`."
            )
        if artifacts and experiment.artifact_location != artifacts:
            _relocate(store, experiment.artifact_location, artifacts)
    return client, experiment.experiment_id


def _relocate(store: Path, old: str, new: str) -> None:
    """The project was moved. MLflow keeps absolute paths, and has no call that changes them."""
    with closing(sqlite3.connect(store, timeout=60)) as database, database:
        for table, column in _PATHS:
            query = f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
            where = f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'"
            database.execute(f"{query} {where}", {"old": old, "new": new})
