"""A saved view of MLflow's table of runs for each task, with its scores by system.

MLflow's pages keep such views in an experiment's tags. They have no other interface.
"""

import json
import time

from mlflow import MlflowClient
from mlflow.entities import Run

CURRENT = "current"  # the tag of the runs that today's results come from


def save_views(
    client: MlflowClient, experiment: str, metrics: dict[str, str], runs: list[Run]
) -> None:
    """``metrics`` names each task's leading score."""
    for task, metric in metrics.items():
        own = (run for run in runs if run.data.tags.get("task") == task)
        logged = {name for run in own for name in run.data.metrics}
        leading = (f"final_test_{metric}", f"final_dev_{metric}")
        if columns := [f"metrics.`{name}`" for name in leading if name in logged]:
            view = {
                "name": f"{task}: {metric} by system",
                "createdAt": int(time.time() * 1000),
                "state": json.dumps(_state(task, columns)),
            }
            key = f"mlflow.sharedViewState.scores-{task}"
            client.set_experiment_tag(experiment, key, json.dumps(view))


def _state(task: str, columns: list[str]) -> dict[str, object]:
    return {
        "searchFilter": f"tags.task = '{task}' and tags.{CURRENT} = 'True'",
        "orderByKey": columns[0],
        "orderByAsc": False,
        "selectedColumns": columns,
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "tag", "groupByData": "system"}],
        },
        "runsHiddenMode": "SHOW_ALL",
    }
