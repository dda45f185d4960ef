"""MLflow runs that are logged from records and results."""

import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from unrolled.pipeline.records import Ledger
from unrolled.pipeline.tracking import log_finished
from unrolled.scoring.results import Results, Score
from unrolled.storage import digest, read_json, write_json

STAGE = "finetune@ner-random-1"
END = datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
SCORE = Score(task="ner", dataset="names", system="random", split="test", metric="f1", value=0)
CURVE = [{"step": 1.0, "epoch": 1.0, "train_loss": 2.0}]


@pytest.fixture
def leave(project):
    """Makes it look as if a stage had run for 90 seconds, and left these results by folder."""
    project.set("grid.embeddings", ["random"])
    graph = project.graph()

    def leave(name, results):
        stage = graph.stages[name]
        shutil.rmtree(stage.output, ignore_errors=True)
        stage.output.mkdir(parents=True)
        for folder, own in results.items():
            (stage.output / folder).mkdir(exist_ok=True)
            own.save(stage.output / folder)
        for path in stage.inputs:
            path.mkdir(parents=True, exist_ok=True)
        done = {"output": digest(stage.output), "finished": END.isoformat(), "seconds": 90}
        write_json(stage.record, Ledger(graph).recipe(stage) | done | {"code": {}})
        log_finished(graph)
        return {run.info.run_name: run for run in project.runs() if "current" in run.data.tags}

    return leave


def folds(*values, **changes):
    scores = [replace(SCORE, fold=n, value=value, **changes) for n, value in enumerate(values)]
    return Results(scores, curve=CURVE)


def test_each_seed_and_baseline_is_one_run_with_its_stages_times(project, leave):
    leave("score_baseline@ner", {".": folds(10, system="memorise")})
    runs = leave(STAGE, {".": folds(60, 70), "seed2": folds(80, 90, seed=2)})
    assert {name: run.data.metrics["final_test_f1"] for name, run in runs.items()} == {
        "ner/memorise": 10,
        "ner/random/seed1": 65,
        "ner/random/seed2": 85,
    }
    assert runs["ner/random/seed2"].data.params["seed"] == "2"
    end = END.timestamp() * 1000
    assert {(run.info.start_time, run.info.end_time) for run in runs.values()} == {
        (end - 90_000, end)
    }
    assert len(project.runs()) == 3
    tags = project.mlflow().get_experiment_by_name("tiny").tags
    view = json.loads(json.loads(tags["mlflow.sharedViewState.scores-ner"])["state"])
    assert view["selectedColumns"] == ["metrics.`final_test_f1`"]
    experiment = runs["ner/memorise"].info.experiment_id

    assert leave(STAGE, {".": Results([], curve=CURVE)})["ner/random/seed1"].data.metrics == {
        "epoch": 1,
        "train_loss": 2,
    }
    assert leave(STAGE, {}).keys() == {"ner/memorise"}
    assert len(project.runs()) == 4
    assert len(project.mlflow().search_runs([experiment], view["searchFilter"])) == 1


def test_old_deleted_and_outdated_runs_are_not_logged_again(project, leave):
    (run,) = leave(STAGE, {".": folds(60, 70)}).values()
    project.mlflow().delete_tag(run.info.run_id, "output")  # as earlier releases logged it
    log_finished(project.graph())
    assert len(project.runs()) == 1
    project.mlflow().delete_run(run.info.run_id)
    log_finished(project.graph())
    assert not project.runs()

    stage = project.graph().stages[STAGE]
    folds(1, 2).save(stage.output)
    write_json(stage.record, read_json(stage.record) | {"output": digest(stage.output)})
    project.set("tasks.ner.model.hidden", 6)
    log_finished(project.graph())
    assert not project.runs()
