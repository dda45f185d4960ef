"""What makes a stage run again: every setting is changed in turn, and every default written out."""

import copy
import json
import marshal
import shutil
import subprocess
import time
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest import mock

import pytest
import yaml
from dvc.repo import Repo
from dvc.stage.cache import _can_hash
from fixtures.samples import FIRST
from fixtures.tiny_study import RUNNERS, run
from pins import fingerprint, finished_study
from safetensors.numpy import load_file

from unrolled.errors import UserError
from unrolled.pipeline import recipes, records
from unrolled.pipeline.recipes import changed_keys
from unrolled.pipeline.records import Ledger, read_record
from unrolled.settings.base import Settings
from unrolled.storage import digest

VECTORS = "results/tiny/embeddings/word2vec/weights.safetensors"
SPARE = [3, 400, 0.5, "cp1252", "de", ["a", "b"], [0.5], {}, {"size": 4}, {"a": "b"}]
SPARE += [{"training": {"epochs": [1, 2]}}, {"training": {"epochs": 3}}]


def leaves(value, where=(), annotation=None):
    """Each setting's place, its value with the default filled in, and its type."""
    if isinstance(value, Settings):
        for key, field in type(value).model_fields.items():
            yield from leaves(getattr(value, key), (*where, field.alias or key), field.annotation)
        return
    parts = value.items() if isinstance(value, dict) else ()
    parts = list(enumerate(value) if isinstance(value, list) else parts)
    if parts and all(isinstance(part, Settings | Path) for _, part in parts):
        for key, part in parts:
            yield from leaves(part, (*where, key))
    else:
        yield where, value, annotation


def other_values(value, annotation, names):
    if get_origin(annotation) is Literal:
        found = get_args(annotation)
    elif isinstance(value, bool):
        found = [not value]
    elif isinstance(value, int | float):
        found = [value + 1, value / 2, 0.25]
    elif isinstance(value, Path):
        found = [shutil.copy("params.yaml", "inputs/another file")]
    elif isinstance(value, dict) and value:
        found = [dict(list(value.items())[1:]), *SPARE]
    elif isinstance(value, list | tuple) and value:
        found = [list(value[::-1]), list(value[1:]), [*value, value[0]], [7], *([n] for n in names)]
    else:
        found = []
    return [one for one in (*found, *names, *SPARE) if one != value and one != _plain(value)]


def _plain(value):
    return list(value) if isinstance(value, tuple) else value


def with_value(written, where, value):
    node = written = copy.deepcopy(written)
    for key, inner in pairwise(where):
        empty = [{}] if isinstance(inner, int) else {}
        node = node[key] if isinstance(node, list) else node.setdefault(key, empty)
    node[where[-1]] = _plain(value)
    return written


def once_for_equal_studies(plan):
    plans = {}

    def planned(study):
        key = study.model_dump_json(), study.model_dump_json(exclude_unset=True)
        if key not in plans:
            plans[key] = plan(study)
        return plans[key]

    return planned


def once_in_a_row(dump):
    """Every caller gets a copy, since some change it."""
    latest = {}

    def dumped(study, filled):
        if latest.get(filled, [None])[0] is not study:
            latest[filled] = study, marshal.dumps(dump(study, filled))
        return marshal.loads(latest[filled][1])

    return dumped


class Walk:
    """Asks the ledger, which Snakemake obeys, and DVC about parameters that it holds in memory."""

    def __init__(self, project, monkeypatch):
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("DVC_SITE_CACHE_DIR", project.environment()["DVC_SITE_CACHE_DIR"])
        self.project, self.before = project, project.graph()
        self.written = self.now = self.before.study.model_dump(exclude_unset=True, by_alias=True)
        with Repo(".") as repo:
            self.dvc = {stage.addressing: stage for stage in repo.index.stages}
        monkeypatch.setattr("unrolled.settings.loading.parse_yaml", self.parsed)
        monkeypatch.setattr("dvc.dependency.param.load_path", lambda *_, **__: self.now)
        for stage in self.dvc.values():
            for keys in stage.params:
                keys.save()
        # Each setting's ledger would otherwise work these out again for every stage.
        self.digest = cache(digest)
        monkeypatch.setattr(records, "digest", self.digest)
        monkeypatch.setattr(recipes, "plan", once_for_equal_studies(recipes.plan))
        monkeypatch.setattr(recipes, "_dumped", once_in_a_row(recipes._dumped))

    def parsed(self, path, parser):
        return self.now if path.name == "params.yaml" else yaml.safe_load(path.read_text())

    def first_valid(self, where, values):
        for value in values:
            self.now = with_value(self.written, where, value)
            try:
                return self.project.graph()
            except UserError:
                continue
        return None

    def started_by_dvc(self, stage):
        old = self.before.stages.get(stage.name)
        if old is None or old.output != stage.output:
            return True
        if (
            "--compute" in self.dvc[stage.name].cmd
            and self.now["compute"] != self.written["compute"]
        ):
            return True  # it is part of the command
        keys = self.dvc[stage.name].params
        return any(own.workspace_status() for own in keys) or self.has_new_inputs(stage)

    def has_new_inputs(self, stage):
        return set(stage.inputs) != set(self.before.stages[stage.name].inputs)

    def assert_same_result(self, stage, exactly):
        def result():
            return digest(stage.output) if exactly else fingerprint(stage.output)[1]

        before = result()
        self.build(stage, force=True)
        assert result() == (before if exactly else pytest.approx(before, abs=0.01)), stage.name
        self.now = self.written
        self.build(stage, force=not exactly)

    def build(self, stage, force):
        with mock.patch.object(records, "digest", digest):
            self.project.build(stage.name, force=force)
        self.digest.cache_clear()


def assert_every_change_reruns_the_right_stages(walk):
    """The oracle is what a stage's function is given, since it sees nothing else."""
    study, changed = walk.before.study, 0
    names = [name for name in walk.before.targets() if name != "all"]
    names += [*study.sources, *study.corpora]
    given = {name: repr(stage.arguments) for name, stage in walk.before.stages.items()}
    assert not any(map(_can_hash, walk.dvc.values()))  # the run cache would answer for them
    for where, value, annotation in leaves(study):
        if not (graph := walk.first_valid(where, other_values(value, annotation, names))):
            # A name may have no rival, and these are tied to another key.
            tied = where[-1] in ("format", "shared", "refit", "variations", "with_teacher")
            assert tied or not isinstance(value, int | float), where
            continue
        changed, ledger = changed + 1, Ledger(graph)
        attempt, proven = walk.now, set()
        for name, stage in graph.stages.items():
            walk.now, old = attempt, walk.before.stages.get(name)
            given_more = given.get(name) != repr(stage.arguments)
            if ledger.changes(stage):
                assert given_more or (old.output, old.version) != (stage.output, stage.version), (
                    f"{where} reruns {name} for nothing"
                )
                assert walk.started_by_dvc(stage), f"DVC misses {where} in {name}"
            elif given_more and stage.kind.name not in proven:
                walk.assert_same_result(stage, exactly=where != ("compute", "threads"))
                proven.add(stage.kind.name)
    assert changed > 150


@pytest.mark.runners
def test_a_change_to_any_setting_reruns_the_right_stages_or_changes_nothing(after, monkeypatch):
    assert_every_change_reruns_the_right_stages(Walk(after("dvc"), monkeypatch))


@pytest.mark.slow
def test_the_same_holds_for_every_kind_of_stage(tmp_path, monkeypatch):
    assert_every_change_reruns_the_right_stages(Walk(finished_study(tmp_path / "all"), monkeypatch))


def test_writing_out_any_default_reruns_nothing(after, monkeypatch):
    walk = Walk(after("dvc"), monkeypatch)
    for where, value, _ in leaves(walk.before.study):
        ledger = Ledger(graph := walk.first_valid(where, [value, "auto"]))  # which is held as 0
        for stage in graph.stages.values():
            assert not ledger.differences(stage, read_record(stage.record)), where


def test_a_default_counts_where_it_overrides_something(project):
    def changes(name, key, value):
        project.set(key, value)
        graph = project.graph()
        return Ledger(graph).differences(graph.stages[name], recorded[name])

    (shelf := Path("data/catalog/shelf")).mkdir()
    (shelf / "dataset.yaml").write_text("{title: a, terms: b, citation: c, layout: {language: de}}")
    project.set("datasets", ["shelf"])
    project.set("corpora.plain.text", {"source": "shelf"})
    project.set("pretrained.saved", {"from": str(FIRST / "models/ner")})
    project.set("variants.warm", {"task": "ner", "embedding": "saved"})
    project.set("tasks.translation.sweep", {"training": {"optimizer": ["adamw", "sgd"]}})
    graph = project.graph()
    recorded = {name: Ledger(graph).recipe(stage) for name, stage in graph.stages.items()}

    assert not changes("tokenize@plain", "corpora.plain.text.encoding", "utf-8")
    assert changes("tokenize@plain", "corpora.plain.text.language", "en") == ["parameters"]
    assert not changes("finetune@ner-bilm-1", "tasks.ner.model.dropout", 0.3)
    assert changes("finetune_variant@warm", "tasks.ner.model.dropout", 0.3) == ["parameters"]
    decay = "tasks.translation.training.weight_decay"
    assert changes("finetune_variant@translator", decay, 0.01) == ["parameters"]


@pytest.mark.runners
@pytest.mark.parametrize("runner", RUNNERS)
def test_how_the_work_is_done_retrains_nothing_even_after_a_pull(after, runner):
    project = after(runner)
    shutil.rmtree(project.root / "results/tiny/.work")
    project.set("compute", {"device": "auto", "threads": 1, "checkpoint_seconds": 5})
    project.set("bilm.bilm.seed", 1)
    before = digest(project.root / "records")
    assert not run(project, runner)[1]
    assert digest(project.root / "records") == before


@pytest.mark.runners
def test_dvc_never_restores_a_model_of_another_size(after):
    project, stage = after("dvc"), "train_word2vec@word2vec"
    project.set("word2vec.word2vec.size", 12)
    project.run("dvc", "repro", stage)
    assert load_file(project.root / VECTORS)["vectors"].shape[1] == 12
    project.commit()
    project.run("dvc", "exp", "run", "-S", "word2vec.word2vec.size=6", stage)
    assert load_file(project.root / VECTORS)["vectors"].shape[1] == 6


@pytest.mark.runners
def test_an_edit_while_dvc_trains_is_not_taken_for_trained(after):
    project, stage = after("dvc"), "train_word2vec@word2vec"
    project.set("word2vec.word2vec.size", 12)
    options = {"cwd": project.root, "env": project.environment(), "stderr": subprocess.PIPE}
    with subprocess.Popen(["dvc", "repro", stage], text=True, **options) as process:
        work = project.root / "results/tiny/.work" / stage
        while process.poll() is None and not list(work.glob("unfinished-*")):
            time.sleep(0.01)
        project.set("word2vec.word2vec.size", 6)
        assert "changed while it ran" in process.communicate()[1]
    assert process.returncode
    project.run("dvc", "repro", stage)
    assert load_file(project.root / VECTORS)["vectors"].shape[1] == 6


def test_a_record_holds_the_defaults_and_sees_one_change(project):
    def changes(name, edit):
        stage = graph.stages[name]
        record = json.loads(json.dumps(Ledger(graph).recipe(stage)))
        edit(record["parameters"][stage.keys[0]])
        found = Ledger(graph).differences(stage, record)
        return found + changed_keys(stage, record) if found else found

    graph, name = project.graph(), "finetune@ner-bilm-1"
    assert changes(name, lambda task: task["model"].update(dropout=0.5)) == [
        "parameters",
        "tasks.ner.model.dropout, whose default changed",
    ]
    assert changes("tokenize@plain", lambda corpus: corpus["text"][0].update(language="de"))
    assert changes("report", lambda study: study["report"].update(examples=1))
    assert not changes(name, lambda task: task["model"].pop("dropout"))  # a key that is new
    assert not changes(name, lambda task: task["model"].update(gone=1))  # and one that is gone
    assert not changes(name, lambda task: task.update(shrink_dev=False))  # it has all its labels
    assert not changes("prepare@ner", lambda kind: None)
    assert not changes("tokenize@plain", lambda corpus: corpus["text"][0].pop("language"))


@pytest.mark.runners
def test_dvc_sees_the_precision_and_needs_no_compute_section(after):
    project, stage = after("dvc"), "train_bilm@bilm"
    parameters = yaml.safe_load((path := project.root / "params.yaml").read_text())
    del parameters["compute"]
    path.write_text(yaml.safe_dump(parameters))
    assert not run(project, "dvc", stage)[1]
    project.set("compute.precision", "float32")
    assert run(project, "dvc", stage)[1] == {stage}
