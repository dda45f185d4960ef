"""Each training stage as an MLflow run, in one experiment a study."""

import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from unrolled.declaration import Stage
from unrolled.job import CurvePoint, Job
from unrolled.pipeline.digests import digest
from unrolled.pipeline.run_description import Description
from unrolled.pipeline.store import open_experiment, reaching_store
from unrolled.reporting.figures import draw_curves
from unrolled.scoring.results import Results, Score, meaningful, results_in, run_folder
from unrolled.storage import read_json, replacing

_BATCH = 1000  # metrics, which is the most that MLflow takes at once


@contextmanager
def tracked(job: Job, study: str, stage: Stage, about: Description) -> Iterator[Job]:
    """Yield the job with a ``log`` that reaches MLflow. A resumed job goes on with its own run."""
    with reaching_store():
        client, experiment = open_experiment(study)
        run = _started(client, experiment, job.scratch, about)
    unsent: list[Metric] = []

    def send() -> None:
        while unsent:
            client.log_batch(run, unsent[:_BATCH])
            del unsent[:_BATCH]

    def log(point: CurvePoint) -> None:
        unsent.extend(_of_curve(point))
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


def _resumed_run(client: MlflowClient, scratch: Path) -> str | None:
    try:
        run = (scratch / "mlflow-run").read_text()
        client.update_run(run, "RUNNING")
    except (OSError, MlflowException):  # a first start, or the run has since been deleted
        return None
    return run


def _new_run(client: MlflowClient, experiment: str, scratch: Path, about: Description) -> str:
    run: str = client.create_run(experiment, tags=about.tags, run_name=about.name).info.run_id
    with replacing(scratch / "mlflow-run") as partial:
        partial.write_text(run)
    return run


def _started(client: MlflowClient, experiment: str, scratch: Path, about: Description) -> str:
    """Log what the run still lacks. Its first start may have broken off, or had another device."""
    run = _resumed_run(client, scratch) or _new_run(client, experiment, scratch, about)
    known = client.get_run(run).data.params
    client.log_batch(run, params=[Param(*p) for p in about.parameters.items() if p[0] not in known])
    for data, own in about.data.items():
        dataset = Dataset(Path(data).name, own[:16], "local", f'{{"uri": "{data}"}}')
        client.log_inputs(run, [DatasetInput(dataset)])
    return run


def _finals(scores: list[Score]) -> dict[str, float]:
    several, first = len({score.dataset for score in scores}) > 1, scores[0]
    repeats, systems = defaultdict(list), len({score.system for score in scores}) > 1
    for s in meaningful(scores):  # folds are averaged
        name = f"final_{s.dataset if several else s.split}_{s.metric}" + f"_{s.system}" * systems
        repeats[name + f"_at_{s.fraction:g}" * (s.fraction != first.fraction)].append(s.value)
    return {name: fmean(found) for name, found in repeats.items()}


def _log_results(client: MlflowClient, run: str, job: Job) -> None:
    results = Results.load(job.output)
    values = _finals(results.scores)
    labels = [RunTag("labels", label) for label in {s.labels for s in results.scores} if label]
    if (weights := job.output / "weights.safetensors").exists():
        labels.append(RunTag("weights", str(digest(weights))))
    client.log_batch(run, _metrics(values, 0), tags=labels)
    client.log_artifact(run, str(job.output / "metrics.json"))
    if results.curve:
        draw_curves([results], job.scratch / "curves.png")
        client.log_artifact(run, str(job.scratch / "curves.png"))


def log_baselines(study: str, folders: list[Path]) -> None:
    """A run for each system of stages that train no network, unless it has one already."""
    client, experiment = open_experiment(study)
    for folder, results in results_in(folders).items():
        own = str(digest(folder))
        done = client.search_runs([experiment], f"tags.output = '{own}' and status = 'FINISHED'")
        saved = {one["system"]: one["fold"] for one in results.details.get("saved", [])[:1]}
        for system in dict.fromkeys(score.system for score in results.scores):
            if any(run.data.tags["system"] == system for run in done):
                continue
            scores = [score for score in results.scores if score.system == system]
            names = {"task": scores[0].task, "system": system}
            tags = names | {"output": own}
            if system in saved:
                model = run_folder(folder, system, 1, saved[system])
                tags["weights"] = str(digest(model / "weights.safetensors"))
            run = client.create_run(experiment, tags=tags, run_name="/".join(names.values()))
            params = [Param(*pair) for pair in names.items()]
            client.log_batch(run.info.run_id, _metrics(_finals(scores), 0), params)
            client.set_terminated(run.info.run_id)


def log_waiting(study: str, paths: list[Path]) -> None:
    """The runs of stages that left them for afterwards."""
    client, experiment = open_experiment(study)
    for path in paths:
        job, about = (
            Job(path.parent / "output", path.with_suffix("")),
            Description(**read_json(path)),
        )
        run = _started(client, experiment, job.scratch, about)
        client.log_batch(run, [m for p in Results.load(job.output).curve for m in _of_curve(p)])
        _log_results(client, run, job)
        client.set_terminated(run)
        path.unlink()
        shutil.rmtree(job.scratch)


def _of_curve(point: CurvePoint) -> list[Metric]:
    return _metrics({k: value for k, value in point.items() if k != "step"}, int(point["step"]))


def _metrics(values: dict[str, float], step: int) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for name, value in values.items()]
