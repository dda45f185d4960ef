"""Teachers label raw text, and students learn from it, with no leaks."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pytest
import torch
import yaml
from fixtures.teaching import LABELS, PUPIL, STUDY, Killed, dying, set_up
from fixtures.tiny_encoder import add_modules, write_encoder
from fixtures.tiny_study import PEOPLE, PLACES, Project, needed, run, tagged_sentences, write_inputs
from safetensors.torch import load_file

import unrolled
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan, tag_set, to_tags
from unrolled.errors import UserError
from unrolled.pipeline.run import run_shard
from unrolled.project.new_project import write_project
from unrolled.project.own_data import OwnData
from unrolled.project.teaching import Plan
from unrolled.runtime.decoders import in_scheme
from unrolled.scoring.results import Results
from unrolled.storage import digest
from unrolled.tasks.kind import metric_of
from unrolled.tasks.model import network_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.word_network import WordNetwork
from unrolled.teaching import label, raw_text, student
from unrolled.teaching.raw_text import RawText

pytestmark = pytest.mark.xdist_group("transformers")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    project = set_up(Project.create(tmp_path_factory.mktemp("taught") / "project"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw_text, "CHUNK", 300)
        project.build(*needed(project, "report"))
    return project


@pytest.fixture
def copy(taught, tmp_path):
    return taught.copy(tmp_path / "copy")


def test_a_student_learns_from_its_teacher_alone(taught):
    scores = [row for row in taught.scores() if (row["split"], row["metric"]) == ("test", "f1")]
    own = [float(row["value"]) for row in scores if row["system"] == "pupil"]
    assert len(own) == 4
    assert min(own) > 75


def test_the_report_has_size_and_speed_and_the_best_model_is_small(taught):
    page = (taught.root / "reports/tiny/tables.md").read_text()
    part = page.partition("teacher and student")[2].partition("###")[0]
    rows = [line.strip("| ").split(" | ") for line in part.splitlines() if line.startswith("|")][2:]
    assert [row[:2] for row in rows] == [
        ["no pretraining", "from scratch"],
        ["wise", "teacher"],
        ["pupil", "student"],
    ]
    assert all(float(row[-1].replace(",", "")) > 0 for row in rows)
    assert "Each fraction is of a fold's training labels" in page
    assert re.search("pupil is .* wise", page.partition("## Method")[0])

    from unrolled.scoring.best import best_models

    runs = {
        Path(name): Results.load(taught.root / name)
        for name in ("results/tiny/variants/wise", PUPIL)
    }
    assert best_models(runs, {"ner": "f1"})["ner"].folder == Path(PUPIL)
    assert not best_models(dict([next(iter(runs.items()))]), {"ner": "f1"})


def test_the_report_scores_a_student_in_other_cases_and_with_its_teachers_help(taught):
    page = (taught.root / "reports/tiny/tables.md").read_text()
    assert "| system | labels | as written | lower case | capitals |" in page
    assert "| system | labels | 0% | 10% | 20% | 30% | 100% |" in page
    assert (taught.root / "reports/tiny/asking-ner.png").exists()
    model, gold = unrolled.load(taught.root / PUPIL)._predictor, taught.root / PUPIL / "test.jsonl"
    rows = map(json.loads, gold.read_text().splitlines())
    lower = [Sentence([w.lower() for w in r["words"]], r["spans"], r["document"]) for r in rows]
    expected = metric_of("tagging", lower, "f1").score(model.predict(lower))
    details = Results.load(taught.root / PUPIL).details["runs"][0]
    assert details["recased"]["lower case"] == pytest.approx(expected, abs=1e-3)


def test_a_student_is_shown_its_share_of_text_in_each_case(copy, monkeypatch):
    shown, real = Counter(), WordNetwork.inputs

    def noting(network, sentences):
        texts = map(" ".join, sentences if network.training else ())
        shown.update((text.islower(), text.isupper()) for text in texts)
        return real(network, sentences)

    monkeypatch.setattr(WordNetwork, "inputs", noting)
    copy.set("students.pupil.recased", 0.4)
    copy.set("compute.checkpoint_seconds", 60)
    copy.build("teach@pupil")
    shares = [shown[case] / shown.total() for case in ((True, False), (False, True))]
    assert shares == pytest.approx([0.2, 0.2], abs=0.03)


def test_a_student_needs_neither_its_teacher_nor_transformers(taught, tmp_path):
    shutil.copytree(taught.root / PUPIL, tmp_path / "alone")
    code = "import sys; sys.modules.update(transformers=None, huggingface_hub=None)\n"
    code += "import unrolled; print(unrolled.load('alone').tag('Ada visits Oslo.'))"
    assert "label='LOC'" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


def test_no_folds_dev_or_test_is_labelled_or_in_the_vocabulary(taught):
    text = RawText(taught.root / "data/prepared/tiny/unlabelled/raw")
    assert text.about["removed"] > 0
    for data in TaskData(taught.root / "data/prepared/tiny/tasks/ner").folds():
        held = {one.text for split in ("dev", "test") for one in data.examples(split)}
        met = {one.text for chunk in text.chunks for one in text.examples(chunk, data)}
        assert len(met) > 50
        assert not met & held


def test_each_run_is_labelled_by_the_teacher_of_its_own_fold_and_fraction(taught):
    text, found = RawText(taught.root / "data/prepared/tiny/unlabelled/raw"), set()
    teacher = taught.root / "results/tiny/variants/wise"
    for data in TaskData(taught.root / "data/prepared/tiny/tasks/ner").folds():
        for key in (f"{fraction}-fold{data.about['fold']}" for fraction in (1, 0.5)):
            model = network_of("tagging").load(teacher / "models" / key)
            stored = load_file(taught.root / LABELS / key / "000001.safetensors")["chances"].float()
            examples = text.examples("000001", data)
            expected = torch.tensor(model.decoder().probabilities(examples, model.scores(examples)))
            torch.testing.assert_close(stored, expected, atol=0.02, rtol=0)
            found.add(stored.numpy().tobytes())
    assert len(found) == 4


def test_a_kill_or_shards_change_no_byte_of_the_labels(copy, monkeypatch):
    before, files = (
        digest(copy.root / LABELS),
        len(list(copy.root.glob(f"{LABELS}/*/*.safetensors"))),
    )
    shutil.rmtree(copy.root / "results/.cache")
    calls = dying(monkeypatch, label, "_labels", after=4)
    with pytest.raises(Killed):
        copy.build("label_text@pupil", force=True)
    copy.set("students.pupil.shards", 3)
    with chdir(copy.root):
        graph = copy.graph()
        for index in (2, 0, 1):
            run_shard(graph, graph.stages["label_text@pupil"], index, force=True)
    assert len(calls) == files + 1
    copy.build("label_text@pupil", force=True)
    assert len(calls) == files + 1
    assert digest(copy.root / LABELS) == before


def test_a_kill_changes_no_byte_of_the_student(copy, monkeypatch):
    copy.set("students.pupil", STUDY["students.pupil"] | {"gold_share": 0.3, "vector_weight": 1})
    copy.set("students.pupil.change", {"fractions": [1], "training": {"epochs": 1.3}})
    copy.build("label_text@pupil", "teach@pupil")
    before = digest(copy.root / PUPIL)
    dying(monkeypatch, student.Distilling, "loss", after=35)
    with pytest.raises(Killed):
        copy.build("teach@pupil", force=True)
    copy.build("teach@pupil", force=True)
    assert digest(copy.root / PUPIL) == before


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("variants.wise.seed", 2, "another seed"),
        ("variants.wise.change.fractions", [1], "not trained on 0.5"),
        ("variants.wise.change.refit", True, "refitted on dev"),
        ("variants.wise.change.shrink_dev", False, "more dev labels"),
        ("students.pupil.teachers", ["wize"], "Did you mean 'wise'"),
        ("students.pupil.system", "wise", "another run has its task"),
        ("students.pupil.task", "translation", "can be taught"),
    ],
)
def test_a_teacher_that_saw_other_labels_is_refused(project, key, value, message):
    for pair in (*STUDY.items(), (key, value)):
        project.set(*pair)
    with pytest.raises(UserError, match=rf"params\.yaml:\d+: .*{message}"):
        project.graph()


def test_raw_text_for_a_task_that_cannot_use_it_is_refused(project):
    project.set("tasks.questions", {"kind": "answering", "data": {"source": "text"}})
    project.set("unlabelled.raw", {"task": "questions", "text": "text"})
    with pytest.raises(UserError, match=r"params\.yaml:\d+: unlabelled.raw.task: .*can be taught"):
        project.graph()


@pytest.mark.parametrize(("given", "wanted"), [("bio", "bioes"), ("bioes", "bio")])
def test_probabilities_are_converted_between_schemes(given, wanted):
    sure = [WordSpan(3, 6, "A"), WordSpan(6, 7, "A")]
    readings = {0.5: [WordSpan(0, 2, "A")], 0.3: [WordSpan(0, 1, "A")], 0.2: [WordSpan(1, 3, "B")]}

    def marginals(scheme):
        tags = tag_set(["A", "B"], scheme)
        paths = {p: to_tags(spans + sure, 7, scheme) for p, spans in readings.items()}
        return tags, sum(p * torch.eye(len(tags))[[*map(tags.index, x)]] for p, x in paths.items())

    (tags, chances), (other, expected) = marginals(given), marginals(wanted)
    assert in_scheme(chances.numpy(), tags, other) == pytest.approx(expected.numpy(), abs=1e-6)


def gathered(project, text, task="ner", **settings):
    (project.root / "inputs/text.txt").write_text(text)
    source = {"source": "text", "format": "lines"}
    project.set("unlabelled.raw", {"task": task, "text": source, **settings})
    project.build(*needed(project, "gather_text@raw"))
    raw = RawText(project.root / "data/prepared/tiny/unlabelled/raw")
    data = TaskData(project.root / "data/prepared/tiny/tasks" / task)
    return [one for chunk in raw.chunks[2:] for one in raw.examples(chunk, data)]


def test_test_text_is_removed_however_it_is_spelt_or_split(project):
    held = "It 's said that the old road to Oslo was shut for a long-term repair ."
    (project.root / "inputs/test.conll").write_text(
        "".join(f"{w} O\n" for w in held.split())
        + "\nNo O\nway O\n! O\n\nwhy O\nnot O\ngo O\non O\n"
    )
    project.set("files.names", "inputs")
    project.set("tasks.ner.data", {"source": "names", "train": "names.conll", "test": "test.conll"})
    lines = [
        "IT’S SAID THAT THE OLD ROAD TO OSLO WAS SHUT FOR A LONG - TERM REPAIR",
        "We hear that the old road to Oslo was shut for a week.",
        "No way.",
        "Then he asked. Why not? Go on!",
        "I say why not go on with it.",
        "The old road is open.",
    ]
    assert [one.text for one in gathered(project, "\n".join(lines))] == [
        "Then he asked .",
        "The old road is open .",
    ]


def test_a_budget_goes_to_the_text_that_is_most_like_the_tasks(project):
    lines = [f"Zoe visits Bern {n} today." if n % 4 else f"Ada visits Lima {n}." for n in range(20)]
    lines = [line for one in lines for line in ("whisk three eggs with some milk", one)]
    found = gathered(project, "\n".join(lines), words=60)
    assert 54 < sum(len(one.words) for one in found) <= 60
    assert all("visits" in one.words for one in found)


def test_raw_text_is_split_as_the_labels_are(project):
    project.set("tasks.ner.data.tokenizing", ["whole_posts", "handles", "whole_clitics"])
    found = gathered(project, "It's @ada! She came. #oslo\nnot yet")
    assert [one.text for one in found] == ["It's @ada ! She came . #oslo", "not yet"]


def write_intents(path):
    draw, rows = random.Random(0), ["text,label"]
    for number in range(300):
        intent = draw.choice(["visits", "leaves", "likes"])
        rows.append(f"{draw.choice(PEOPLE)} {intent} {draw.choice(PLACES)} {number},{intent}")
    path.write_text("\n".join(rows))


def test_a_few_examples_a_class_teach_a_classifier(project):
    write_intents(set_up(project).root / "inputs/intents.csv")
    project.set("files.intents", "inputs/intents.csv")
    task = {"kind": "classification", "data": {"source": "intents", "per_class": 8}, "tfidf": True}
    task |= {"model": {"hidden": 8, "characters": None}, "training": {"learning_rate": 0.03}}
    project.set("tasks.intents", task)
    change = {"model": {"layers": 0, "pooling": "mean"}, "training": {"epochs": 40}}
    project.set("variants.wise", {"task": "intents", "embedding": "encoder", "change": change})
    project.set("unlabelled.raw", {"task": "intents", "variations": 1})
    project.set("students.pupil", STUDY["students.pupil"] | {"task": "intents", "vector_weight": 1})
    project.build(*needed(project, "teach@pupil"), "score_baseline@intents")
    data = TaskData(project.root / "data/prepared/tiny/tasks/intents")
    assert set(Counter(one.label for one in data.examples("train")).values()) == {8}
    assert [len(data.examples(split)) for split in ("dev", "test")] == [3, 30]
    assert len(data.spare()) == 240 - 24
    for folder, system in ((PUPIL, "pupil"), ("results/tiny/baselines/intents", "tfidf")):
        found = {
            (s.system, s.split, s.metric): s for s in Results.load(project.root / folder).scores
        }
        assert found[system, "test", "accuracy"].value > 80


def test_a_shrunk_dev_is_all_that_picks_the_weights(project, monkeypatch):
    from unrolled.tasks import trainer

    seen, real = [], trainer.Supervised
    monkeypatch.setattr(
        trainer, "Supervised", lambda *given: seen.append(len(given[2])) or real(*given)
    )
    project.set("grid.embeddings", ["random"])
    project.set("tasks.ner.fractions", [0.3, 1])
    project.set("tasks.ner.shrink_dev", True)
    project.build(*needed(project, "finetune@ner-random-1"))
    whole = len(TaskData(project.root / "data/prepared/tiny/tasks/ner").examples("dev"))
    assert seen == [whole, round(0.3 * whole)]


@pytest.fixture
def planned(tmp_path):
    write_intents(tmp_path / "intents.csv")
    paths = {"text": [], "train": [tmp_path / "intents.csv"], "dev": [], "test": []}
    return lambda teacher: Plan.make(OwnData.read(paths, "classification", {}), str(teacher), 20)


def test_init_tries_a_teacher_and_leaves_its_layers_to_the_default(planned, tmp_path):
    own = write_encoder(tmp_path / "own")
    plan = planned(own)
    write_project(tmp_path / "mine", plan.data, plan)
    written = yaml.safe_load((tmp_path / "mine/params.yaml").read_text())
    assert set(written["transformers"]["encoder"]) == {"model", "revision"}
    (tmp_path / "bad").mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(own / name, tmp_path / "bad")
    with pytest.raises(UserError, match="bad: has no tokenizer"):
        planned(tmp_path / "bad")


def test_init_copies_a_teachers_folder_into_the_project(planned, tmp_path):
    own = add_modules(write_encoder(tmp_path / "private/own"), {}, "Dense")
    (own / "notes.txt").touch()
    plan = planned(own)
    write_project(tmp_path / "mine", plan.data, plan)
    written = (tmp_path / "mine/params.yaml").read_text()
    assert "private" not in written
    (own / "notes.txt").unlink()
    assert digest(
        tmp_path / "mine" / yaml.safe_load(written)["transformers"]["encoder"]["model"]
    ) == digest(own)


def test_init_plans_for_the_cores_that_it_may_use(planned, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0}, raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert planned(write_encoder(tmp_path / "own")).cores == 1


@pytest.mark.runners
def test_init_teaches_a_student_by_a_real_encoder_in_shards(tmp_path):
    write_inputs(tmp_path / "in")
    files = ["--text", "in/text.txt", "--task", "ner", "--train", "in/names.conll"]
    teacher = ["--teacher", "sentence-transformers/all-MiniLM-L6-v2", "--minutes", "10"]
    said = Project(tmp_path).run("unrolled", "init", "mine", *files, *teacher)
    assert "apache-2.0" in said
    project = Project(tmp_path / "mine")
    written = yaml.safe_load((project.root / "params.yaml").read_text())
    assert len(written["transformers"]["encoder"]["revision"]) == 40
    for section in ("corpora", "word2vec", "bilm", "stacks"):
        project.set(section, {})
    project.set("grid.tasks", [])
    project.set("grid.embeddings", ["random"])
    project.set("tasks.ner.data.folds", 2)
    project.set("variants.teacher.change.fractions", [1])
    project.set("students.student.shards", 2)
    assert (
        project.run("snakemake", "--printshellcmds").count("label_text@student --version 2 --shard")
        == 2
    )
    assert not run(project, "snakemake")[0]
    assert (
        json.loads((project.root / "best/mine/chosen.json").read_text())["tasks"]["ner"]["system"]
        == "student"
    )
    (tmp_path / "new.txt").write_text("Ada visits New Haven today.")
    found = json.loads(project.run("unrolled", "tag", "best/mine/ner", "../new.txt", "--json"))
    assert [span["text"] for span in found["spans"]] == ["Ada", "New Haven"]


@pytest.mark.slow
def test_ten_times_the_text_takes_hardly_more_memory_to_label(copy):
    copy.set("students.pupil.change.fractions", [1])
    peaks = []
    for count in (3000, 30_000):
        lines = (
            f"{' '.join(w for w, _ in s)} {n}" for n, s in enumerate(tagged_sentences(count, 5))
        )
        (copy.root / "inputs/text.txt").write_text("\n".join(lines))
        copy.build("copy@text", "gather_text@raw")
        command = [sys.executable, "workflow/scripts/stage.py", "params.yaml", "label_text@pupil"]
        process = subprocess.Popen(command, cwd=copy.root, env=copy.environment())
        _, status, usage = os.wait4(process.pid, 0)
        assert not status
        peaks.append(usage.ru_maxrss)
    assert peaks[1] < 1.1 * peaks[0]
