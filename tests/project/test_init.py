"""New projects: the parameters that `init` writes for the files that it is given."""

import random
import re
import shutil
import textwrap
from pathlib import Path

import pytest
from fixtures.tiny_encoder import write_encoder
from fixtures.tiny_study import SPELLING, Project, tagged_sentences, write_inputs
from fixtures.tiny_tasks import write_files
from fixtures.tool_exports import tagged_files
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data.corpus import Corpus
from unrolled.data.examples import Sentence
from unrolled.data.tags import to_spans
from unrolled.errors import UserError
from unrolled.project import scaffold
from unrolled.project.own_data import has_a_text_a_line
from unrolled.tasks.task_data import TaskData


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs the command beside some files, without git and DVC."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scaffold, "start_versioning", lambda root, alone: "")
    write_inputs(tmp_path / "in")
    write_files(tmp_path / "in/more")
    rows = [list(zip(*one, strict=True)) for one in tagged_sentences(40, 2)]
    files = tagged_files([Sentence(list(words), to_spans(tags)) for words, tags in rows])
    for name in ("brat.ann", "brat.txt", "doccano.jsonl"):
        Path("in", name).write_bytes(files[name].encode())

    def run(*arguments):
        done = CliRunner().invoke(app, ["init", "my: [study]", *arguments], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return Project(tmp_path / "my: [study]")

    return run


@pytest.mark.parametrize(
    ("arguments", "task", "total"),
    [
        ("--text in/text.txt in/pairs/*.en --task ner --train in/names.conll", "ner", 100),
        (
            "--train in/names.conll --dev in/brat.ann --test in/doccano.jsonl",
            "tagging",
            128,
        ),  # less copies
        ("--task pos --train in/names.conll --language no", "pos", 100),
        ("--task translation --train in/pairs/all.en in/pairs/all.fr", "translation", None),
        ("--train in/more/trees.txt", "classification", 30),
        ("--task qa --train in/more/questions.json", "qa", 60),
    ],
)
def test_the_parameters_fit_the_files(init, arguments, task, total):
    project = init(*arguments.split())
    shutil.rmtree("in")
    project.build(*(n for n in project.graph().stages if re.match("copy|tokenize|prepare", n)))
    data = TaskData(project.root / "data/prepared/my-study/tasks" / task)
    sizes = data.folds()[0].about["examples"]
    assert data.has_every_label == (task in ("ner", "pos", "classification")) == (not sizes["dev"])
    assert total in (None, sum(sizes.values()))
    assert ("bilm" in project.graph().study.grid.embeddings) == ("--text" in arguments)


def test_posts_are_split_as_their_labels_are_and_the_model_keeps_that(init):
    posts = [
        f"It's @fan{n} again. Ada visits #town{n} today ! so good{' , so good' * (n % 4)}"
        for n in range(160)
    ]
    Path("posts.txt").write_text("\n".join(posts))
    rows = (
        "".join(f"{w} {'B-PER' if w[0] == '@' else 'O'}\n" for w in post.replace(".", " .").split())
        for post in posts[80:]
    )
    Path("posts.conll").write_text("\n".join(rows))
    project = init("--text", "posts.txt", "--task", "ner", "--train", "posts.conll")
    project.build("copy@text", "tokenize@plain", "copy@labels", "prepare@ner", "skip_pretraining")
    corpus = Corpus(project.root / "data/prepared/my-study/corpora/plain")
    assert sum(len(corpus.split(name)[1]) - 1 for name in ("train", "dev", "test")) == 80
    assert {"It's", "@fan1", "#town1"} <= set(corpus.words)
    project.set("tasks.ner.model", {"hidden": 16, "characters": SPELLING, "word_dropout": 0.2})
    project.set("tasks.ner.training", {"epochs": 3, "batch_tokens": 64, "learning_rate": 0.02})
    project.set("tasks.ner.fractions", [1])
    project.build("finetune@ner-random-1")
    tagger = unrolled.load(project.root / "results/my-study/tasks/ner/random/seed1")
    assert [span.text for span in tagger.tag("It's @fan99 again. Ada visits")] == ["@fan99"]


def test_text_that_is_only_the_labelled_text_is_not_pretrained_on(init):
    sentences = (" ".join(word for word, _ in one) for one in tagged_sentences(100, 1))
    Path("same.txt").write_text("\n".join(sentences))
    assert not init("--text", "same.txt", "--train", "in/names.conll").graph().study.corpora


def test_lines_that_only_look_wrapped_are_told_from_wrapped_ones(tmp_path):
    draw = random.Random(0)
    posts = [" ".join(draw.choices(["well,", "it", "rained."], k=40)) for _ in range(200)]
    cut = (post[: draw.choice([140, 130, 120, 60])] for post in posts)
    (tmp_path / "posts").write_text("\n".join(cut))
    (tmp_path / "prose").write_text(textwrap.fill(" ".join(posts), 140))
    assert [has_a_text_a_line(tmp_path / name, "utf-8") for name in ("posts", "prose")] == [
        True,
        False,
    ]


@pytest.mark.xdist_group("transformers")
@pytest.mark.parametrize("labels", ["in/names.conll", "in/more/trees.txt"])
def test_the_raw_text_is_sized_to_the_time(init, labels):
    Path("long.txt").write_text("The day was long and so it went on and on .\n" * 30_000)
    arguments = [
        "--text",
        "long.txt",
        "--train",
        labels,
        "--teacher",
        str(write_encoder(Path("own"))),
    ]
    hurried = init(*arguments, "--minutes", "1").graph().study
    shutil.rmtree("my: [study]")
    patient = init(*arguments, "--minutes", "600").graph().study
    assert hurried.unlabelled["raw"].words < 100_000
    assert patient.unlabelled["raw"].words is None
    assert hurried.bilm["bilm"].training.epochs < patient.bilm["bilm"].training.epochs
    assert [task.data.folds for task in patient.tasks.values()] == [4]
    assert patient.transformers["encoder"].model == "inputs/teacher/own"


@pytest.mark.parametrize(
    ("text", "pretrains", "back_translates"),
    [("all.fr", False, True), ("all.en", True, False), ("*", True, True)],
)
def test_text_in_the_target_language_is_back_translated(init, text, pretrains, back_translates):
    project = init("--text", f"in/pairs/{text}", "--train", "in/pairs/all.en", "in/pairs/all.fr")
    study, inputs = project.graph().study, project.root / "inputs"
    assert (bool(study.bilm), len(study.back_translated)) == (pretrains, 3 * back_translates)
    assert (inputs / "text/all.en").exists() == pretrains
    assert (inputs / "target_text/all.fr").exists() == back_translates
    project.build(*(n for n in project.graph().stages if re.match("copy|prepare|gather", n)))


def test_a_teacher_needs_labels_that_can_be_taught(init):
    with pytest.raises(UserError, match="--teacher is for tagging"):
        init("--train", "in/more/questions.json", "--teacher", "auto")
    assert not Path("my: [study]").exists()


def test_more_text_gets_a_larger_bilm_and_fewer_passes(init):
    Path("long.txt").write_text("The day was long and so it went on and on .\n" * 60_000)
    small = init("--text", "in/text.txt").graph().study.bilm["bilm"]
    shutil.rmtree("my: [study]")
    large = init("--text", "long.txt").graph().study.bilm["bilm"]
    assert large.model.hidden > small.model.hidden
    assert large.training.epochs < small.training.epochs


def test_nothing_is_written_for_a_bad_file_or_over_a_project(init):
    Path("bad.conll").write_text("Ada B-PER\nis O\nhere O\nnow PLACE\n")
    with pytest.raises(UserError, match=r"bad\.conll:4"):
        init("--text", "in/text.txt", "--train", "in/names.conll", "--test", "bad.conll")
    shutil.copy("in/names.conll", "test.conll")
    with pytest.raises(UserError, match=r"test\.conll: looks like held-out data"):
        init("--train", "*.conll")
    assert not Path("my: [study]").exists()
    project = init()
    assert project.graph().study.name == "starter"
    project.set("name", "changed")
    with pytest.raises(UserError, match="already has Snakefile"):
        init("--text", "in/text.txt")
    (project.root / "dvc.yaml").unlink()
    assert init().graph().study.name == "changed"
    assert "finetune" in (project.root / "dvc.yaml").read_text()
