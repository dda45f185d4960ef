"""With few labels, folds give the verdict, and the model that is kept has learned from them all."""

import json
import random
import re
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from fixtures.data_files import conll, jsonl, made_up
from fixtures.own_project import started
from fixtures.tiny_study import run, tagged_sentences
from safetensors.numpy import load_file

import unrolled
from unrolled.data.examples import Classified
from unrolled.errors import UserError
from unrolled.pipeline import early
from unrolled.pipeline.records import Ledger
from unrolled.scoring.best import BEST, EXPECTED, SURELY_BETTER, Favourite, best_models
from unrolled.scoring.bootstrap import run_name, save_tallies
from unrolled.scoring.results import Results, Score, results_in
from unrolled.storage import digest, read_json
from unrolled.tasks import calibration, sizes
from unrolled.tasks.task_data import TaskData
from unrolled.teaching.raw_text import OWN, VARIED, RawText

pytestmark = pytest.mark.xdist_group("every label")


def topics(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        labels = sorted(rng.sample(["Oslo", "Lima", "Chen"], rng.randint(1, 2)))
        yield {"text": f"{' '.join(labels)} {made_up(rng)}", "label": labels}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every")
    (folder / "text.txt").write_text("\n".join(row["text"] for row in topics(150, 1)))
    (folder / "labels.jsonl").write_text(jsonl(topics(60, 0)))
    project, written = started(folder, "--task", "multilabel", "--train", "labels.jsonl")
    with chdir(project.root):
        project.build("train_final@multilabel")
        early.publish(project.graph())
        first = {"weights": load_file("best/mine/multilabel/weights.safetensors")}
        first["built"] = {path.stem for path in Path("records/mine").iterdir()}
        first["answer"] = unrolled.load("exports/mine/multilabel").predict("Oslo then")
    project.set("tasks.multilabel.keep", "student")
    project.build(*project.graph().stages)
    return project, written, first


def test_the_parameters_are_short_and_say_each_thing_once(study):
    settings = [line for line in study[1].splitlines() if not re.match(r"\s*(#|$)", line)]
    assert len(settings) <= 40
    assert not re.search(r"&\w|\*\w|<<", study[1])
    assert not (study[0].root / "data/catalog").exists()


def test_every_label_is_learned_by_the_model_and_scored_by_one_fold(study):
    data = TaskData(study[0].root / "data/prepared/mine/tasks/multilabel")
    every = Counter(one.text for one in data.examples("train"))
    assert (every.total(), data.examples("dev"), len(data.folds())) == (60, [], 4)
    assert Counter(one.text for fold in data.folds() for one in fold.examples("test")) == every
    for fold in data.folds():
        assert Counter(one.text for s in ("train", "test") for one in fold.examples(s)) == every
    final = Results.load(study[0].root / "results/mine/models/multilabel")
    assert final.details["final"]["examples"] == 60
    scores = Results.load(study[0].root / "results/mine/students/student").scores
    assert {(score.fold, score.seed) for score in scores} == {(n, n + 1) for n in range(4)}


def test_a_fold_never_meets_its_test_texts_or_their_variations(study):
    prepared = study[0].root / "data/prepared/mine"
    text, data = RawText(prepared / "unlabelled/raw"), TaskData(prepared / "tasks/multilabel")
    assert len(text.examples(VARIED, data)) > 200
    for fold in data.folds():
        own = {word for one in fold.examples("test") for word in one.words if len(word) == 5}
        own -= {word for one in fold.examples("train") for word in one.words}
        met = {
            w for chunk in (OWN, VARIED) for one in text.examples(chunk, fold) for w in one.words
        }
        assert own
        assert not own & met


def test_the_model_comes_first_and_the_folds_only_adjust_it(study):
    project, _, first = study
    assert not any(
        name.startswith(("finetune", "teach", "score", "audit")) for name in first["built"]
    )
    assert "labels" in first["answer"]
    last = load_file(project.root / "best/mine/multilabel/weights.safetensors")
    changed = [
        name for name, own in last.items() if not np.array_equal(own, first["weights"][name])
    ]
    assert changed == ["thresholds"]
    fitted = Results.load(project.root / "results/mine/students/student").details["out_of_fold"]
    assert last["thresholds"].tolist() == pytest.approx(
        [fitted["thresholds"][label] for label in ("Chen", "Lima", "Oslo")]
    )
    about = read_json(project.root / "best/mine/multilabel/model.json")
    assert about["calibration"] == fitted["calibration"]
    card = (project.root / "exports/mine/multilabel/README.md").read_text()
    assert "mean of 4 folds, test micro_f1" in card
    assert "a head on " in card


def test_the_report_says_what_was_kept_and_where_each_model_is(study):
    opening = (study[0].root / "reports/mine/tables.md").read_text().partition("## Method")[0]
    assert "Use best/mine/multilabel: a small network that learned from the teacher" in opening
    assert "because the task's keep names it" in opening
    assert re.search(
        r"## tfidf beats teaching.*student is [\d.]+ points behind tfidf", opening, re.S
    )
    paths = dict(re.findall(r"^\| (\w+) \|.*\| (results/\S+) \|$", opening, re.MULTILINE))
    assert set(paths) >= {"random", "tfidf", "teacher", "student"}
    with chdir(study[0].root):
        assert all(unrolled.load(path).labels for path in paths.values())


def test_a_surely_better_system_replaces_the_favourite_and_nothing_is_retrained(study, tmp_path):
    project = study[0].copy(tmp_path / "copy")
    project.set("tasks.multilabel.keep", None)
    with chdir(project.root):
        stale = set(Ledger(project.graph()).outdated())
        assert stale == {"register", "report", "export@multilabel"}
        project.build("register")
        chosen = read_json(Path("best/mine/chosen.json"))["tasks"]["multilabel"]
        assert (chosen["system"], chosen["because"]) == ("tfidf", SURELY_BETTER)
        project.set("tasks.multilabel.keep", "teacher")
        with pytest.raises(UserError, match="keep: reads a transformer"):
            project.graph()


def test_the_final_model_resumes_after_a_kill_with_the_same_bytes(study, tmp_path, monkeypatch):
    def die(*arguments, **options):
        raise KeyboardInterrupt

    project, stage = study[0].copy(tmp_path / "copy"), "train_final@multilabel"
    before = digest(folder := project.root / "results/mine/models/multilabel")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("unrolled.teaching.student.teach", die)
        project.build(stage, force=True)
    project.build(stage, force=True)
    assert digest(folder) == before


def stage_with(folder, system, accuracies, split):
    """Five folds of a hundred examples, of which each system gets the easiest right."""
    scores, tallies, about = [], {}, {"task": "t", "dataset": "d", "system": system}
    for fold, right in enumerate(accuracies):
        scores.append(
            Score(**about, fold=fold, seed=1, split=split, metric="accuracy", value=right)
        )
        rows = [[float(n < right), 1.0] for n in range(100)]
        tallies[run_name(system, 1, fold, split)] = np.array(rows)
    (folder / system).mkdir()
    Results(scores, details={"runs": []}).save(folder / system)
    save_tallies(folder / system, tallies)
    return folder / system


@pytest.mark.parametrize("split", ["dev", "test"])
@pytest.mark.parametrize(
    ("rival", "favourite", "kept"),
    [
        ([86, 77, 84, 78, 85], Favourite(["student"]), ("student", EXPECTED)),
        ([92, 91, 93, 90, 92], Favourite(["student"]), ("rival", SURELY_BETTER)),
        ([86, 77, 84, 78, 85], Favourite(), ("rival", BEST)),
    ],
)
def test_noise_does_not_choose_the_model(tmp_path, split, rival, favourite, kept):
    stages = [
        stage_with(tmp_path, "student", [80] * 5, split),
        stage_with(tmp_path, "rival", rival, split),
    ]
    model = best_models(results_in(stages), {"t": "accuracy"}, {"t": favourite})["t"]
    assert (model.system, model.reason) == kept


def test_a_fold_is_calibrated_by_the_others_alone():
    def fold(right):
        examples = [Classified(["a"], "x")] * 100
        return calibration.Predicted(
            examples, [("x" if n < right else "y", [0.9]) for n in range(100)]
        ).judged("classification")

    found, whole = calibration.cross_calibrated([fold(100), fold(50), fold(50)])
    counts, sums, _ = np.sum(found[0]["confidence"]["calibrated"], 0)
    assert sums / counts == pytest.approx(0.5, abs=0.03)
    assert whole([0.9]) == pytest.approx([2 / 3], abs=0.03)


def test_auto_follows_the_labels_and_a_number_stays(project):
    def trained(count):
        Path("inputs/names.conll").write_text(
            conll(made_up(random.Random(n)) for n in range(count))
        )
        project.build("copy@names", "prepare@ner", "finetune@ner-random-1")
        return read_json(Path("results/tiny/tasks/ner/random/seed1/model.json"))["settings"]

    project.set("grid.embeddings", ["random"])
    project.set("tasks.ner.training", {"epochs": 0.1, "batch_tokens": "auto"})
    few, many = trained(50), trained(1000)
    assert few["training"]["batch_tokens"] < many["training"]["batch_tokens"]
    assert (few["training"]["epochs"], many["model"]["hidden"]) == (0.1, 8)
    task = project.graph().study.tasks["ner"].changed({"training": {"epochs": "auto"}})
    looks = [sizes.sized(task, sizes.Sizes(8, 20, 64), dev).training for dev in (40, 400)]
    assert [one.epochs * one.evaluations_per_epoch for one in looks] == [1, 5]
    project.set("tasks.ner.training.epochs", 0)
    with pytest.raises(UserError, match="greater than 0, or `auto`"):
        project.graph()


def test_a_project_that_has_a_dev_set_keeps_it_under_folds(project):
    project.build("prepare@ner")
    before = TaskData(Path("data/prepared/tiny/tasks/ner")).examples("dev")
    project.set("tasks.ner.data.folds", 3)
    project.build("prepare@ner")
    data = TaskData(Path("data/prepared/tiny/tasks/ner"))
    assert [own.examples("dev") for own in (data, *data.folds())] == [before] * 4


def test_a_sweep_without_dev_chooses_inside_each_fold(project):
    project.set("grid.embeddings", ["random"])
    project.set("tasks.ner.data.folds", 2)
    project.set("tasks.ner.sweep", {"training": {"learning_rate": [1e-9, 0.05]}})
    project.build("finetune@ner-random-1")
    folder = Path("results/tiny/tasks/ner/random/seed1")
    assert read_json(folder / "model.json")["settings"]["training"]["learning_rate"] == 0.05
    assert Results.load(folder).details["final"]["examples"] == 100


@pytest.fixture
def with_test(tmp_path):
    def rows(count, seed):
        found = tagged_sentences(count, seed)
        return "\n".join(
            "".join(f"{w} {tag}\n" for w, tag in [*s, (f"n{seed}x{n}", "O")])
            for n, s in enumerate(found)
        )

    (tmp_path / "text.txt").write_text("\n".join(row["text"] for row in topics(60, 1)))
    (tmp_path / "a.conll").write_text(rows(40, 1))
    (tmp_path / "b.conll").write_text(rows(20, 2))
    return started(tmp_path, "--task", "ner", "--train", "a.conll", "--test", "b.conll")[0]


def test_with_a_test_set_one_entry_trains_every_seed(with_test):
    with_test.build("teach@student")
    found = results_in([with_test.root / "results/mine/students/student"])
    assert [results.scores[0].seed for results in found.values()] == [1, 2, 3]
    assert len({digest(folder / "weights.safetensors") for folder in found}) == 3
    labelled = with_test.root / "results/mine/labelled/student"
    assert len({digest(path) for path in labelled.glob("**/train.safetensors")}) == 3
    with chdir(with_test.root):
        early.publish(with_test.graph())
        assert read_json(Path("best/mine/chosen.json"))["tasks"]["ner"]["system"] == "student"


@pytest.mark.runners
def test_dvc_changes_a_students_key_for_every_seed(with_test):
    with_test.set("audits", {})
    with_test.set("grid.tasks", [])
    with_test.set("students.student.gold_share", 0.8)  # the tiny teacher knows nothing
    with_test.set("students.student.change.training", {"epochs": 0.1, "learning_rate": 0.03})
    with_test.set("variants.teacher.change.fractions", [1])
    run(with_test, "dvc")
    with_test.commit()
    with_test.run("dvc", "exp", "run", "-S", "students.student.change.training.epochs=5")
    found = results_in([with_test.root / "results/mine/students/student"])
    settings = [read_json(folder / "model.json")["settings"] for folder in found]
    assert [own["training"]["epochs"] for own in settings] == [5, 5, 5]
    changes = json.loads(with_test.run("dvc", "metrics", "diff", "--json"))
    assert {key.split(".")[1] for key in changes["reports/mine/metrics.json"]} == {"student"}


@pytest.mark.runners
def test_snakemake_builds_the_model_alone_and_before_any_comparison(study, tmp_path):
    project = study[0].copy(tmp_path / "copy")
    (project.root / "inputs/labels/train/more.jsonl").write_text(jsonl(topics(5, 2)))
    planned = set(
        re.findall(r"stage\.py params\.yaml (\S+)", project.run("snakemake", "-np", "model"))
    )
    assert planned == {
        *("copy@labels", "prepare@multilabel", "gather_text@raw", "extract_pieces@pieces"),
        *("train_final@multilabel", "model"),
    }
    shutil.rmtree(project.root / "best")
    printed = project.run("snakemake")
    assert "Warning" not in printed  # about the folders that the model came to first
    done = re.findall(r"^\[ ?\d+/\d+\] (\S+)", printed, re.MULTILINE)
    later = [name for name in done if name.startswith(("finetune", "teach", "score", "audit"))]
    assert len(later) == 5
    assert done.index("model") < min(map(done.index, later))
    assert len(printed.splitlines()) < 60
    assert printed.rstrip().endswith("Report: reports/mine/report.html")
    assert "Nothing to be done" in project.run("snakemake", "model")
