"""`init` from the names of classes, from silver labels, and with texts that are out of scope."""

import csv
import json
import random
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from fixtures.commands import run
from fixtures.data_files import jsonl, made_up
from fixtures.own_project import started
from fixtures.tiny_encoder import add_modules, write_encoder
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data.examples import Labelled, Sentence
from unrolled.errors import UserError
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.pipeline import early
from unrolled.scoring.results import Results
from unrolled.storage import read_json
from unrolled.tasks.model import Unchecked
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Trainer

CLASSES = ["Chen", "Lima", "Oslo"]
BEST, EXPORT = "best/mine/classification", "exports/mine/classification"
together = pytest.mark.xdist_group("no labels")


def about(rng, name):
    words = rng.choices(["visits", "leaves", "likes", "today", "again"], k=rng.randint(2, 5))
    return " ".join(rng.sample([*words, *[name] * 5], len(words) + 5))


def build(project):
    project.build(*project.graph().stages)
    return (project.root / "reports/mine/tables.md").read_text()


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("named"), random.Random(0)
    (folder / "text.txt").write_text("".join(f"{about(rng, name)}\n" for name in CLASSES * 350))
    (folder / "other.txt").write_text("".join(f"{made_up(rng)}\n" for _ in range(12)))
    with (folder / "text.txt").open("a") as file:
        file.write((folder / "other.txt").read_text())
    add_modules(write_encoder(folder / "encoder"), {"pooling_mode_mean_tokens": True})
    (folder / "classes.txt").write_text("".join(f"{x}\t{x} {x} {x}\n" for x in CLASSES))
    project, _ = started(folder, "--classes", "classes.txt", "--out-of-scope", "other.txt")
    project.set("students.student.change.model.hidden", 16)
    with chdir(project.root):
        project.build("train_final@classification")
        early.publish(project.graph())
        first = unrolled.load(EXPORT).classify([about(rng, name) for name in CLASSES * 20])
        unscored = build(project)
        said = run("suggest", BEST, "inputs/text", "-n", 40, "--out", "round")
        rows = list(
            csv.DictReader(Path("round/suggestions.csv").read_text("utf-8-sig").splitlines())
        )
        with Path("inputs/labels/train/round.csv").open("w") as file:
            (writer := csv.DictWriter(file, list(rows[0]))).writeheader()
            for row in rows:
                label = next(name for name in CLASSES if name in row["text"])
                writer.writerow(row | {"label": label, "reviewed": "x"})
        project.set("tasks.classification.keep", "student")
        return project, first, unscored, said, build(project)


@together
def test_names_alone_give_an_exported_student_and_a_report_with_no_score(named):
    _, first, unscored, _, _ = named
    assert np.mean([one.label == x for one, x in zip(first, CLASSES * 20, strict=True)]) > 0.9
    assert "## Nothing has been scored: classification" in unscored
    assert "accuracy" not in unscored
    raw = (named[0].root / "data/prepared/mine/unlabelled/raw").glob("*.jsonl")
    assert not any("Then" in path.read_text() for path in raw)  # the texts that are out of scope


@together
def test_the_first_suggestions_come_back_and_score_the_model(named):
    project, _, _, said, scored = named
    data = TaskData(project.root / "data/prepared/mine/tasks/classification")
    assert "picked by chance" in said
    assert [len(fold.examples("test")) for fold in data.folds()] == [10] * 4
    assert "Nothing has been scored" not in scored and "is the mean of 4 folds" in scored
    with chdir(project.root):
        assert "by chance" not in run("suggest", BEST, "inputs/text", "-n", 5, "--out", "later")


@together
@pytest.mark.parametrize("folder", [BEST, "results/mine/baselines/classification/runs/tfidf-1"])
def test_a_classifier_and_its_export_say_what_is_in_scope(named, folder, tmp_path, capsys):
    rng, source = random.Random(1), named[0].root / folder
    inside, outside = [about(rng, x) for x in CLASSES * 10], [made_up(rng) for _ in range(30)]
    export_model(source, tmp_path / "export", Export(), [])
    model, exported = unrolled.load(source), unrolled.load(tmp_path / "export")
    answers = [one["in_scope"] for one in exported.predict([*inside, *outside, " "])]
    assert sum(answers[:30]) >= 26 and sum(answers[30:]) <= 4 and answers[-1] is False
    examples = [Labelled(text.split()) for text in inside + outside]
    own, theirs = (m._predictor.scorer.scores_and_likeness(examples)[1] for m in (model, exported))
    assert theirs == pytest.approx(own, abs=1e-3)
    assert [one[0].in_scope for one in exported.rank(inside + outside)] == answers[:-1]
    printed = run("classify", tmp_path / "export", "--json", given=outside[0])
    assert json.loads(printed)["in_scope"] is answers[30]
    for texts in (inside, outside):
        (tmp_path / "a.jsonl").write_text(jsonl({"text": t, "label": "Oslo"} for t in texts))
        exported.evaluate(tmp_path / "a.jsonl")
        assert ("texts unlike those" in capsys.readouterr().err) == (texts is outside)
    lines = "\n".join([*inside, " ", *outside])
    done = CliRunner().invoke(app, ["classify", str(tmp_path / "export")], input=lines)
    assert done.stderr.endswith(f"(--json says which): {answers[:-1].count(False)}\n")
    assert len(done.stdout.splitlines()) == 61


@together
def test_the_report_has_a_row_for_each_classifiers_scope(named):
    section = named[4].partition("### classification: out of scope")[2].partition("\n#")[0]
    assert all(f"| {system} |" in section for system in ("tfidf", "teacher", "student"))
    assert "not measured" not in section


def visits(rng, count, wrong=0):
    for number in range(count):
        who, where = rng.choice(["Ada", "Chen"]), rng.choice(["Lima", "Oslo"])
        entities = [[who, "PER"], [where, "PER" if number < wrong else "LOC"]]
        yield {"text": f"{who} visits {where} {made_up(rng)}", "entities": entities}


def with_silver(folder, *arguments):
    rng = random.Random(0)
    (folder / "text.txt").write_text("".join(f"{row['text']}\n" for row in visits(rng, 40)))
    (folder / "silver.jsonl").write_text(jsonl(visits(rng, 120, wrong=3)))
    (folder / "checked.jsonl").write_text(jsonl(visits(rng, 24)))
    project, _ = started(folder, "--task", "ner", "--silver", "silver.jsonl", *arguments)
    project.set("variants.teacher.change.training", {"epochs": 6, "learning_rate": 0.02})
    project.set("students.student.change.training", {"epochs": 6, "learning_rate": 0.03})
    return project


def test_the_report_says_whether_silver_labels_pay_and_the_audit_finds_the_wrong_ones(tmp_path):
    project = with_silver(tmp_path, "--train", "checked.jsonl")
    project.set("variants.teacher.change.fractions", [1])
    assert "points ahead of the same system without them" in build(project)
    verdicts = read_json(project.root / "reports/mine/verdicts.json")["verdicts"]
    assert ("teacher", "without-silver") in {(one["system"], one["over"]) for one in verdicts}
    with (project.root / "results/mine/audits/train/silver.csv").open() as file:
        assert sorted(int(row["number"]) for row in list(csv.DictReader(file))[:3]) == [1, 2, 3]


def test_silver_labels_alone_teach_a_student_that_is_not_scored(tmp_path):
    report = build(project := with_silver(tmp_path))
    assert "Nothing has been scored" in report and "120 examples whose labels no person" in report
    assert "Silver labels to check first" in report
    scores = unrolled.load(project.root / "exports/mine/ner").evaluate(tmp_path / "checked.jsonl")
    assert scores["f1"] > 90
    assert "No person checked 120" in (project.root / "exports/mine/ner/README.md").read_text()


def test_a_test_set_alone_scores_what_silver_labels_taught(tmp_path):
    project = with_silver(tmp_path, "--test", "checked.jsonl")
    for key in ("variants.teacher.seeds", "students.student.seeds", "grid.seeds"):
        project.set(key, [1])
    assert "Its test f1 is" in build(project)
    scores = Results.load(project.root / "results/mine/students/student").scores
    assert {score.split for score in scores} == {"test"} and scores[0].value > 90


def test_a_label_that_the_checked_examples_lack_is_not_forgotten():
    common, rare = (Sentence(["a"], [(0, 1, label)]) for label in ("A", "B"))
    trainer = Trainer(None, None, 1, None, None, None, seed=1)
    first, last = trainer.curriculum([common] * 12, Unchecked([], [common, rare] * 50, []))
    assert (len(first), last.count(common), last.count(rare)) == (100, 12, 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--classes c.txt --text t.txt", "Add --text and --teacher auto"),
        ("--classes c.txt --task ner --train n.jsonl", "--classes is for classification"),
        ("--out-of-scope t.txt --train n.jsonl", "is for classification, multilabel"),
        ("--out-of-scope t.txt", "A task needs labels"),
        ("--silver t.txt", "does not look labelled"),
        ("--classes c.txt --text t.txt --teacher encoder", "no sentence encoder"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, arguments, message):
    rng = random.Random(0)
    (tmp_path / "c.txt").write_text("a\nb\n")
    (tmp_path / "t.txt").write_text("".join(f"{made_up(rng)}\n" for _ in range(50)))
    (tmp_path / "n.jsonl").write_text(jsonl(visits(rng, 30)))
    write_encoder(tmp_path / "encoder")
    with chdir(tmp_path), pytest.raises(UserError, match=message):
        run("init", "mine", *arguments.split())
    assert not (tmp_path / "mine").exists()
