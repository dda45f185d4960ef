"""What earlier releases stored still opens. The fixtures are never regenerated."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from fixtures.samples import FIRST, flat
from safetensors.numpy import load_file

import unrolled
from unrolled.data.corpus import Corpus
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.reporting.analysis import audits as section
from unrolled.scoring.results import Results, results_in
from unrolled.storage import read_json
from unrolled.study import load_study
from unrolled.tasks.task_data import SAMPLE, TaskData, raw_examples, unseen_in
from unrolled.teaching.back_translation import synthetic_pairs
from unrolled.teaching.raw_text import VARIED, RawText

ANSWERS = json.loads((FIRST / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_gives_the_answer_that_it_gave(name):
    method, text, answer = ANSWERS[name]
    found = getattr(unrolled.load(FIRST / "models" / name), method)(text)
    assert flat(found) == pytest.approx(answer, abs=2e-3)


def test_parameters_prepared_data_and_results_open():
    assert load_study(FIRST / "params.yaml").tasks["ner"].model.hidden == 8
    assert Corpus(FIRST / "corpus").words[0] == "."
    assert all(sentence.spans for sentence in TaskData(FIRST / "task").examples("test"))
    assert len(Results.load(FIRST / "models/ner").curve) == 8


def test_raw_text_and_its_labels_open_and_fit_each_other():
    text, labels = RawText(FIRST / "unlabelled"), FIRST / "labelled/1"
    words = sum(len(one.words) for one in text.examples("000000", TaskData(FIRST / "task")))
    tags = read_json(labels / "tags.json")["tags"]
    assert words == text.about["words"] > 0
    assert load_file(labels / "000000.safetensors")["chances"].shape == (words, len(tags))


def test_back_translated_pairs_open():
    assert synthetic_pairs(FIRST / "synthetic", "1")[0].target == "bleu gris"


def test_an_audit_opens(tmp_path):
    assert "## Labels to check: spans" in section([FIRST / "audit"], tmp_path)


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = shutil.copytree(FIRST / "models/kn", tmp_path / "kn") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(unrolled.UserError, match=r"model\.json: has format 2.*Upgrade"):
        unrolled.load(path.parent)


def test_doubted_text_and_an_export_with_its_teacher_open(tmp_path):
    """As release 0.2 stored them."""
    subprocess.run(["tar", "-xJf", FIRST / "asking.tar.xz", "-C", tmp_path], check=True)
    stored = json.loads((tmp_path / "answers.json").read_text())
    for name, share, answer in stored["answers"]:
        found = unrolled.load(tmp_path / name, teacher_share=share).tag(stored["text"])
        assert flat(found) == pytest.approx(answer, abs=0.02)
    text = RawText(tmp_path / "unlabelled").picked_in(labels := tmp_path / "labelled")
    chunk = text.gathered[-1]
    words = sum(len(s) for one in text.documents(chunk) for s in one)
    assert chunk.startswith("doubted/")
    assert len(load_file(labels / f"{chunk}.safetensors")["chances"]) == words
    assert RawText(tmp_path / "unlabelled/pool").about["words"] > text.about["words"]
    assert read_json(tmp_path / "unlabelled/counts.json")["words"]["Oslo"] > 1
    assert unseen_in(tmp_path / "unlabelled", "tagging")[0].words


def test_a_project_of_characters_whose_teacher_reads_text_as_written_opens(tmp_path):
    """As release 0.2 stored it."""
    subprocess.run(["tar", "-xJf", FIRST / "characters.tar.xz", "-C", tmp_path], check=True)
    stored = json.loads((tmp_path / "answers.json").read_text())
    for share, answer in stored["answers"]:
        found = unrolled.load(tmp_path / "export", teacher_share=share).tag(stored["text"])
        assert flat(found) == pytest.approx(answer, abs=0.02)
    data = TaskData(tmp_path / "task")
    assert data.habits == ["characters", "spaces"]
    (missed,) = (one for one in data.examples("test") if one.inexact)
    assert (missed.words.text, missed.inexact) == ("Ada left. Chen came.", [[4, 14, "PER"]])
    words = RawText(tmp_path / "unlabelled").documents("000000")[0][0]
    assert "".join(words).split("▁") == words.text.split()


def test_unchecked_labels_and_classifiers_with_a_scope_open(tmp_path):
    """As release 0.2 stored them."""
    subprocess.run(["tar", "-xJf", FIRST / "unchecked.tar.xz", "-C", tmp_path], check=True)
    stored = json.loads((tmp_path / "answers.json").read_text())
    for name, answers in stored["answers"].items():
        found = unrolled.load(tmp_path / name).classify(stored["texts"])
        assert flat(found) == pytest.approx(answers, abs=0.02)
        assert [one.in_scope for one in found] == [True, False]
    data = TaskData(tmp_path / "task")
    assert data.is_unscored and data.folds() == []
    assert [len(data.unchecked(part)) for part in ("classes", "silver", "out_of_scope")] == [
        3,
        30,
        8,
    ]
    assert raw_examples(tmp_path / "unlabelled", SAMPLE, "classification")[0].words
    assert "## Silver labels to check first: classification" in section(
        [tmp_path / "audit"], tmp_path
    )


def test_a_project_with_folds_seeds_and_variations_opens(tmp_path, monkeypatch):
    """As release 0.2 stored it."""
    subprocess.run(["tar", "-xJf", FIRST / "folds-project.tar.xz", "-C", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    stored = json.loads(Path("answers.json").read_text())
    for name, confidence in stored["answers"].items():
        found = unrolled.load(name).rank(stored["record"]["text"], top=3)[0]
        assert found.confidence == pytest.approx(confidence, abs=2e-3)
    data = TaskData(Path("data/prepared/mine/tasks/multilabel"))
    assert [len(own.examples("train")) for own in (data, *data.folds())] == [24, 12, 12]
    assert len(RawText(Path("data/prepared/mine/unlabelled/raw")).examples(VARIED, data)) > 20
    assert len(read_json(Path("data/raw/mine/_held_out/multilabel/texts.json"))["texts"]) == 24
    assert len(results_in([Path("results/mine/students/student")])) == 2
    graph = Graph(Path("params.yaml"))
    assert set(Ledger(graph).changes(graph.stages["prepare@multilabel"])) <= {"version"}
