"""An export that asks its teacher, against the same two models in torch."""

import json
import random
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from fixtures.commands import run
from fixtures.networks import WORDS, untrained
from fixtures.samples import MODELS
from fixtures.teaching import PUPIL, set_up
from fixtures.tiny_encoder import add_modules, write_encoder
from fixtures.tiny_study import Project, needed

import unrolled
from unrolled.declaration import Job
from unrolled.embeddings.transformer.pin import pin_transformer
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.export import write
from unrolled.export.stages import Export
from unrolled.export.teacher import Teacher
from unrolled.runtime.asking import Asking, Model, doubt_by_share
from unrolled.runtime.decoders import Tags
from unrolled.runtime.exported import load_export
from unrolled.tasks.kind import task_kind

pytestmark = pytest.mark.xdist_group("transformers")
TEXTS = ["Ada visits Oslo. Chen likes New Haven today.", "qq Haven Ada Vrk", "", "Zoë leaves."]
ALL_MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


def examples_of(kind, count=60):
    """Some are longer than the encoder's window, and they come three to a document."""
    draw, example = random.Random(0), task_kind(kind).example
    sizes = [0, 90, *(draw.randint(1, 12) for _ in range(count))]
    return [example(draw.choices(WORDS, k=k), document=str(n // 3)) for n, k in enumerate(sizes)]


@pytest.mark.parametrize(
    ("kind", "model", "modules"),
    [
        ("tagging", {"heads": 3, "shortcut": True, "scheme": "bio", "document_votes": 1}, None),
        ("spans", {"heads": 2, "max_width": 3}, None),
        ("labelling", {"word_size": 0, "characters": None}, None),
        ("classification", {"layers": 0, "pooling": "mean"}, [{"pooling_mode": ALL_MODES}]),
        ("multilabel", {}, [{"include_prompt": False}, "Dense", "Normalize"]),
    ],
)
def test_every_kind_of_teacher_scores_as_in_torch(tmp_path, monkeypatch, kind, model, modules):
    encoder = write_encoder(tmp_path / "encoder")
    if modules:
        add_modules(encoder, *modules, prompts={"classification": "Ada likes "})
    for name in ("pinned", "teacher", "student"):
        (tmp_path / name).mkdir()
    settings = TransformerSettings(model=str(encoder), precision="int8")
    pin_transformer(Job(tmp_path / "pinned", tmp_path), "encoder", settings)
    teacher = untrained(tmp_path / "teacher", kind, tmp_path / "pinned", **model)
    student = untrained(
        tmp_path / "student", kind, **{k: model[k] for k in model & {"max_width": 0}.keys()}
    )
    examples = examples_of(kind)
    teacher.embedding.calibrate([example.words for example in examples])
    monkeypatch.setattr(write, "teacher_of", lambda *_: Teacher(teacher, examples, "dev"))
    write.export_model(tmp_path / "student/model", tmp_path / "out", Export(with_teacher=True), [])

    asking = load_export(tmp_path / "out", teacher_share=0.5).scorer
    expected = teacher.scores(examples)
    assert expected.std(0).max() > 0.05
    assert asking.teacher.scorer.scores(examples) == pytest.approx(expected, abs=1e-2)
    own, theirs = (Model(network, network.decoder()) for network in (student, teacher))
    in_torch = Asking(own, theirs, asking.doubt_by_share, 0.5).scores(examples)
    assert not np.allclose(in_torch, student.scores(examples), atol=0.05)
    assert asking.scores(examples) == pytest.approx(in_torch, abs=2e-2)
    documents = (examples[at : at + 3] for at in range(0, len(examples), 3))
    alone = np.concatenate(list(map(asking.scores, documents)))
    assert alone == pytest.approx(asking.scores(examples), abs=1e-4)


class Reader:
    """It takes every word for a name, and notes what it is asked."""

    def __init__(self):
        self.read = []

    def scores(self, examples):
        self.read += examples
        return np.tile(np.float32([0, 30, 0]), (sum(len(one.words) for one in examples), 1))


@pytest.mark.parametrize("share", [0.1, 0.3, 0.7, 1])
def test_the_share_is_of_the_words_and_goes_to_the_most_doubtful(tmp_path, share):
    network = untrained(tmp_path, "tagging", labels=["PER"])
    student, examples = Model(network, network.decoder()), examples_of("tagging", 400)[2:]
    teacher = Model(Reader(), Tags(["PER"], "bio", 0, np.zeros((4, 4))))
    scores = Asking(student, teacher, doubt_by_share(student, examples), share).scores(examples)
    asked, words = teacher.scorer.read, sum(len(one.words) for one in examples)
    assert sum(len(one.words) for one in asked) / words == pytest.approx(share, abs=0.015)

    def doubt(one):
        best = student.decoder.probabilities([one], network.scores([one])).max(1)
        return -np.log(best).sum() / len(one.words) ** 0.5

    rest = [doubt(one) for one in examples if one not in asked]
    assert min(map(doubt, asked)) >= max(rest, default=0) - 1e-4
    if share == 1:
        found = student.decoder.best(examples, scores)
        assert list(map(len, found)) == [len(one.words) for one in examples]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = set_up(Project.create(tmp_path_factory.mktemp("asking") / "project"))
    project.set("tasks.ner.fractions", [1])
    project.set("compute.checkpoint_seconds", 60)
    project.set("transformers.encoder.precision", "int8")
    project.build(*needed(project, "train_final@ner"), *needed(project, "teach@pupil"))
    out = project.root / "out"
    model = project.root / "results/tiny/models/ner"
    project.said = run("export", model, out, "--with-teacher", "--wheel", "my_asker")
    return project


def test_a_model_of_every_label_takes_its_teacher_along(project):
    out, model = project.root / "out", project.root / "results/tiny/models/ner"
    assert "raw text that the student has not learned from" in project.said
    alone, helped = (unrolled.load(out, teacher_share=share).predict(TEXTS) for share in (0, 1))
    assert helped != alone == unrolled.load(model).predict(TEXTS)
    assert [span["text"] for span in helped[0]["spans"]] == ["Ada", "Oslo", "Chen", "New Haven"]
    assert helped == [unrolled.load(out, teacher_share=1).predict(text) for text in TEXTS]
    printed = run("predict", out, "--teacher-share", "1", given="\n".join(TEXTS))
    assert list(map(json.loads, printed.splitlines())) == helped
    assert unrolled.load(out)._predictor.scorer.share == 0.2


def test_the_text_that_measures_doubt_is_never_taught(project):
    folder = project.root / "data/prepared/tiny/unlabelled/raw"
    unseen = [json.loads(line)["words"] for line in (folder / "unseen.jsonl").open()]
    taught = [
        s for path in folder.glob("0*.jsonl") for line in path.open() for s in json.loads(line)
    ]
    assert unseen
    assert not [words for words in unseen if words in taught]


def test_the_wheel_asks_with_neither_torch_nor_transformers(project, tmp_path):
    (wheel,) = project.root.glob("out/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = "import runpy, sys\n"
    lacking = ["torch", "transformers", "huggingface_hub", "unrolled"]
    code += f"sys.modules.update(dict.fromkeys({lacking}))\n"
    code += "runpy.run_module('my_asker', run_name='__main__')"
    command, given = [sys.executable, "-c", code, "--teacher-share", "1"], "\n".join(TEXTS)
    printed = subprocess.check_output(command, input=given, text=True, cwd=tmp_path)
    assert printed == run("predict", project.root / "out", "--teacher-share", "1", given=given)


def test_a_folds_student_takes_the_teacher_of_its_fold(project, tmp_path):
    (gold := tmp_path / "dev.conll").write_text("Ada B-PER\nvisits O\nOslo B-LOC\n")
    run("export", project.root / PUPIL, tmp_path / "out", "--with-teacher", "--dev", gold)
    exported = load_export(tmp_path / "out", teacher_share=1).scorer.teacher.scorer
    teacher = unrolled.load(project.root / "results/tiny/variants/wise/models/1-fold0")
    examples = examples_of("tagging", 5)
    expected = teacher._predictor.scorer.scores(examples)
    assert exported.scores(examples) == pytest.approx(expected, abs=2e-2)
    assert run("evaluate", tmp_path / "out", gold, "--teacher-share", "1").startswith("f1\t100")


def test_what_has_no_teacher_says_so(project, tmp_path):
    moved = shutil.copytree(project.root / PUPIL, tmp_path / "moved")
    with pytest.raises(UserError, match=r"has no teacher that can go with it.*inside its project"):
        run("export", moved, tmp_path / "out", "--with-teacher")
    for folder in (MODELS / "export", MODELS / "student"):
        with pytest.raises(UserError, match="holds no teacher to ask"):
            run("tag", folder, "--teacher-share", "0.2", given="Ada")
    with pytest.raises(UserError, match="Give one from 0 to 1"):
        unrolled.load(project.root / "out", teacher_share=20)
