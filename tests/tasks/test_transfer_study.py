"""A tiny study of transfer: stacks, shares of the labels, folds, sweeps, probes and the report."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
import torch
import yaml
from fixtures.tiny_study import PARAMETERS, SPELLING, Project
from fixtures.tiny_tasks import write_more_inputs

from unrolled.data.examples import Sentence
from unrolled.data.splits import complete_splits, fold_splits
from unrolled.declaration import Job
from unrolled.embeddings import layer_cache
from unrolled.embeddings.bilm.model import stored_layers
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.errors import UserError
from unrolled.scoring.results import Results
from unrolled.settings.training import Compute
from unrolled.storage import read_jsonl, write_jsonl
from unrolled.tasks.finetune import finetune
from unrolled.tasks.model import network_of
from unrolled.tasks.picking import fraction_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.transfer.continued import continue_bilm

pytestmark = pytest.mark.xdist_group("transfer study")
CPU = torch.device("cpu")
STUDY = """
pretrained: {glove: {from: inputs/glove.txt}}
continued:
  more: {bilm: bilm, task: ner, training: {epochs: 4, batch_tokens: 64, learning_rate: 0.01}}
stacks: {two: {of: [more, glove]}, three: {of: [two, word2vec]}}
language_models: {kn3: {kind: kneser_ney, corpus: plain, order: 3, min_count: 1}}
tasks:
  ner:
    kind: tagging
    data: {source: names}
    model: &model {hidden: 8, word_size: 8, characters: null}
    training: &training {epochs: 3, batch_tokens: 64, learning_rate: 0.02}
    fractions: [0.3, 1]
  pos:
    kind: labelling
    data: {source: words, folds: 3}
    model: *model
    training: *training
    sweep: {training: {learning_rate: [1.0e-9, 0.03]}}
    refit: true
grid: {tasks: [ner, pos], embeddings: [random, three], seeds: [1]}
variants:
  flat: {task: ner, embedding: glove, change: {fractions: [1], model: {budget: 900, layers: 1}}}
  deep: {task: ner, embedding: glove, change: {fractions: [1], model: {budget: 900, layers: 3}}}
  ahead: {task: ner, embedding: glove, change: {fractions: [1], model: {bidirectional: false}}}
probes:
  labels:
    linear:
      embedding: bilm
      task: pos
      training: {epochs: 60, learning_rate: 0.1, evaluations_per_epoch: 0.01}
  senses:
    centroids: {embedding: bilm, train: semcor, test: senses}
  contexts:
    uses: {embedding: bilm, beside: word2vec, corpus: plain, queries: {Oslo: [Ada likes Oslo <b>]}}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("transfer") / "project")
    write_more_inputs(project.root / "inputs")
    study = PARAMETERS | yaml.safe_load(STUDY)
    (project.root / "params.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    for name, path in (("words", "words.tsv"), ("semcor", "semcor"), ("senses", "senses")):
        project.set(f"files.{name}", f"inputs/{path}")
    project.set("bilm.bilm.model", {"hidden": 16, "characters": SPELLING, "tied_words": True})
    project.set(
        "bilm.bilm.training",
        {"epochs": 3, "batch_tokens": 64, "optimizer": "muon", "learning_rate": 0.02},
    )
    project.set("tasks.pos.data.folds", None)
    project.build("prepare@pos")  # so that it has a dev set, which its folds then keep
    project.set("tasks.pos.data.folds", 3)
    project.set("tasks.pos.keep_models", True)
    project.build(*project.graph().stages)
    return project


@pytest.fixture
def study(finished):
    with chdir(finished.root):
        yield finished


def scores(study, task, **wanted):
    wanted |= {"task": task, "split": "test"}
    return [row for row in study.scores() if wanted.items() <= row.items()]


def test_every_fraction_and_fold_has_its_row(study):
    rows = scores(study, "ner", system="three", metric="f1")
    assert [(row["fraction"], row["fold"]) for row in rows] == [("1", ""), ("0.3", "")]
    for system in ("memorise", "random", "three"):
        assert [row["fold"] for row in scores(study, "pos", system=system)] == ["0", "1", "2"]


def test_the_report_has_every_part(study):
    page = Path("reports/tiny/tables.md").read_text()
    for part in (
        *("three stacks two and word2vec", "ner: test f1 by fraction of the labels", "| 30% |"),
        *("pos: dev accuracy in the sweep", "unseen in training", "(wrong ends)"),
        *("ner: test f1 by layers", "In test accuracy, layer"),
        *("In test perplexity, bilm is", "more goes on from bilm"),
    ):
        assert part in page
    assert "Ada likes Oslo &lt;b&gt;" in Path("reports/tiny/report.html").read_text()
    for figure in ("labels-ner", "depth-ner", "mixes", "pretraining"):
        assert Path(f"reports/tiny/{figure}.png").stat().st_size > 5000


def test_the_sweep_keeps_what_is_best_on_dev_and_refitting_adds_dev(study):
    folder, data = (
        Path("results/tiny/tasks/pos/random/seed1"),
        Path("data/prepared/tiny/tasks/pos/fold0"),
    )
    results, sizes = Results.load(folder), TaskData(data).about["examples"]
    run = results.details["runs"][0]
    (_, idle), (_, best) = run["sweep"]
    assert idle + 30 < best == pytest.approx(results.scores[0].value)
    assert run["examples"] == sizes["train"] + sizes["dev"]
    model = network_of("labelling").load(folder / "models/1-fold0")
    assert (model.task.training.learning_rate, model.task.training.epochs) == (0.03, run["epochs"])
    stored = [row["predicted"] for row in read_jsonl(folder / "test.jsonl")]
    assert model.predict(TaskData(data).examples("test")) == stored


def test_test_labels_change_no_weight_and_a_kill_changes_nothing(study, job, tmp_path):
    def die(point):
        raise KeyboardInterrupt

    data = shutil.copytree("data/prepared/tiny/tasks/pos", tmp_path / "data")
    rows = read_jsonl(data / "fold0/test.jsonl")
    write_jsonl(data / "fold0/test.jsonl", (row | {"labels": row["labels"][::-1]} for row in rows))
    embedding, settings = Path("results/tiny/embeddings/three"), study.graph().study.tasks["pos"]
    arguments = ("pos", "three", 1, data, embedding, settings, Compute(device="cpu"))
    with pytest.raises(KeyboardInterrupt):
        finetune(job(log=die), *arguments)
    finetune(job(), *arguments)
    folders = (job().output, Path("results/tiny/tasks/pos/three/seed1"))
    assert len({(folder / "weights.safetensors").read_bytes() for folder in folders}) == 1
    assert len({Results.load(folder).scores[1].value for folder in folders}) == 2


def test_folds_test_everything_once_and_keep_documents_whole():
    train = [Sentence([f"w{number}"], document=f"d{number % 23}") for number in range(200)]
    folds = fold_splits(
        complete_splits({"train": train, "dev": [], "test": [Sentence(["given"])]}), 4
    )
    tested = [sentence.text for fold in folds for sentence in fold["test"]]
    assert sorted(tested + [s.text for s in folds[0]["dev"]]) == sorted(s.text for s in train)
    for fold in folds:
        assert sum(len({s.document for s in split}) for split in fold.values()) == 23
        assert sum(map(len, fold.values())) == 200
    with pytest.raises(UserError, match="Lower `folds`"):
        fold_splits({"train": train[:4], "dev": [], "test": []}, 5)


def test_translation_folds_learn_their_own_subwords(project):
    project.set("tasks.translation.data.folds", 2)
    project.set("tasks.translation.fractions", [0.5])
    project.set("variants.translator.embedding", "random")
    project.build(
        "copy@pairs", "prepare@translation", "skip_pretraining", "finetune_variant@translator"
    )
    folds = TaskData(Path("data/prepared/tiny/tasks/translation")).folds()
    assert len({(fold.folder / "source.spm").read_bytes() for fold in folds}) == 2
    found = Results.load(Path("results/tiny/variants/translator")).scores
    assert {(score.fold, score.fraction) for score in found} == {(0, 0.5), (1, 0.5)}


def test_shares_are_nested_and_follow_the_seed():
    small, large, other = (
        fraction_of([*range(300)], *how) for how in ((0.01, 1), (0.1, 1), (0.1, 2))
    )
    assert (len(small), len(large)) == (3, 30)
    assert set(small) < set(large) != set(other)


def test_a_budget_is_met_at_any_depth(study):
    for name in ("flat", "deep"):
        model = network_of("tagging").load(Path("results/tiny/variants", name))
        weights = list(model.transducer.parameters())
        assert sum(weight.numel() for weight in weights) == pytest.approx(900, rel=0.15)


def test_a_one_directional_tagger_cannot_see_ahead(study):
    for name, blind in (("ahead", True), ("flat", False)):
        model = network_of("tagging").load(Path("results/tiny/variants", name))
        first, second = model([Sentence(["Ada", "visits"]), Sentence(["Ada", "Oslo"])])[0][:, 0]
        assert torch.allclose(first, second) == blind


def test_a_stack_is_its_parts_side_by_side(study):
    words, folder = Words([["Ada", "Oslo", "OSLO", "rain"]], CPU), Path("results/tiny/embeddings")
    parts = [load_embedding(folder / name) for name in ("more", "glove", "word2vec")]
    stack = load_embedding(folder / "three")
    assert torch.equal(stack(words), torch.cat([part(words) for part in parts], -1))
    assert parts[1].layers(words)[0, :, 0].tolist() == [[1, 0, 2], [0, 1, 0], [3, 1, 0], [0, 0, 0]]
    assert stack.layers(words).shape == (1, 4, 3, stack.width)


def test_layers_are_stored_once_for_a_model_and_a_set_of_sentences(study, tmp_path, monkeypatch):
    assert len(list(Path("results/.cache/layers").glob("*.f16"))) == 2  # one for each task's text
    model, text = (
        BiLMNetwork.load(Path("results/tiny/embeddings/bilm")),
        [["Ada", "paints"], ["Oslo"], []],
    )
    cache = layer_cache.LayerCache(tmp_path)
    first = stored_layers(model, text, cache)
    assert torch.allclose(first["Oslo",].float(), model(Words([["Oslo"]], CPU))[0], atol=5e-3)
    (file,) = tmp_path.rglob("*.f16")
    file.write_bytes(file.read_bytes()[:-2])
    assert torch.equal(stored_layers(model, text, cache)["Oslo",], first["Oslo",])
    with monkeypatch.context() as patch:
        patch.setattr(layer_cache, "replacing", None)  # so that writing would fail
        assert stored_layers(model, text[::-1] * 2, cache).keys() == first.keys()
    model.softmax.weight.weight.data[model.vocabulary.ids(["Oslo"]), 0] += 1
    changed = stored_layers(model, text, cache)
    assert not torch.equal(changed["Oslo",], first["Oslo",])


def test_continued_pretraining_fits_the_tasks_text_and_never_reads_its_test(study, tmp_path):
    stage = study.graph().stages["continue_bilm@more"]
    results = Results.load(stage.output)
    assert results.scores[0].value < float(results.notes[0].split()[-1].rstrip(".")) - 0.05
    data = shutil.copytree(stage.arguments["data_folder"], tmp_path / "data")
    (data / "test.jsonl").unlink()
    continue_bilm(Job(tmp_path / "out", tmp_path), **stage.arguments | {"data_folder": data})
    assert Results.load(tmp_path / "out").scores == results.scores


def test_probes_find_in_the_contextual_layers_what_the_token_layer_lacks(study):
    linear, senses = (
        {row["system"]: float(row["value"]) for row in scores(study, task)}
        for task in ("linear", "centroids")
    )
    assert linear["layer1"] > max(linear["layer0"], linear["memorise"]) + 15
    expected = {"memorise": 33.333, "layer0": 33.333, "layer1": 66.667, "layer2": 66.667}
    assert senses == expected
    (word,) = json.loads(Path("results/tiny/probes/uses/contexts.json").read_text())["words"]
    assert len(word["neighbours"]) == 8
    assert [" Oslo " in text for text in word["queries"][0]["nearest"]] == [True] * 3


def test_mlflow_keeps_shares_apart(study):
    run = next(r for r in study.runs() if r.info.run_name == "ner/three/seed1").data.metrics
    expected = [float(row["value"]) for row in scores(study, "ner", system="three", metric="f1")]
    assert [run["final_test_f1"], run["final_test_f1_at_0.3"]] == pytest.approx(expected, abs=1e-3)
