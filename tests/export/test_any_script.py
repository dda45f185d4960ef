"""A model that has memorised its labels returns exactly their offsets from raw text."""

import json
import subprocess
import sys
import textwrap
import zipfile

import pytest
from fixtures.commands import run
from fixtures.data_files import jsonl
from fixtures.scripts import SCRIPTS, labelled_texts
from fixtures.tiny_study import Project

import unrolled
from unrolled.declaration import Job
from unrolled.tasks.finetune import finetune

TASK = {
    "kind": "tagging",
    "balance": False,
    "calibrate": False,
    "model": {"hidden": 24, "word_size": 16, "dropout": 0, "word_dropout": 0, "output": "softmax"},
    "training": {"epochs": 12, "batch_tokens": 128, "learning_rate": 0.02},
}


@pytest.fixture(scope="module")
def memorised(tmp_path_factory):
    """A study that says nothing of tokenizing. It learns from all but two of the texts."""

    def train(script, seed):
        project = Project.create(tmp_path_factory.mktemp(script) / "project")
        rows, folder = labelled_texts(script, 60, seed), project.root / "inputs/own"
        folder.mkdir()
        (folder / "train.jsonl").write_text(jsonl(rows * 2))
        for split in ("dev", "test"):
            (folder / f"{split}.jsonl").write_text(
                jsonl([{"text": split, "label": [[0, len(split), "PER"]]}])
            )
        data = {split: f"{split}.jsonl" for split in ("train", "dev", "test")}
        project.set("files.names", "inputs/own")
        project.set(
            "tasks.ner",
            TASK | {"data": {"source": "names", "language": SCRIPTS[script].language, **data}},
        )
        project.set("tasks.ner.training.evaluations_per_epoch", 1 / 12)
        project.build("prepare@ner", "skip_pretraining")
        (model := project.root / "model").mkdir()
        study, below = project.graph().study, project.root
        folders = below / "data/prepared/tiny/tasks/ner", below / "results/tiny/embeddings/random"
        finetune(
            Job(model, below), "ner", "random", seed, *folders, study.tasks["ner"], study.compute
        )
        return model, rows

    return train


@pytest.fixture(scope="module")
def latin(memorised):
    return memorised("latin", 0)


def places(answer):
    return [[span["start"], span["end"], span["label"]] for span in answer["spans"]]


@pytest.mark.parametrize(("seed", "script"), list(enumerate(SCRIPTS)))
def test_in_torch_and_in_the_wheel(memorised, latin, tmp_path, seed, script):
    model, rows = latin if script == "latin" else memorised(script, seed)
    wanted, texts = [row["label"] for row in rows], [row["text"] for row in rows]
    assert list(map(places, unrolled.load(model).predict(texts))) == wanted
    run("export", model, tmp_path / "out", "--wheel", "any_script")
    zipfile.ZipFile(next(tmp_path.glob("out/*.whl"))).extractall(tmp_path)
    code = "import runpy, sys\nsys.modules.update(torch=None, unrolled=None)\n"
    command = [sys.executable, "-c", code + "runpy.run_module('any_script', run_name='__main__')"]
    printed = subprocess.check_output(command, input="\n".join(texts).encode(), cwd=tmp_path)
    assert [places(json.loads(line)) for line in printed.splitlines()] == wanted


def test_evaluate_splits_as_the_model_does_and_counts_the_rest_as_misses(latin, file, capsys):
    model, rows = latin
    assert unrolled.load(model).evaluate(file(jsonl(rows)))["f1"] == 100
    row = {"text": "an anti-Émile march in Lima.", "label": [[8, 11, "PER"], [23, 27, "LOC"]]}
    assert unrolled.load(model).evaluate(file(jsonl([row])))["f1"] == 50
    assert "count as misses (such as 'Émi' in 'Émile'): 1" in capsys.readouterr().err
    row["label"] = [[8, 13, "person"], [23, 27, "LOC"], [14, 19, "event"]]
    changes = ["--set", "relabel={person: PER, event: null}"]
    assert run("evaluate", model, file(jsonl([row])), *changes).startswith("f1\t100")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_tag_joins_wrapped_lines_and_no_others(latin, file, ending):
    model, _ = latin
    text = ending.join(["An anti-Ada", "Quill march", "in Ft.", "Myers."])
    rows = [line.split("\t") for line in run("tag", model, file(text)).splitlines()]
    assert [text[int(row[0]) : int(row[1])].split() for row in rows] == [
        ["Ada", "Quill"],
        ["Ft.", "Myers"],
    ]
    assert len(run("tag", model, file(text), "--input", "lines", "--json").splitlines()) == 4
    separate = ending.join(textwrap.wrap("an anti-Émile march in Lima", 14))
    assert len(run("tag", model, file(separate), "--json").splitlines()) == 2


def test_given_words_are_printed_as_given_and_read_as_the_labels_were(memorised, file):
    model, _ = memorised("hangul", 1)
    printed = run(
        "tag", model, file("최민은 광주에서 산다 .\n"), "--input", "tokenized", "--format", "conll"
    )
    assert printed.split() == ["최민은", "B-PER", "광주에서", "B-LOC", "산다", "O", ".", "O"]


def test_answers_for_a_folder_name_their_files(latin, tmp_path):
    model, _ = latin
    (tmp_path / "below").mkdir()
    files = [tmp_path / "a.txt", tmp_path / "below/b.txt"]
    for path, name in zip(files, ("Lima", "Graz"), strict=True):
        path.write_text(f"\nan anti-Émile march in {name}.\n")
    rows = [line.split("\t") for line in run("tag", model, tmp_path).splitlines()]
    assert [(row[0], row[1], row[-1]) for row in rows[1::2]] == [
        (str(files[0]), "24", "Lima"),
        (str(files[1]), "24", "Graz"),
    ]
    for command in (["tag", model, tmp_path, "--json"], ["predict", model, tmp_path]):
        answers = map(json.loads, run(*command).splitlines())
        assert [(one["file"], one["line"]) for one in answers if one["spans"]] == [
            (str(f), 2) for f in files
        ]
