"""Suggestions and their way back, audits, and word lists."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from fixtures.commands import run
from fixtures.samples import MODELS
from fixtures.suggestions import TOOLS, corrected, lines
from fixtures.tiny_encoder import write_encoder
from fixtures.tiny_study import needed, tagged_sentences

from unrolled.annotating.audit import inconsistent
from unrolled.annotating.suggest import write_for_tools
from unrolled.data.examples import Sentence, is_suggested
from unrolled.data.word_list import WordList
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.errors import UserError
from unrolled.scoring.results import Results
from unrolled.storage import read_json
from unrolled.tasks.picking import varied
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.task_data import TaskData

POOL = "😀😀 Zoë likes\r\nNew Haven.\r\n\r\n=Ada visits Oslo!\r\n\r\n= ADA visits Oslo\r\n"
QUICK = {"epochs": 12, "batch_tokens": 64, "learning_rate": 0.03, "evaluations_per_epoch": 0.1}


def read(path, kind):
    files = LooseFiles.at([path], kind, {})
    return files.examples(), files.warnings()


@pytest.mark.parametrize("tool", TOOLS)
def test_spans_come_back_only_when_reviewed(tmp_path, file, tool):
    names = file("Zoë\tWHO\nOslo\tWHO\n", "names.tsv")
    said = run("suggest", MODELS / "student", file(POOL), "--out", tmp_path, "--names", names)
    assert said.startswith("Wrote 2 texts")  # the third is a repeat
    guesses = {
        one["text"]: [(s["text"], s["label"]) for s in one["spans"]]
        for one in lines(tmp_path / TOOLS[2])
    }
    assert ("New Haven", "LOC") in guesses["😀😀 Zoë likes New Haven."]
    with pytest.raises(UserError, match="gives no examples"):
        read(tmp_path / tool, "tagging")
    found, _ = read(corrected(tmp_path, tool), "tagging")
    assert all(map(is_suggested, found))
    spans = [[(" ".join(one.words[a:b]), x) for a, b, x in one.spans] for one in found]
    assert str(spans).replace("😀 ", "😀") == str(list(guesses.values()))


@pytest.mark.parametrize("tool", [*TOOLS, "suggestions.csv"])
@pytest.mark.parametrize("kind", ["classification", "multilabel"])
def test_classes_come_back_only_when_reviewed(tmp_path, tool, kind):
    labels = ["-<b>", 'x "y"']
    guesses = [labels, []] if kind == "multilabel" else [labels[:1], labels[1:]]
    answers = [{"text": t, "labels": x} for t, x in zip(["= 1 + 1", "b , c"], guesses, strict=True)]
    write_for_tools(tmp_path, answers, labels, kind == "multilabel")
    assert [
        c.get("value") for c in ElementTree.parse(tmp_path / "label-studio.xml").iter("Choice")
    ] == labels
    assert (tmp_path / "suggestions.csv").read_text().splitlines()[1].startswith("'=")
    with pytest.raises(UserError, match="gives no examples"):
        read(tmp_path / tool, kind)
    found, _ = read(corrected(tmp_path, tool), kind)
    assert [{"text": one.text, "labels": one.labels} for one in found] == answers
    assert all(map(is_suggested, found))


def test_a_changed_row_counts_as_reviewed(file):
    rows = "text,label,reviewed,guess,suggested_for\na,x,,y,csv\nb,y,,y,csv\nc,y,yes,y,csv\n"
    found, notes = read(file(rows, "a.csv"), "classification")
    assert [one.text for one in found] == ["a", "c"]
    assert notes == {"suggestions dropped for not being reviewed": 1}


def test_doubt_about_one_word_is_not_asked_twice():
    found = [{"a": 1.0}, {"a": 0.9}, {"b": 0.6}, {"c": 0.1}, {"d": 0.8}]
    assert list(varied(list("vwxyv"), found)) == [0, 2, 1, 3]


@pytest.mark.parametrize("name", ["moods", "tfidf"])
def test_any_classifier_suggests_and_never_overwrites(tmp_path, file, name):
    run("suggest", MODELS / name, file(POOL), "-n", 1, "--out", tmp_path / "round")
    assert len(lines(tmp_path / "round/doccano.jsonl")) == 1
    with pytest.raises(UserError, match="may hold your corrections"):
        run("suggest", MODELS / name, file(POOL), "--out", tmp_path / "round")


@pytest.fixture
def study(project):
    (labels := project.root / "inputs/labels").mkdir()
    shutil.move(project.root / "inputs/names.conll", labels)
    project.set("files.names", "inputs/labels")
    project.set("tasks.ner.training", QUICK)
    project.set("grid.embeddings", ["random"])
    return project


@pytest.mark.parametrize("marked", [True, False])
def test_a_round_adds_only_new_texts_and_only_to_train(study, marked):
    study.build(*needed(study, "finetune@ner-random-1"))
    data = TaskData(Path("data/prepared/tiny/tasks/ner"))
    before = {split: data.examples(split) for split in ("train", "dev", "test")}
    run("suggest", "results/tiny/tasks/ner/random/seed1", "inputs/text.txt", "-n", 40)
    export = lines(corrected(Path("suggestions"), "prodigy.jsonl"))
    kept = (one if marked else {key: one[key] for key in ("text", "spans")} for one in export)
    Path("inputs/labels/round.jsonl").write_text("\n".join(map(json.dumps, kept)))
    study.build("copy@names", "prepare@ner")
    assert [data.examples(split) for split in ("dev", "test")] == [before["dev"], before["test"]]
    added = {one.text for one in data.examples("train")[len(before["train"]) :]}
    assert len(added) == 40
    assert added.isdisjoint(one.text for own in before.values() for one in own)

    study.set("tasks.ner.data.folds", 2)
    study.build("prepare@ner")
    for fold in TaskData(data.folder).folds():
        assert added <= {one.text for one in fold.examples("train")}
    study.set("tasks.ner.data", {"source": "names", "test": "round.jsonl"})
    if marked:
        with pytest.raises(UserError, match=r"round\.jsonl: has 40 suggested examples in test"):
            study.build("prepare@ner")


def test_simulated_rounds_grow_and_a_student_shares_them_and_layers_are_reused(study, monkeypatch):
    write_encoder(study.root / "inputs/encoder")
    more = yaml.safe_load("""
transformers.encoder: {model: inputs/encoder, precision: float32}
tasks.ner.fractions: [0.2, 0.4]
tasks.ner.picking: suggested
tasks.ner.training.epochs: 1
unlabelled.raw: {task: ner, text: text}
variants.wise: {task: ner, embedding: encoder, change: {keep_models: true}}
students.pupil: {task: ner, embedding: random, teachers: [wise], text: raw}
""")
    for key, value in more.items():
        study.set(key, value)
    study.build(*needed(study, "teach@pupil"))
    folders = (Path("results/tiny", own) for own in ("variants/wise", "students/pupil"))
    teacher, student = ([r["picked"] for r in Results.load(f).details["runs"]] for f in folders)
    assert teacher == student
    assert set(teacher[1]) < set(teacher[0])
    train = TaskData(Path("data/prepared/tiny/tasks/ner")).examples("train")
    words = sum(len(train[i].words) for i in teacher[0]) / sum(len(one.words) for one in train)
    assert 0.38 < words <= 0.401

    monkeypatch.setattr(TransformerEmbedder, "_lower", None)  # so no layer can be computed
    assert run("suggest", "results/tiny/variants/wise", "inputs/text.txt").startswith("Wrote")


def test_a_planted_error_comes_first(study, file):
    wrong = "Chen\tB-PER\nlikes\tO\nOslo\tB-PER\nnow\tO\n"
    right = ["".join(f"{w}\t{tag}\n" for w, tag in s) for s in tagged_sentences(20, 5)]
    path = file("\n".join([*right[:7], wrong, *right[7:]]))
    first = json.loads(run("audit", MODELS / "student", path, "--json").splitlines()[0])
    assert first["number"] == 8
    assert first["given"] == "Oslo: PER"
    assert first["model"].startswith("Oslo: LOC")

    Path("inputs/labels/more.conll").write_text(wrong)
    study.set("tasks.ner.data.dev", "dev.conll")
    study.set("tasks.ner.data.test", "test.conll")
    for name in ("dev", "test"):
        Path(f"inputs/labels/{name}.conll").write_text("\n".join(right))
    study.set("audits.check", {"task": "ner", "embedding": "random"})
    study.build(*needed(study, "audit@check"))
    audit = read_json(Path("results/tiny/audits/check/audit.json"))
    assert (audit["suspects"][0]["number"], audit["suspects"][0]["given"]) == (1, "Oslo: PER")
    assert audit["phrases"][0]["labels"]["PER"] == 1


def test_inconsistent_phrases_count_unmarked_uses_too():
    sentences = [Sentence(["New", "York"], [(0, 2, "LOC")])] * 3 + [Sentence(["New", "York", "x"])]
    sentences += [Sentence(["New", "York", "Times"], [(0, 3, "ORG")])]
    assert inconsistent("tagging", sentences) == [
        {"phrase": "New York", "labels": {"LOC": 3, "(none)": 1}}
    ]


def test_a_word_list_marks_the_longest_names_and_feeds_a_tagger(study, file):
    path = file("\ufeffname,type\r\nNew York,LOC\r\nNew York Times,ORG\r\nYork,PER\r\n", "a.csv")
    names = WordList(path)
    assert names.spans(["NEW", "YORK", "TIMES", "in", "New", "York"]) == [
        (0, 3, "ORG"),
        (4, 6, "LOC"),
    ]
    words, vectors = names.vectors()
    assert vectors[words.index("York")].sum() == 3
    study.set("pretrained.listed", {"from": str(path), "word_list": True})
    study.build("reuse@listed")
    assert "York" in read_json(Path("results/tiny/embeddings/listed/vocabulary.json"))["words"]
    with pytest.raises(UserError, match=":2: should have a name, a tab and a type"):
        WordList(file("a\tb\n\tc\nd\te\n"))
