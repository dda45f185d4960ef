"""Results stay current for as long as a version stands, so a forgotten rise has to fail here."""

import json

import pins
import pytest
from fixtures.tiny_study import run

from unrolled.kinds import TASKS
from unrolled.pipeline.records import Ledger
from unrolled.study import STAGE_KINDS
from unrolled.tasks.kind import task_kind

PINNED = json.loads(pins.PINS.read_text())
ADD = "Run `python tests/pins.py`."


def test_no_default_changes_unseen_by_dvc():
    for key, value in pins.defaults().items():
        assert key in PINNED, f"{key} is new. {ADD}"
        assert value == PINNED[key], f"{key}: its default changed. Raise DEFAULTS. {ADD}"


@pytest.mark.xdist_group("every stage")
def test_every_stage_gives_what_its_version_gave(tmp_path):
    project = pins.finished_study(tmp_path / "project")
    graph = project.graph()
    assert {stage.kind.name for stage in graph.stages.values()} == {k.name for k in STAGE_KINDS}
    assert {graph.study.tasks[run.task].kind for run in graph.study.runs()} == set(TASKS)
    for name, (exact, near, sample) in pins.outputs(project).items():
        assert name in PINNED, f"{name} is new. {ADD}"
        problem = f"{name} gives another result. If that is meant, raise its version. {ADD}"
        assert exact == PINNED[name][0], problem
        assert near == pytest.approx(PINNED[name][1], abs=0.01), problem
        assert "digest" in exact or near or any(sample), f"{name} is pinned by names alone"
        assert not sample or not pins.differs(sample, PINNED[name][2]), problem


def test_a_kinds_version_concerns_its_own_models_alone(after, monkeypatch):
    project = after("dvc")
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(type(task_kind("tagging")), "version", 99)
    assert Ledger(project.graph()).outdated() == {
        "finetune@ner-bilm-1": ["version"],
        "train_final@ner": ["version"],
        "register": ["an earlier stage"],
        "report": ["an earlier stage"],
    }


@pytest.mark.runners
@pytest.mark.parametrize("runner", ["snakemake", "dvc"])
def test_both_runners_see_a_version_rise(after, runner):
    project = after(runner)
    spec = project.editable_source() / "tasks/tagging/spec.py"
    spec.write_text(spec.read_text() + "TaggingKind.version = 99\n")
    project.generate()
    assert run(project, runner)[1] == {"finetune@ner-bilm-1", "train_final@ner"}  # the same bytes
    assert not run(project, runner)[0]
