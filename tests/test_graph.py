"""Snakemake's jobs, DVC's stages and the package's graph are one graph, for every study."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo
from tiny_study import ROOT, TRANSLATION_STAGES
from tiny_tasks import add_tasks

from unrolled.pipeline.code import code_files

STUDIES = ["params.yaml", *sorted(f"studies/{p.name}" for p in ROOT.glob("studies/*.yaml"))]


def adopt(study, name):
    """Copy a study, with an empty file for each thing that it takes from elsewhere."""
    content = yaml.safe_load(Path(shutil.copy(ROOT / study, name)).read_text())
    ready = [embedding["from"] for embedding in content.get("pretrained", {}).values()]
    for path in map(Path, [*content.get("files", {}).values(), *ready]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def snakemake_jobs(project):
    """By command: inputs and outputs."""
    plan = project.run("snakemake", "--dry-run", "--printshellcmds")
    jobs = {}
    for block in re.split(r"^(?:local)?rule ", plan, flags=re.MULTILINE)[1:]:
        if command := re.search(r"(python3 .*) 2>&1 \| tee logs/", block):
            inputs, outputs = (
                set(re.search(f"{part}: (.*)", block)[1].split(", "))
                for part in ("input", "output")
            )
            jobs[command[1]] = (
                {path for path in inputs if not path.endswith(".outdated")},
                outputs,
            )
    return jobs


def dvc_stages(monkeypatch, project):
    """By command: inputs, outputs and parameter keys. A folder stands for what it holds."""
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", project.environment()["DVC_SITE_CACHE_DIR"])
    with Repo(".") as repo:
        stages = repo.index.stages
    made = [out.def_path for stage in stages for out in stage.outs]

    def contents(path):
        if path.startswith("src/") and Path(path).is_dir():
            return [str(file) for file in Path(path).glob("[!_]*.*")]
        return [out for out in made if Path(out).is_relative_to(path)] or [path]

    return {
        stage.cmd: (
            {p for dep in stage.deps if dep not in stage.params for p in contents(dep.def_path)},
            {out.def_path for out in stage.outs},
            {key for dep in stage.params for key in dep.params or [""]},
        )
        for stage in stages
    }


@pytest.mark.parametrize("study", [*STUDIES, "every kind of stage", "no tasks"])
def test_both_runners_have_the_same_graph(project, monkeypatch, study):
    if study == "every kind of stage":
        project.set("datasets", ["sotu"])
        project.set("pretrained.ready-made", {"from": "inputs/pairs"})
        project.set("continued.more", {"bilm": "bilm", "task": "ner"})
        project.set(
            "stacks", {"two": {"of": ["more", "word2vec"]}, "three": {"of": ["two", "bilm"]}}
        )
        project.set("grid.embeddings", ["random", "ready-made", "three"])
        add_tasks(project)
        project.set("averaged.mlp", {"task": "classification", "embedding": "word2vec"})
        project.set("grid.seeds", [1, 12])
        for section, entries in TRANSLATION_STAGES.items():
            project.set(section, entries)
    elif study == "no tasks":
        grid = "grid: {tasks: [], embeddings: [], seeds: [1]}"
        Path("params.yaml").write_text(f"name: bare\ncompute: {{}}\ndatasets: []\n{grid}\n")
    else:
        adopt(study, "params.yaml")
    dvc = dvc_stages(monkeypatch, project)
    assert snakemake_jobs(project) == {command: stage[:2] for command, stage in dvc.items()}
    keys = {name: set(stage.keys) for name, stage in project.graph().stages.items()}
    assert {command.split()[-1]: stage[2] for command, stage in dvc.items()} == keys


@pytest.mark.parametrize("module", ["tasks.finetune", "data.prepare", "embeddings.word2vec"])
def test_a_stages_code_is_what_python_really_imports(project, module):
    code = f"import json, sys, unrolled.{module}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(project.run(sys.executable, "-c", code))
    files = {
        Path(*name.split(".")[1:], "").as_posix() + ".py" for name in loaded if "unrolled." in name
    }
    real = {Path(file) for file in files if (ROOT / "src/unrolled" / file).exists()}
    without_effect = {Path("errors.py"), Path("job.py"), Path("training/progress_bar.py")}
    assert real - without_effect == set(code_files(module))


def test_a_named_target_asks_for_its_own_stages_only(project):
    def planned(target):
        plan = project.run("snakemake", "--dry-run", "--printshellcmds", target)
        return set(re.findall(r"stage\.py params\.yaml (\S+)", plan))

    copies = {"copy@text", "copy@names", "copy@pairs"}
    assert planned("word2vec") == {*copies, "tokenize@plain", "train_word2vec@word2vec"}
    assert planned("ner") - copies == {
        *("tokenize@plain", "train_bilm@bilm"),
        *("prepare@ner", "score_baseline@ner", "finetune@ner-bilm-1"),
    }


def test_another_study_is_not_merged_with_the_default_one(project):
    adopt("studies/transfer.yaml", "other study.yaml")
    plan = project.run("snakemake", "-np", "--configfile", "other study.yaml")
    assert "stage.py 'other study.yaml' fetch@conll2003" in plan
    assert "tiny" not in plan
    assert "one whole file" in project.run("snakemake", "--config", "name=x", succeed=False)
