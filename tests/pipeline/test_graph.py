"""Snakemake's jobs, DVC's stages and the package's graph are one graph, for every study."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo
from fixtures.every_stage import add_every_stage
from fixtures.tiny_study import ROOT

from unrolled.pipeline.records import code_digests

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
        if command := re.search(r"(python3 .*) 2>&1 \| tee -i logs/", block):
            inputs, outputs = (
                set(re.search(f"{part}: (.*)", block)[1].replace(" (update)", "").split(", "))
                for part in ("input", "output")
            )
            jobs[command[1]] = (
                {path for path in inputs if not path.startswith(".snakemake/")},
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
        return [out for out in made if Path(out).is_relative_to(path)] or [path]

    return {
        stage.cmd.partition(" --defaults")[0]: (
            {p for dep in stage.deps if dep not in stage.params for p in contents(dep.def_path)},
            {out.def_path for out in stage.outs if not out.def_path.startswith("splits/")},
            {key for dep in stage.params for key in dep.params or [""]}
            | ({"compute"} if "--compute" in stage.cmd else set()),
        )
        for stage in stages
    }


@pytest.mark.parametrize(
    "study",
    [
        *(pytest.param(study, marks=pytest.mark.runners) for study in STUDIES),
        "every kind of stage",
        "no tasks",
    ],
)
def test_both_runners_have_the_same_graph(project, monkeypatch, study):
    if study == "every kind of stage":
        add_every_stage(project)
        project.set("grid.seeds", [1, 12])
    elif study == "no tasks":
        grid = "grid: {tasks: [], embeddings: [], seeds: [1]}"
        Path("params.yaml").write_text(f"name: bare\ndatasets: []\n{grid}\n")
    else:
        adopt(study, "params.yaml")
    dvc = dvc_stages(monkeypatch, project)
    jobs, stages = snakemake_jobs(project), project.graph().stages
    jobs.pop("python3 workflow/scripts/stage.py params.yaml model", None)  # Snakemake's alone
    assert set(jobs) == set(dvc)
    for command, (inputs, outputs) in jobs.items():  # DVC has to wait for whole folders
        assert inputs == set(map(str, stages[command.split()[3]].inputs)) <= dvc[command][0]
        assert outputs == dvc[command][1]
    keys = {name: set(stage.keys) for name, stage in project.graph().stages.items()}
    assert {command.split()[3]: stage[2] for command, stage in dvc.items()} == keys


@pytest.mark.parametrize(
    "module", ["tasks.finetune", "tasks.reading.prepare", "embeddings.word2vec.pretrain"]
)
def test_a_stages_code_holds_what_python_really_imports(project, module):
    code = f"import json, sys, unrolled.{module}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(project.run(sys.executable, "-c", code))
    files = {
        Path(*name.split(".")[1:], "").as_posix() + ".py" for name in loaded if "unrolled." in name
    }
    real = {Path(file) for file in files if (ROOT / "src/unrolled" / file).exists()}
    without_effect = {Path("errors.py"), Path("training/progress.py")}
    code = set(map(Path, code_digests(module)))
    assert real - without_effect - {Path("settings/loading.py")} <= code
    assert (Path("tasks/roles/model.py") in code) == (module == "tasks.finetune")
    assert Path("reporting/report.py") not in code


def test_a_named_target_asks_for_its_own_stages_only(project):
    def planned(target):
        plan = project.run("snakemake", "--dry-run", "--printshellcmds", target)
        return set(re.findall(r"stage\.py params\.yaml (\S+)", plan))

    copies = {"copy@text", "copy@names", "copy@pairs"}
    assert planned("fetch") == copies
    labels = {
        f"{step}@{task}" for step in ("prepare", "hold_out") for task in ("ner", "translation")
    }
    corpus = {*copies, *labels, "tokenize@plain"}
    assert planned("word2vec") == {*corpus, "train_word2vec@word2vec"}
    assert planned("ner") == {
        *corpus,
        "train_bilm@bilm",
        "score_baseline@ner",
        "finetune@ner-bilm-1",
    }


def test_another_study_is_not_merged_with_the_default_one(project):
    adopt("studies/transfer.yaml", "other study.yaml")
    plan = project.run("snakemake", "-np", "--configfile", "other study.yaml")
    assert "stage.py 'other study.yaml' fetch@conll2003" in plan
    assert "tiny" not in plan
    assert "one whole file" in project.run("snakemake", "--config", "name=x", succeed=False)


def test_the_workflow_files_are_what_the_declarations_give():
    files = runpy.run_path(ROOT / "tools/generate_workflow.py")["generated"]()
    tracked = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("workflow/rules/*")}
    on_disk = {name: (ROOT / name).read_text() for name in (*tracked, "Snakefile", "dvc.yaml")}
    assert on_disk == files, "Run `make generate`."
