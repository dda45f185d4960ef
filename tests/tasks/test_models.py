"""One harness for every task with every embedding."""

import json
import shutil
import subprocess
import sys
from itertools import pairwise, product
from typing import get_args

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from typer.testing import CliRunner

from unrolled.cli import app
from unrolled.data.examples import Classified, Sentence
from unrolled.data.tags import WordSpan
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.scoring.results import Results
from unrolled.settings.training import Cell, Compute, Training
from unrolled.storage import read_jsonl
from unrolled.tasks.baselines import score_baseline
from unrolled.tasks.classification.averaged import score_averaged
from unrolled.tasks.coreference.spec import Document
from unrolled.tasks.kind import metric_of
from unrolled.tasks.model import network_of
from unrolled.tasks.tagging.spec import Memoriser
from unrolled.tasks.trainer import Supervised
from unrolled.tasks.translation.parallel import Pair
from unrolled.training.loop import train

pytestmark = pytest.mark.xdist_group("models")
CPU = torch.device("cpu")
TASKS = ["ner", "translation", "classification", "entailment", "answering", "roles", "coreference"]
TASKS += ["spans", "multilabel"]
EMBEDDINGS = ["random", "word2vec", "bilm"]


@pytest.mark.parametrize("unfreeze", [False, True])
@pytest.mark.parametrize("embedding", EMBEDDINGS)
@pytest.mark.parametrize("task", TASKS)
def test_exactly_the_trainable_weights_get_gradients(parts, task, embedding, unfreeze):
    model = parts.model(task, embedding, layers=2, unfreeze=unfreeze)
    model.loss([*parts.data(task).examples("train")[:8], *known_words(task)]).backward()
    for name, weight in model.named_parameters():
        frozen = "pretrained.softmax" in name or ("pretrained" in name and not unfreeze)
        frozen |= (task, name) == ("roles", "crf.weight")  # it only rules paths out
        assert (weight.grad is not None and bool(weight.grad.to_dense().any())) != frozen, name


RAW = {  # a record, and what the model should make of it after learning the examples by heart
    "ner": lambda e: ({"text": e.text}, [" ".join(e.words[a:b]) for a, b, _ in e.spans]),
    "spans": lambda e: ({"text": e.text}, [" ".join(e.words[a:b]) for a, b, _ in e.spans]),
    "multilabel": lambda e: ({"text": e.text}, e.labels),
    "translation": lambda e: ({"text": e.source}, [e.target]),
    "classification": lambda e: ({"text": e.text}, [e.label]),
    "entailment": lambda e: (
        {"premise": " ".join(e.premise), "hypothesis": " ".join(e.hypothesis)},
        [e.label],
    ),
    "answering": lambda e: ({"context": e.context, "question": e.question}, [e.answers[0].text]),
    "roles": lambda e: (
        {"text": e.text, "predicate": e.words[e.predicate]},
        [e.words[e.predicate], *(" ".join(e.words[a:b]) for a, b, _ in e.spans)],
    ),
    "coreference": lambda e: (
        {"text": " " + e.text.replace(" .", ".").replace(" ", "  ", 1)},
        [" ".join(e.words[a:b]) for cluster in e.clusters for a, b in cluster],
    ),
}


def texts_in(result, source):
    """The texts or the label in a command's result. Offsets must slice the source."""
    if isinstance(result, dict) and "start" in result:
        assert source[result["start"] : result["end"]] == result["text"]
        return [" ".join(result["text"].split())]
    if isinstance(result, float | None):  # a confidence, or the label of a blank text
        return []
    parts = result.values() if isinstance(result, dict) else result
    return [result] if isinstance(result, str) else [t for p in parts for t in texts_in(p, source)]


def predict(folder, records):
    text = "".join(f"{json.dumps(record)}\n" for record in records)
    done = CliRunner().invoke(
        app, ["predict", str(folder), "--jsonl"], text, catch_exceptions=False
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("task", TASKS)
def test_a_handful_is_learned_by_heart_and_the_folder_predicts_it_from_raw_text(parts, job, task):
    changes = {"word_dropout": 0} if task != "translation" else {"piece_size": 16}
    model = parts.model(task, "word2vec", hidden=16, layers=1, dropout=0, **changes)
    examples = parts.data(task).examples("train")[:6]
    training = Training(epochs=80, learning_rate=0.03, evaluations_per_epoch=0.001)
    train(model, Supervised(model, examples, [], 1), training, Compute(precision="float32"), job())
    metric = "chrf" if task == "translation" else model.task.metric
    scorer = metric_of(model.task.kind, examples, metric)
    assert scorer.score(model.predict(examples)) == pytest.approx(100)

    model.save(job().output)
    records, expected = zip(*map(RAW[task], examples), strict=True)
    odd = [
        dict.fromkeys(records[0], text) for text in ("東", "👩‍👧", *["", " "] * (task != "roles"))
    ]
    results = predict(job().output, [*records, *odd])
    found = [
        texts_in(r, next(iter(x.values()))) for r, x in zip(results, [*records, *odd], strict=True)
    ]
    found = list(map(sorted, found)) if task == "multilabel" else found  # not by confidence
    assert found[: len(expected)] == list(expected)
    with pytest.raises(
        UserError, match="standard input:2: should be a JSON object with text under"
    ):
        predict(job().output, [records[0], {"txt": "a"}])


@pytest.mark.parametrize("pooling", ["last", "max", "attention"])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_phrase_as_long_as_its_text_scores_the_same(parts, pooling, bidirectional):
    model = parts.model("classification", "random", pooling=pooling, bidirectional=bidirectional)
    texts = [Classified(["a"] * 5), Classified(["Ada", "likes"], "", [(0, 2, "x"), (0, 1, "x")])]
    scores = model.eval().rows(texts, phrases=True).scores
    assert_close(scores[1], scores[2])
    assert_close(scores[1], model.rows(texts[1:]).scores[0])
    assert not torch.allclose(scores[1], scores[3])


def test_coreference_links_across_windows_and_encodes_one_at_a_time(parts):
    model = parts.model("coreference", "random", window=7, max_width=1, keep=1, antecedents=3)
    model.mention.bias.data[:], model.link.bias.data[:] = 50, 50  # all are mentions, all linked
    sizes = []
    model.edges.register_forward_hook(lambda module, x, y: sizes.append(len(y)))
    (clusters,) = model.eval().predict([Document([["a"] * 3] * 100 + [["b"] * 20])])
    assert clusters == [[(index, index + 1) for index in range(320)]]
    assert max(sizes) == 7
    document = Document([["a"] * 4] * 2, [[(0, 1), (3, 5), (6, 8)]])
    assert [piece.clusters for piece in model.pieces(document)] == [[[(0, 1)]], [[(2, 4)]]]


@pytest.mark.parametrize("task", TASKS[2:])
def test_the_baselines_are_scored(parts, job, task):
    folder, metric = parts.data(task).folder, parts.study.tasks[task].metric
    score_baseline(job(), task, folder, metric)
    scores = {s.system: s.value for s in Results.load(job().output).scores if s.metric == metric}
    assert 0 < max(scores.values()) <= 100
    if task == "classification":
        assert list(scores) == ["majority", "naive_bayes", "perceptron", "logistic"]
        assert scores["majority"] < scores["logistic"] == 100
        score_averaged(job("mlp"), task, folder, parts.embeddings / "bilm", metric, Compute())
        assert Results.load(job("mlp").output).scores[0].system == "mlp_bilm"


def known_words(task):
    return [Pair("Ada visits Oslo", "rouge")] * (task == "translation")


@pytest.mark.parametrize("embedding", EMBEDDINGS)
@pytest.mark.parametrize("task", TASKS)
def test_batching_changes_nothing(parts, task, embedding, tmp_path):
    model, examples = (
        parts.model(task, embedding, layers=2).eval(),
        parts.data(task).examples("train")[:12],
    )
    for _ in range(30):  # until an untrained model says something
        for weight in model.parameters():
            if weight.requires_grad:
                torch.nn.init.normal_(weight, std=0.5)
        alone = [model.predict([example])[0] for example in examples]
        if len(set(map(str, alone))) > 1:
            break
    assert len(set(map(str, alone))) > 1
    model.precompute(examples, LayerCache(tmp_path))
    assert model.predict(examples[::-1]) == alone[::-1]


@pytest.mark.parametrize(
    ("task", "embedding", "unfreeze"),
    [*product(["ner"], EMBEDDINGS, [False, True]), *product(TASKS[1:], ["bilm"], [False, True])],
)
def test_a_moved_folder_predicts_what_the_run_did(parts, job, tmp_path, task, embedding, unfreeze):
    parts.finetune(job(), task, embedding, model={"unfreeze": unfreeze})
    moved = shutil.move(job().output, tmp_path / "else where")
    model = network_of(parts.study.tasks[task].kind).load(moved)
    stored = [row["predicted"] for row in read_jsonl(moved / "test.jsonl")]
    found = model.predict(parts.data(task).examples("test"))
    assert json.loads(json.dumps(found)) == stored
    assert not any(str(tmp_path.parent).encode() in f.read_bytes() for f in moved.rglob("*.*"))
    if embedding != "random" and task == "ner":
        folders = (parts.embeddings / embedding, moved / "embedding")
        before, after = (load_file(folder / "weights.safetensors") for folder in folders)
        assert any(not torch.equal(before[k], after[k]) for k in before) == unfreeze


@pytest.mark.parametrize(
    ("task", "metric", "cell"),
    [
        *(("ner", "f1", cell) for cell in get_args(Cell)),
        # The other cells are rungs of the translator's own tests.
        *(("translation", "chrf", c) for c in ("elman_sigmoid", "irnn", "gated_feedback")),
    ],
)
def test_every_cell_learns_a_toy_task(parts, job, task, metric, cell):
    model = {"cell": cell, "hidden": 24, "dropout": 0.0}
    model |= {"layers": 2, "learned_start": True} if cell == "gated_feedback" else {}
    training = {"epochs": 12, "batch_tokens": 64, "learning_rate": 0.01}
    if task == "translation":
        model["piece_size"], training["epochs"] = 24, 20
        training["evaluations_per_epoch"] = 0.2
    assert parts.finetune(job(), task, "random", model=model, training=training)[metric] > 85


@pytest.mark.parametrize("scheme", ["bio", "bioes"])
def test_a_softmax_tagger_learns_and_decodes_only_valid_tags(parts, job, scheme):
    options = {"output": "softmax", "scheme": scheme, "outside_weight": 0.5}
    assert parts.finetune(job(), "ner", "random", model=options, training={"epochs": 15})["f1"] > 85
    model = parts.model("ner", "random", **options)
    emissions = torch.zeros(1, 3, len(model.tags))
    emissions[..., model.tags.index("I-LOC")] = 9
    assert model.decoder().best([Classified(["a"] * 3)], emissions[0].numpy()) == [[(0, 3, "LOC")]]


def test_a_crfs_loss_weighs_each_path_by_the_words_that_it_misses(parts):
    model = parts.model("ner", "random", scheme="bio", outside_weight=0.25)
    scores = torch.randn(1, 3, len(model.tags), generator=torch.Generator().manual_seed(1))
    moves, weights = model.crf.transitions().detach(), {}
    for path in product(range(len(model.tags)), repeat=3):
        total = sum(scores[0, at, tag] for at, tag in enumerate(path))
        total += sum(moves[a, b] for a, b in pairwise([-1, *path, -1]))
        weights[tuple(model.tags[tag] for tag in path)] = total.exp() * 4 ** path[1:].count(0)
    wanted = -(weights["O", "B-LOC", "I-LOC"] / sum(weights.values())).log()
    sentence = Sentence(["in", "New", "York"], [WordSpan(1, 3, "LOC")])
    assert_close(model.losses(scores, [sentence])[0], wanted)


def test_odd_input_gets_one_output_each(parts):
    lines = ["", "東京 👩‍👧", "\u200b", "red " * 120]
    outputs = parts.model("translation", "bilm").eval().predict([Pair(line) for line in lines])
    assert len(outputs) == 4
    assert outputs[0] == ""
    assert not any("\n" in output for output in outputs)
    assert parts.model("ner", "bilm").eval().predict([Sentence([]), Sentence(["東"])])[0] == []


def test_loading_a_model_imports_no_pipeline_tool():
    code = "import sys, unrolled.tasks.finetune; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"torch", "mlflow", "dvc", "snakemake"} == {"torch"}


def test_the_memorising_baseline():
    train = [
        Sentence(["New", "York", "Times", "in", "New", "York"], [(0, 3, "ORG"), (4, 6, "LOC")]),
        Sentence(["in", "in"], [(0, 1, "LOC")]),
    ]
    words = ["in", "New", "York", "Times", "New", "York", "New"]
    assert Memoriser(train).predict([Sentence(words)]) == [[(1, 4, "ORG"), (4, 6, "LOC")]]


@pytest.mark.gpu
@pytest.mark.parametrize("task", TASKS)
def test_a_model_trained_on_a_gpu_predicts_on_the_cpu(parts, job, task):
    parts.finetune(job(), task, "bilm", device="cuda", model={"unfreeze": True})
    model = network_of(parts.study.tasks[task].kind).load(job().output)
    examples = parts.data(task).examples("test")
    assert model.predict(examples) == model.cuda().predict(examples)
