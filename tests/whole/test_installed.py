"""The package as a user gets it: an installed wheel, and the walk-through."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fixtures.tiny_study import ROOT, Project, write_inputs


class Installed(Project):
    """Sees the package only where it was installed."""

    site: Path

    def environment(self):
        found = super().environment()
        return found | {
            "PYTHONPATH": str(self.site),
            "PATH": f"{self.site / 'bin'}:{found['PATH']}",
        }


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *alone, "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", *alone, "--target", folder / "site", wheel], check=True)

    def at(root):
        project = Installed(root)
        project.site = folder / "site"
        return project

    found = at(folder).run(sys.executable, "-c", "from unrolled.project import FILES; print(FILES)")
    assert found.startswith(str(folder))
    return at


@pytest.mark.ci
@pytest.mark.slow
@pytest.mark.parametrize("runner", [["snakemake", "--cores", "1"], ["dvc", "repro"]])
def test_an_installed_wheel_goes_from_files_to_a_tagged_sentence(installed, tmp_path, runner):
    write_inputs(tmp_path / "in")
    files = ["--text", "in/text.txt", "--task", "ner", "--train", "in/names.conll"]
    installed(tmp_path).run("unrolled", "init", "my study", *files)
    project = installed(tmp_path / "my study")
    assert not project.run("git", "status", "--porcelain")
    assert "names.conll" not in project.run("git", "ls-files")
    project.set("grid", {"tasks": ["ner"], "embeddings": ["bilm"], "seeds": [1]})
    project.run(*runner)
    assert "Nothing to be done" in project.run("snakemake")
    (tmp_path / "new.txt").write_text("Ada visits New Haven today.")
    found = json.loads(project.run("unrolled", "tag", "best/my-study/ner", "../new.txt", "--json"))
    assert [(s["text"], s["label"]) for s in found["spans"]] == [
        ("Ada", "PER"),
        ("New Haven", "LOC"),
    ]


def shown_as(shown, printed):
    """`...` stands for any text, and a decimal fraction for any other."""
    parts = re.split(r"\.\.\.\n", shown)
    pattern = re.sub(r"\d+\\\.\d+", r"\\d+\\.\\d+", ".*".join(map(re.escape, parts)))
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


def test_what_a_page_shows_is_held_to_what_is_printed():
    shown = "f1 74.44\n...\n6 of 25 ...\n"
    assert shown_as(shown, "f1 8.1\nmore\n6 of 25 stages\n")
    assert not shown_as(shown, "f1 8.1\nmore\n7 of 25 stages\n")
    assert not shown_as(shown, "first\nf1 8.1\n6 of 25 stages\n")
    assert not shown_as("", "a warning\n")


@pytest.mark.ci
@pytest.mark.slow
@pytest.mark.xdist_group("export")  # large groups start first, and this is the longest test
def test_the_walk_through_prints_what_it_shows(installed, tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/sample.py", tmp_path / "own"], check=True)
    page = (ROOT / "docs/walk-through.md").read_text()
    blocks = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    script = "\nprintf '\\0'\n".join(command for command, _ in steps)
    output = installed(tmp_path / "own").run("bash", "-euo", "pipefail", "-c", script)
    (tmp_path / "printed.txt").write_text(output)  # to correct the page by
    for (command, shown), printed in zip(steps, output.split("\0"), strict=True):
        assert shown_as(shown, printed), f"$ {command}\n{printed[-3000:]}"
    assert "because it usually wins" in (tmp_path / "own/mine/reports/mine/report.html").read_text()
