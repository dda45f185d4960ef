"""Each training stage as an MLflow run, in one experiment a study."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from unrolled.declaration import Stage
from unrolled.job import CurvePoint, Job
from unrolled.pipeline.records import Record
from unrolled.pipeline.store import open_experiment, reaching_store
from unrolled.reporting.figures import draw_curves
from unrolled.scoring.results import Results
from unrolled.storage import replacing

_BATCH = 1000  # metrics, which is the most that MLflow takes at once
_KEY = re.compile(r"\w[\w -]{0,99}")


@contextmanager
def tracked(
    job: Job, study: str, stage: Stage, recipe: Record, commit: str | None
) -> Iterator[Job]:
    """Yield the job with a ``log`` that reaches MLflow. A resumed job goes on with its own run."""
    with reaching_store():
        client, experiment = open_experiment(study)
        run = _resumed_run(client, job) or _new_run(client, experiment, job, stage, recipe, commit)
        _describe(client, run, stage, recipe)
    unsent: list[Metric] = []

    def send() -> None:
        while unsent:
            client.log_batch(run, unsent[:_BATCH])
            del unsent[:_BATCH]

    def log(point: CurvePoint) -> None:
        values = {name: value for name, value in point.items() if name != "step"}
        unsent.extend(_metrics(values, int(point["step"])))
        with _if_possible(stage):
            send()

    status = "FAILED"
    try:
        yield replace(job, log=log)
        status = "FINISHED"
    except (KeyboardInterrupt, SystemExit):
        status = "KILLED"
        raise
    finally:
        with _if_possible(stage):
            send()
            if status == "FINISHED":
                _log_results(client, run, job)
        with _if_possible(stage):
            client.set_terminated(run, status)


@contextmanager
def _if_possible(stage: Stage) -> Iterator[None]:
    """Once training has begun, losing the store costs none of it."""
    try:
        yield
    except Exception as error:  # an artifact store raises errors of its own
        kept = f"Going on: the scores and the curve will be in {stage.output}."
        reason = str(error).partition("\n")[0][:200]
        print(f"warning: could not log to MLflow ({reason}). {kept}", file=sys.stderr)


def _resumed_run(client: MlflowClient, job: Job) -> str | None:
    try:
        run = (job.scratch / "mlflow-run").read_text()
        client.update_run(run, "RUNNING")
    except (OSError, MlflowException):  # a first start, or the run has since been deleted
        return None
    return run


def _new_run(
    client: MlflowClient,
    experiment: str,
    job: Job,
    stage: Stage,
    recipe: Record,
    commit: str | None,
) -> str:
    name = "{task}/{system}/seed{seed}".format(**stage.tags)
    tags = stage.tags | {"stage": stage.name, "mlflow.source.name": stage.kind.function}
    tags |= {f"digest.{path}": digest for path, digest in recipe["inputs"].items()}
    if commit:
        tags["mlflow.source.git.commit"] = commit.removesuffix("-modified")
        tags["code_modified"] = str(commit.endswith("-modified"))
    run: str = client.create_run(experiment, tags=tags, run_name=name).info.run_id
    with replacing(job.scratch / "mlflow-run") as partial:
        partial.write_text(run)
    return run


def _describe(client: MlflowClient, run: str, stage: Stage, recipe: Record) -> None:
    """Log what the run still lacks. Its first start may have broken off, or had another device."""
    settings = stage.arguments["settings"].model_dump()
    if "data" in settings:  # its defaults may not be what was used: the catalog has its own
        settings["data"] = stage.arguments["settings"].data.model_dump(exclude_unset=True)
    values = stage.tags | settings | {"compute": stage.arguments["compute"].model_dump()}
    known = client.get_run(run).data.params
    client.log_batch(run, params=[Param(k, str(v)) for k, v in _flat(values) if k not in known])
    for data, digest in list(recipe["inputs"].items())[:1]:
        dataset = Dataset(Path(data).name, digest[:16], "local", f'{{"uri": "{data}"}}')
        client.log_inputs(run, [DatasetInput(dataset)])


def _log_results(client: MlflowClient, run: str, job: Job) -> None:
    results = Results.load(job.output)
    several = len({score.dataset for score in results.scores}) > 1
    repeats = defaultdict(list)
    first = results.scores[0]
    systems = len({score.system for score in results.scores}) > 1
    for s in results.scores:  # folds are averaged
        name = f"final_{s.dataset if several else s.split}_{s.metric}" + f"_{s.system}" * systems
        repeats[name + f"_at_{s.fraction:g}" * (s.fraction != first.fraction)].append(s.value)
    values = {name: fmean(found) for name, found in repeats.items()}
    labels = [RunTag("labels", label) for label in {s.labels for s in results.scores} if label]
    client.log_batch(run, _metrics(values, 0), tags=labels)
    client.log_artifact(run, str(job.output / "metrics.json"))
    if results.curve:
        draw_curves([results], job.scratch / "curves.png")
        client.log_artifact(run, str(job.scratch / "curves.png"))


def _metrics(values: dict[str, float], step: int) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for name, value in values.items()]


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        # A mapping whose keys are the user's own words, which MLflow may refuse, stays one value.
        if isinstance(value, dict) and all(_KEY.fullmatch(str(inner)) for inner in value):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
