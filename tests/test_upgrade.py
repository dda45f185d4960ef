"""A project that the first release made and trained, under today's code.

The sample is the study of every_stage.py as it then was, after `unrolled handover`. It lacks what
a pulled clone lacks, and the report's figures. It is never regenerated.
"""

import json
import subprocess
from pathlib import Path

import pytest
from test_stored_formats import FIRST, flat
from tiny_study import RUNNERS, Project, run

import unrolled
from unrolled.pipeline.digests import digest
from unrolled.pipeline.records import Ledger
from unrolled.tasks.translation.example import Pair


@pytest.fixture
def released(tmp_path, monkeypatch):
    project = Project(tmp_path / "old project")
    project.root.mkdir()
    subprocess.run(["tar", "-xJf", FIRST / "project.tar.xz", "-C", project.root], check=True)
    project.run("git", "init", "-q")
    monkeypatch.chdir(project.root)
    return project


def test_only_the_report_has_a_newer_version(released):
    assert Ledger(released.graph()).outdated() == {"report": ["version", "output"]}
    status = released.run("unrolled", "status")
    assert "Made by other code, and current all the same (57)" in status
    assert "Run `unrolled init .`" in status


def test_old_records_hold_when_defaults_are_written_out(released):
    released.set("compute", {"precision": "float32", "threads": 1, "device": "auto"})
    released.set("tasks.ner.model.cell", "lstm")
    released.set("word2vec.word2vec.window", 5)
    assert set(Ledger(released.graph()).outdated()) == {"report"}
    released.set("word2vec.word2vec.window", 4)
    assert Ledger(released.graph()).outdated()["train_word2vec@word2vec"] == ["parameters"]


def test_its_models_predict_the_same(released):
    stored = json.loads(Path("answers.json").read_text())
    assert len(stored["answers"]) == 8
    for task, answer in stored["answers"].items():
        found = (model := unrolled.load(Path("best/tiny", task))).predict(stored["record"])
        if task == "translation":  # that release took all the sentences of a text for one
            found = model._network.predict([Pair(stored["record"]["text"])])
        assert flat(found) == pytest.approx(flat(answer), abs=2e-3), task


@pytest.mark.runners
@pytest.mark.parametrize("runner", RUNNERS)
def test_neither_runner_has_anything_to_retrain(released, runner):
    def stored():
        return [digest(Path(f), without=("report.json",)) for f in ("records", "results", "best")]

    before, scores = stored(), released.scores()
    released.run("unrolled", "init", ".")
    assert "warning" not in released.run("unrolled", "status")
    assert run(released, runner)[0] == {"report"}
    assert stored() == before
    # It knows none of the analogies' words, so only their coverage is left.
    kept = [row for row in scores if row["task"] != "analogy" or row["metric"] == "coverage"]
    assert sorted(map(str, released.scores())) == sorted(map(str, kept))
