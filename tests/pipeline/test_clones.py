"""A finished study in a fresh clone: pulled, switched between branches, or killed and resumed."""

import sys

import pytest
from fixtures.tiny_study import ROOT, Project, run

import unrolled


@pytest.mark.runners
@pytest.mark.parametrize("runner", ["snakemake", "dvc"])
def test_a_pulled_clone_gets_the_page_and_the_runs_and_trains_nothing(after, tmp_path, runner):
    def share():
        if runner == "snakemake":
            project.run("unrolled", "handover")
        project.commit()
        project.run("dvc", "push")

    def assert_finished(where, pulled=False):
        if pulled:
            assert run(where, "snakemake") == ({"report"}, set())
            assert not where.run("git", "status", "--porcelain")
        assert "Nothing to be done" in where.run("snakemake")
        assert "up to date" in where.run("dvc", "status")
        answer = unrolled.load(where.root / "best/tiny/ner").tag("Ada visits Oslo.")
        page = (where.root / "reports/tiny/report.html").read_text()
        runs = {
            one.info.run_name: one.data.metrics
            for one in where.runs()
            if "current" in one.data.tags
        }
        return answer, where.scores(), page, runs

    project = after(runner)
    project.run("dvc", "remote", "add", "--default", "shelf", str(tmp_path / "remote"))
    share()
    first = assert_finished(project)
    project.run("git", "checkout", "-qb", "longer")
    project.set("tasks.ner.training.epochs", 8)
    run(project, runner)
    share()
    second = assert_finished(project)
    assert second != first

    project.run("git", "checkout", "-q", "-")
    project.run("dvc", "checkout")
    assert assert_finished(project, pulled=True) == first
    project.run("git", "clone", "-q", "--branch", "longer", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert assert_finished(clone, pulled=True) == second
    assert not run(clone, "dvc")[0]


@pytest.mark.ci
@pytest.mark.slow
def test_a_study_killed_at_random_moments_ends_as_an_undisturbed_one(after, tmp_path):
    script = [sys.executable, ROOT / "tools/kill_and_resume.py", "--clone", tmp_path / "killed"]
    output = after("snakemake").run(*script, "--kills", "3", "--checkpoint-seconds", "0")
    assert output.count(" s into ") == 3
    assert "the same, byte for byte" in output
