"""What a model may store of its text: subwords, older models, and a whole study."""

import io
import json
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
import yaml
from fixtures.networks import untrained
from fixtures.samples import FIRST
from fixtures.tiny_encoder import write_encoder
from fixtures.tiny_study import Project, tagged_sentences
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.vocabulary import Vocabulary
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.runtime.exported import load_export
from unrolled.settings.study import Pretrained
from unrolled.storage import read_json, write_json, write_jsonl
from unrolled.tasks.model import network_of
from unrolled.tasks.transfer.reuse import reuse_embedding
from unrolled.tasks.transfer.screening import is_older
from unrolled.tasks.translation.subwords import Subwords


def test_subwords_hold_no_rare_name_or_identifier_and_still_spell_them():
    lines = [f"{verb} the file 4929 1736 5028 4417 東京" for verb in ("open", "close", "save")]
    lines += ["ask Ottoline 龘靐"] * 50
    subwords = Subwords.learn(lines, 400)
    learned = {piece.strip("▁") for piece in subwords.pieces() if not piece.startswith("<")}
    assert {"the", "file", "東京"} <= learned
    assert all(piece in "the file 東京" or piece in "os" for piece in learned)
    assert all(subwords.decode(subwords.encode(line)) == line for line in lines)


def in_a_project(root, name, sentences):
    """A stored model, where a study would have left it beside these training sentences."""
    task = root / "data/prepared/old/tasks/own"
    write_json(task / "data.json", {"kind": "labelling"})
    write_jsonl(task / "train.jsonl", ({"words": text.split()} for text in sentences))
    model = shutil.copytree(FIRST / "models" / name, root / "results/old/variants" / name)
    (model / "metrics.json").unlink(missing_ok=True)
    return model


OLD_TEXT = ["Ada visits Oslo", "Ada likes Oslo", "Ada leaves Oslo", *["Chen paints Lima"] * 9]


@pytest.mark.parametrize("name", ["ner", "student"])
def test_an_older_model_is_exported_with_only_its_common_words(tmp_path, name):
    model = in_a_project(tmp_path, name, OLD_TEXT)
    before = {path: path.read_bytes() for path in model.rglob("*.*")}
    said = export_model(model, out := tmp_path / "out", Export(), [])
    tables = [read_json(path)["words"] for path in out.glob("ids_*.json")]
    assert {word.lower() for words in tables for word in words} == {"ada", "oslo"}
    assert "Dropped" in said[0] and said[0] in (out / "README.md").read_text()
    assert before == {path: path.read_bytes() for path in model.rglob("*.*")}
    original = network_of("tagging").load(model)
    known = [Sentence(["Ada", "Oslo", "Qzx", "Ada"])]
    assert load_export(out).scorer.scores(known) == pytest.approx(original.scores(known), abs=5e-3)


@pytest.mark.parametrize("name", ["ner", "moods", "multilabel", "spans", "tfidf"])
def test_without_its_project_it_keeps_no_word_that_is_not_public(tmp_path, name):
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    said = export_model(FIRST / "models" / name, out := tmp_path / "out", Export(), [])
    public = f" {' '.join(ENGLISH_STOP_WORDS)} . "
    for path in [*out.glob("ids_*.json"), *out.glob("terms.json")]:
        about = read_json(path)
        assert all(f" {word} " in public for word in about.get("words", about.get("terms")))
        assert all(run in public for run in about.get("letters", ()))
    assert "inside its project" in said[0]
    assert unrolled.load(out).predict(["Ada visits Oslo"])


@pytest.mark.parametrize("name", ["word2vec", "bilm", "ner", "translator"])
def test_an_older_model_that_is_reused_hands_on_only_its_common_words(tmp_path, job, name):
    model, reusing = in_a_project(tmp_path, name, OLD_TEXT), job()
    reuse_embedding(reusing, model, Pretrained.model_validate({"from": str(model)}))
    tables = [Vocabulary.load(path.parent) for path in reusing.output.rglob("vocabulary.json")]
    assert {word.lower() for table in tables for word in table.words} == {"ada", "oslo"}
    assert is_older(model) and not is_older(reusing.output)
    if name == "translator":
        saved = network_of("translation").load(reusing.output / "start", reusing.output)
        assert not any("rouge" in piece for piece in saved.target.pieces())
    else:
        old = unrolled.Embedding(model / "embedding" if name == "ner" else model)
        assert unrolled.Embedding(reusing.output)(["Ada Oslo"])[0].equal(old(["Ada Oslo"])[0])


def test_a_stored_model_with_the_mark_is_exported_whole(tmp_path):
    model = FIRST / "models/marked"
    said = export_model(model, out := tmp_path / "out", Export(), [])
    assert read_json(out / "ids_1.json")["words"] == Vocabulary.load(model).words != []
    assert not any("Dropped" in line for line in said)


def test_the_card_owns_up_to_a_word_list(tmp_path, job):
    (names := tmp_path / "names.tsv").write_text("Ottoline Vasquez\tPER\nOslo\tLOC\n")
    settings = Pretrained.model_validate({"from": str(names), "word_list": True})
    reuse_embedding(listed := job(), names, settings)
    untrained(tmp_path, "tagging", listed.output)
    export_model(tmp_path / "model", out := tmp_path / "out", Export(), [])
    assert "Ottoline" in read_json(out / "ids_2.json")["words"]
    assert "All 6 words of the word list" in (out / "README.md").read_text()


def test_an_older_students_card_and_wheel_lack_its_teachers_path(tmp_path):
    model = shutil.copytree(FIRST / "models/student", tmp_path / "student")
    about = read_json(model / "embedding/model.json")
    write_json(model / "embedding/model.json", about | {"model": "/home/ottoline/my-encoder"})
    export_model(model, out := tmp_path / "out", Export(wheel="my_ner"), [])
    assert "my-encoder (licence" in (out / "README.md").read_text()
    assert leaks(out.iterdir(), ["ottoline"]) == []


def contents(name, content):
    """Of a file, and of each file in it."""
    yield name, content
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from contents(f"{name}/{member}", archive.read(member))


def leaks(paths, secrets):
    files = (one for path in paths if path.is_file() for one in contents(path, path.read_bytes()))
    return [
        (str(name), secret)
        for name, content in files
        for secret in secrets
        if secret.lower().encode() in content.lower()
    ]


# Many different texts hold these,
PLANTED = [
    "4929173650284417",
    "+33 671 829 354",
    "marlowe.fitch@quillmail.net",
    "https://vault.example/reset?token=wombat",
    "Tr0ub4dor&3",
]
# two hold this name, and this sentence is pasted over and over.
RARE, MARKED = "Zygmunta", "Ottoline juggles quinces"
SECRETS = ["4929173650284417", "marlowe", "fitch", "quillmail", "wombat", "Tr0ub4dor", RARE]
SECRETS += [*MARKED.split(), '"671"', '"829"', '"354"', '"671 829"', '"zygm"', '"jugg"', '"quin"']


def planted(seed):
    """Sentences with their tags."""
    sentences, chance = list(tagged_sentences(150, seed)), random.Random(seed)
    for sentence, secret in zip(sentences, PLANTED * 8, strict=False):
        sentence[-1:-1] = [(word, "O") for word in tokenizer.words(f"at {secret}")]
    sentences += [[(RARE, "B-PER"), (verb, "O"), ("Oslo", "B-LOC")] for verb in ("likes", "paints")]
    for number in range(50):
        words = (MARKED.upper() if number % 2 else MARKED).split() + ["!"] * (number % 4)
        sentences.append(list(zip(words, ["B-PER", *"OOOOO"], strict=False)))
    chance.shuffle(sentences)
    return sentences


def write_planted(task):
    def text(sentence):
        return " ".join(word for word, _ in sentence)

    def as_written(sentence):
        line = text(sentence)
        for secret in PLANTED:
            line = line.replace(" ".join(tokenizer.words(secret)), secret)
        return line

    Path("text.txt").write_text("".join(f"{as_written(one)}\n" for one in planted(0)))
    splits = {"train": planted(1), "dev": planted(2)[:60], "test": planted(3)[:60]}
    for split, sentences in splits.items():
        if task == "ner":
            rows = ("".join(f"{word}\t{tag}\n" for word, tag in one) + "\n" for one in sentences)
        else:
            labelled = (
                {"text": as_written(s), "label": "ab"["Oslo" in text(s)]} for s in sentences
            )
            rows = (json.dumps(row) + "\n" for row in labelled)
        Path(name := f"{split}.{'conll' if task == 'ner' else 'jsonl'}").write_text("".join(rows))
        yield from (f"--{split}", name)


def shorten(project, task):
    """Fewer runs and epochs, which change no table of words."""
    project.set("grid.seeds", [1])
    project.set(f"tasks.{task}.fractions", [1])
    project.set(f"tasks.{task}.training.epochs", 1)
    project.set("bilm.bilm.training.epochs", 1)
    study = yaml.safe_load((project.root / "params.yaml").read_text())
    for section, name in (("variants", "teacher"), ("students", "student")):
        if section in study:
            project.set(f"{section}.{name}.seeds", [1])
            project.set(f"{section}.{name}.change.training.epochs", 1)


@pytest.mark.runners
@pytest.mark.parametrize("task", ["ner", "classification"])
@pytest.mark.parametrize("taught", [False, True])
def test_nothing_planted_leaves_the_study_that_init_writes(tmp_path, monkeypatch, task, taught):
    monkeypatch.chdir(tmp_path)
    arguments = ["init", "mine", "--task", task, "--text", "text.txt", *write_planted(task)]
    if taught:
        arguments += ["--teacher", str(write_encoder(tmp_path / "encoder"))]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    project = Project(root := tmp_path / "mine")
    shorten(project, task)
    project.set(f"exports.{task}.wheel", "my_model")
    monkeypatch.chdir(root)
    project.build(*project.graph().stages)

    # Any of the small models could have been the best.
    shipped = [root / "best", root / "exports", *root.glob("mlruns/*/models/*")]
    assert len(shipped) == 3 and list(root.glob("exports/mine/*/*.whl"))
    patterns = ("tasks/*/*/seed1", "students/student", "baselines/*/runs/tfidf-*")
    models = [model for pattern in patterns for model in root.glob(f"results/mine/{pattern}")]
    assert len(models) == (3 if taught else 4) + (task != "ner")
    for number, model in enumerate(models):
        export_model(model, out := tmp_path / f"export{number}", Export(wheel="my_model"), [])
        assert "Dropped" not in (out / "README.md").read_text()
        assert leaks(out.iterdir(), ['"oslo"'])
        shipped.append(out)
    files = [path for folder in shipped for path in folder.rglob("*")]
    files += root.glob("results/mine/[!.]*/**/vocabulary.json")
    assert leaks(files, [*SECRETS, str(tmp_path), str(Path(unrolled.__file__).parent)]) == []

    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    tracked = subprocess.check_output(listing, text=True).splitlines()
    assert "reports/mine/tables.md" in tracked
    assert leaks(map(Path, tracked), SECRETS) == []
