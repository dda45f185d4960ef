"""A model's origin: as a stage writes it, as it is worked out for an older model, and in use."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from fixtures.samples import FIRST

from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.export.card import history_of
from unrolled.kinds import imported
from unrolled.pipeline.graph import Graph
from unrolled.reporting.register import copy_kept
from unrolled.saved.origin import ORIGIN, WEIGHTS, Origin, write_origins
from unrolled.scoring.best import ScoredModel
from unrolled.settings.study import Pretrained
from unrolled.study import STAGE_KINDS
from unrolled.tasks.task_data import home_of

FINAL, STUDENT = Path("results/mine/models/multilabel"), Path("results/mine/students/student")
BEST = Path("best/mine/multilabel")


@pytest.fixture
def older(tmp_path, monkeypatch):
    """A project with folds and seeds, as release 0.2 stored it."""
    (root := tmp_path / "project").mkdir()
    subprocess.run(["tar", "-xJf", FIRST / "folds-project.tar.xz", "-C", root], check=True)
    monkeypatch.chdir(root)
    return root


def give_origins():
    for stage in Graph(Path("params.yaml")).stages.values():
        write_origins(stage, stage.output)
    shutil.rmtree(BEST.parent)
    copy_kept({"multilabel": ScoredModel(FINAL, STUDENT, "student", 1, 1, "test", {})}, BEST.parent)


def test_every_model_is_given_the_origin_that_an_older_one_is_taken_to_have(older):
    models = [path.parent for path in Path().glob("[rb]*/mine/**/labels.json")]
    before = {model: (home_of(model).origin, history_of(model)) for model in models}
    give_origins()
    assert len(models) == 7
    for model, (migrated, history) in before.items():
        if model in (FINAL, BEST):  # without scores, its folder tells neither
            migrated = replace(migrated, system="student", seed=1)
        assert (Origin.load(model), history_of(model)) == (migrated, history)


def test_a_stored_origin_opens_and_is_what_is_written_today(older):
    give_origins()
    stored = Origin.load(FIRST / "origin")
    assert (stored.seed, stored.fold, stored.teachers) == (2, 0, ["teacher"])
    assert stored == Origin.load(STUDENT / "seed2")


def test_a_copy_has_its_project_only_while_its_original_is_there(older, tmp_path):
    give_origins()
    Path("best/mine/chosen.json").unlink()
    assert home_of(BEST).data().folder == older / "data/prepared/mine/tasks/multilabel"
    assert history_of(BEST).scores[0].split == "mean of 2 folds, test"
    assert home_of(shutil.copytree(BEST, tmp_path / "moved")).data() is None
    shutil.copyfile(STUDENT / WEIGHTS, FINAL / WEIGHTS)
    assert (home_of(BEST).data(), history_of(BEST).scores) == (None, [])


def test_a_moved_student_does_not_guess_what_its_teacher_read(older, tmp_path):
    give_origins()
    assert history_of(FINAL).teachers
    assert history_of(shutil.copytree(FINAL, tmp_path / "moved")).teachers is None


def test_the_model_of_one_fold_has_that_folds_scores(older):
    give_origins()
    assert {score.split for score in history_of(STUDENT).scores} == {"test"}


def test_a_warm_start_does_not_take_the_origin_along(older, tmp_path):
    give_origins()
    (output := tmp_path / "reused").mkdir()
    reuse = next(kind.function for kind in STAGE_KINDS if kind.name == "reuse")
    imported(reuse)(Job(output, tmp_path), BEST, Pretrained(**{"from": BEST}))
    assert (output / "start" / WEIGHTS).exists()
    assert not list(output.rglob(ORIGIN))


def test_a_damaged_origin_is_named(tmp_path):
    (tmp_path / ORIGIN).write_text(json.dumps({"format": 1, "study": "mine"}))
    with pytest.raises(UserError, match=r"origin\.json: has no `stage`"):
        home_of(tmp_path)
