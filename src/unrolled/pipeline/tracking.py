"""Stages as MLflow runs, in one experiment a study: as they train, or from what they left."""

import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from unrolled.declaration import CurvePoint, Job, Stage
from unrolled.embeddings.transformer.spec import public_name
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.recipes import Record
from unrolled.pipeline.records import Ledger, read_record
from unrolled.reporting.figures import draw_curves
from unrolled.reporting.mlflow_store import open_experiment, reaching_store
from unrolled.saved.origin import WEIGHTS
from unrolled.scoring.results import Results, Score, meaningful, results_in, run_folder
from unrolled.settings.base import Settings
from unrolled.settings.study import Study, Variant
from unrolled.storage import digest, write_text

_BATCH = 1000  # metrics, which is the most that MLflow takes at once
_CURRENT = "current"  # the tag of the runs that today's results come from
_KEY = re.compile(r"\w[\w -]{0,99}")


class _Description(NamedTuple):
    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    data: dict[str, str]  # its first input, with its digest


class _Outcome(NamedTuple):
    """What one run shows. A stage has one for each seed, or for each baseline."""

    description: _Description
    output: str  # the digest of the stage's whole output
    folder: Path
    results: Results
    weights: Path | None


@contextmanager
def tracked(job: Job, stage: Stage, record: Record) -> Iterator[Job]:
    """Yield the job with a ``log`` that reaches MLflow. A resumed job goes on with its own run."""
    description = _described(stage, record)
    with reaching_store():
        client, experiment = open_experiment(stage.entry.study.name)
        run = _started(client, experiment, job.scratch, description)
    unsent: list[Metric] = []

    def send() -> None:
        while unsent:
            client.log_batch(run, unsent[:_BATCH])
            del unsent[:_BATCH]

    def log(point: CurvePoint) -> None:
        unsent.extend(_of_curve(point, _now()))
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
            if status == "FINISHED" and (job.output / "metrics.json").exists():
                results, output = Results.load(job.output), str(digest(job.output))
                outcome = _Outcome(description, output, job.output, results, job.output / WEIGHTS)
                _log_outcome(client, run, outcome, _now())
        with _if_possible(stage):
            client.set_terminated(run, status)
            if status == "FINISHED" and not (job.output / "metrics.json").exists():
                client.delete_run(run)  # the stage found nothing to train


@contextmanager
def _if_possible(stage: Stage) -> Iterator[None]:
    """Once training has begun, losing the store costs none of it."""
    try:
        yield
    except Exception as error:  # an artifact store raises errors of its own
        kept = f"Going on: the scores and the curve will be in {stage.output}."
        reason = str(error).partition("\n")[0][:200]
        print(f"warning: could not log to MLflow ({reason}). {kept}", file=sys.stderr)


def _started(
    client: MlflowClient, experiment: str, scratch: Path, description: _Description
) -> str:
    try:
        run = (scratch / "mlflow-run").read_text()
        client.update_run(run, "RUNNING")
    except (OSError, MlflowException):  # a first start, or the run has since been deleted
        run = client.create_run(experiment, None, description.tags, description.name).info.run_id
        write_text(scratch / "mlflow-run", run)
    _log_description(client, run, description)
    return run


def log_finished(graph: Graph) -> None:
    """Give each finished stage the runs that the store lacks, from its record and its output."""
    stages = [s for s in graph.stages.values() if s.output.is_relative_to(graph.results)]
    with reaching_store(), FileLock(graph.results / ".work" / "mlflow.lock"):
        client, experiment = open_experiment(graph.study.name)
        known, ledger = list(_runs_in(client, experiment)), Ledger(graph)
        current: dict[str, Run] = {}
        for stage in stages:
            if (record := read_record(stage.record)) is None:
                continue
            for outcome in _outcomes(stage, record):
                run = _run_of(outcome, known)
                if run is None and not ledger.changes(stage):  # else its settings are not today's
                    run = _log_afterwards(client, experiment, outcome, record)
                if run and run.info.lifecycle_stage == "active":
                    current[run.info.run_id] = run
        for run in (run for run in known if run.info.lifecycle_stage == "active"):
            if _CURRENT in run.data.tags and run.info.run_id not in current:
                client.delete_tag(run.info.run_id, _CURRENT)
        for run in current.values():
            if _CURRENT not in run.data.tags:
                client.set_tag(run.info.run_id, _CURRENT, "True")
        metrics = {name: task.metric for name, task in graph.study.tasks.items()}
        _save_views(client, experiment, metrics, list(current.values()))


def _outcomes(stage: Stage, record: Record) -> Iterator[_Outcome]:
    if stage.tags:
        for folder, results in results_in([stage.output], unscored=True).items():
            seed = None if folder == stage.output else folder.name.removeprefix("seed")
            description = _described(stage, record, seed)
            yield _Outcome(description, str(record["output"]), folder, results, folder / WEIGHTS)
        return
    for folder, results in results_in([stage.output]).items():
        saved = {run["system"]: run["fold"] for run in results.details.get("saved", [])[:1]}
        scores = [score for score in results.scores if score.task in stage.entry.study.tasks]
        for task, system in dict.fromkeys((score.task, score.system) for score in scores):
            alone = Results([score for score in scores if score.system == system])
            description, weights = _described_baseline(stage, record, task, system), None
            if system in saved:
                weights = run_folder(folder, system, 1, saved[system]) / WEIGHTS
            yield _Outcome(description, str(record["output"]), folder, alone, weights)


def _runs_in(client: MlflowClient, experiment: str) -> Iterator[Run]:
    """The deleted ones too, which must not come back."""
    token = None
    while True:
        page = client.search_runs([experiment], "", ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _run_of(outcome: _Outcome, runs: list[Run]) -> Run | None:
    """Earlier releases did not tag a trained run with its output. Its scores identify it."""
    finals = _finals(outcome.results.scores).items()
    for run in runs:
        tags, description = run.data.tags, outcome.description.tags
        named = all(tags.get(key) == description.get(key) for key in ("task", "system", "seed"))
        if named and run.info.status == "FINISHED":
            scored_alike = bool(finals) and finals <= run.data.metrics.items()
            if tags["output"] == outcome.output if "output" in tags else scored_alike:
                return run
    return None


def _log_afterwards(
    client: MlflowClient, experiment: str, outcome: _Outcome, record: Record
) -> Run:
    description = outcome.description
    end = int(datetime.fromisoformat(record["finished"]).timestamp() * 1000)
    start = end - int(record["seconds"] * 1000)
    run = client.create_run(experiment, start, description.tags, description.name).info.run_id
    _log_description(client, run, description)
    client.log_batch(run, [m for point in outcome.results.curve for m in _of_curve(point, end)])
    _log_outcome(client, run, outcome, end)
    client.set_terminated(run, end_time=end)
    return client.get_run(run)


def _log_description(client: MlflowClient, run: str, description: _Description) -> None:
    """What the run still lacks. Its first start may have broken off, or had another device."""
    known = client.get_run(run).data.params
    lacking = [Param(k, value) for k, value in description.parameters.items() if k not in known]
    client.log_batch(run, params=lacking)
    for data, content in description.data.items():
        dataset = Dataset(Path(data).name, content[:16], "local", f'{{"uri": "{data}"}}')
        client.log_inputs(run, [DatasetInput(dataset)])


def _log_outcome(client: MlflowClient, run: str, outcome: _Outcome, when: int) -> None:
    results = outcome.results
    tags = [RunTag("labels", label) for label in {s.labels for s in results.scores} if label]
    tags.append(RunTag("output", outcome.output))
    if outcome.weights and (weights := digest(outcome.weights)):
        tags.append(RunTag("weights", weights))
    client.log_batch(run, _metrics(_finals(results.scores), 0, when), tags=tags)
    client.log_artifact(run, str(outcome.folder / "metrics.json"))
    if results.curve and results.scores:  # the figure takes its titles from the scores
        with tempfile.TemporaryDirectory() as folder:
            draw_curves([results], Path(folder, "curves.png"))
            client.log_artifact(run, str(Path(folder, "curves.png")))


def _finals(scores: list[Score]) -> dict[str, float]:
    datasets, systems = {s.dataset for s in scores}, {s.system for s in scores}
    repeats = defaultdict(list)
    for score in meaningful(scores):  # folds are averaged
        name = f"final_{score.dataset if len(datasets) > 1 else score.split}_{score.metric}"
        if len(systems) > 1:
            name += f"_{score.system}"
        if score.fraction != scores[0].fraction:
            name += f"_at_{score.fraction:g}"
        repeats[name].append(score.value)
    return {name: fmean(values) for name, values in repeats.items()}


def _of_curve(point: CurvePoint, when: int) -> list[Metric]:
    values = {name: value for name, value in point.items() if name != "step"}
    return _metrics(values, int(point["step"]), when)


def _metrics(values: dict[str, float], step: int, when: int) -> list[Metric]:
    return [Metric(name, value, when, step) for name, value in values.items()]


def _now() -> int:
    """In milliseconds, as MLflow counts."""
    return int(time.time() * 1000)


def _save_views(
    client: MlflowClient, experiment: str, metrics: dict[str, str], runs: list[Run]
) -> None:
    """A view of the table of runs for each task, with its leading score in ``metrics`` by system.

    MLflow's pages keep such views in an experiment's tags. They have no other interface.
    """
    for task, metric in metrics.items():
        of_task = (run for run in runs if run.data.tags.get("task") == task)
        logged = {name for run in of_task for name in run.data.metrics}
        leading = (f"final_test_{metric}", f"final_dev_{metric}")
        if columns := [f"metrics.`{name}`" for name in leading if name in logged]:
            view = {
                "name": f"{task}: {metric} by system",
                "createdAt": _now(),
                "state": json.dumps(_view_state(task, columns)),
            }
            key = f"mlflow.sharedViewState.scores-{task}"
            client.set_experiment_tag(experiment, key, json.dumps(view))


def _view_state(task: str, columns: list[str]) -> dict[str, object]:
    return {
        "searchFilter": f"tags.task = '{task}' and tags.{_CURRENT} = 'True'",
        "orderByKey": columns[0],
        "orderByAsc": False,
        "selectedColumns": columns,
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "tag", "groupByData": "system"}],
        },
        "runsHiddenMode": "SHOW_ALL",
    }


def _described(stage: Stage, record: Record, seed: str | None = None) -> _Description:
    """The record may be that of a stage that is yet to finish. ``seed`` replaces the stage's."""
    names = stage.tags | ({"seed": seed} if seed else {})
    values: dict[str, object] = {**names}
    if isinstance(settings := stage.arguments["settings"], Settings):
        values |= settings.model_dump()
    if data := getattr(settings, "data", None):  # the catalog has other defaults than these
        values["data"] = data.model_dump(exclude_unset=True)
    compute = stage.entry.study.compute.model_dump()
    if isinstance(recorded := record["parameters"].get("compute"), dict):
        compute |= recorded
    values["compute"] = compute
    values |= _built_on(stage.entry.study, stage.entry.item)
    name, tags = "{task}/{system}/seed{seed}".format(**names), names | _provenance(stage, record)
    return _Description(name, tags, dict(_flat(values)), _data(record))


def _described_baseline(stage: Stage, record: Record, task: str, system: str) -> _Description:
    names = {"task": task, "system": system}
    tags = names | _provenance(stage, record)
    return _Description(f"{task}/{system}", tags, names, _data(record))


def _provenance(stage: Stage, record: Record) -> dict[str, str]:
    tags = {"stage": stage.name, "mlflow.source.name": stage.kind.function}
    tags |= {f"digest.{path}": str(digest) for path, digest in record["inputs"].items()}
    if commit := record.get("commit"):
        tags["mlflow.source.git.commit"] = commit.removesuffix("-modified")
        tags["code_modified"] = str(commit.endswith("-modified"))
    if experiment := record.get("dvc_experiment"):
        tags["dvc_experiment"] = experiment
    return tags


def _data(record: Record) -> dict[str, str]:
    return {path: str(digest) for path, digest in list(record["inputs"].items())[:1]}


def _built_on(study: Study, run: object) -> dict[str, object]:
    """Its embedding's and its teachers' settings, under keys that line up between runs."""
    if not isinstance(run, Variant):
        return {}
    values = run.model_dump(exclude=set(Variant.model_fields))
    values["embedding"] = _embedding(study, run.embedding)
    for number, name in enumerate(values.get("teachers", []), 1):
        teacher, key = study.variants[name], f"teacher{number}" if number > 1 else "teacher"
        settings = study.varied(teacher).model_dump(include={"model", "training"})
        values[key] = settings | _built_on(study, teacher)
    return values


def _embedding(study: Study, name: str) -> dict[str, object]:
    values = {"name": name}
    for section in study.embedding_sections:
        if section and name in getattr(study, section):
            values |= getattr(study, section)[name].model_dump(mode="json")
    if name in getattr(study, "transformers", ()):
        values["model"] = public_name(values["model"])
    return {**values, **{part: _embedding(study, part) for part in values.get("of", ())}}


def _flat(values: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        # A mapping whose keys are the user's own words, which MLflow may refuse, stays one value.
        if isinstance(value, dict) and all(_KEY.fullmatch(str(inner)) for inner in value):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)
