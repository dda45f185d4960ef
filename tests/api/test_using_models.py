"""Saved models through the Python API and the commands, and a study that trains one further."""

import json
import os
import random
import select
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from fixtures.tiny_study import SPELLING, Project, tagged_sentences
from gensim.models import KeyedVectors
from safetensors.numpy import load_file
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data.vocabulary import Vocabulary

pytestmark = pytest.mark.xdist_group("using")
TEXT = "👩‍👧 Zoe\u0308 said so.\r\n\r\n  Bruno Diaz visits New Haven today. "
TEXT += "Ada likes Oslo.\r\nChen\u2028paints Lima."
COMMAND = [sys.executable, "-c", "from unrolled.cli import main; main()"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("using") / "project")
    rows = ((" ".join(w for w, _ in s), s[-2][1][:1]) for s in tagged_sentences(80, 4))
    (project.root / "inputs/moods.csv").write_text(
        "text,label\n" + "".join(f"{a},{b}\n" for a, b in rows)
    )
    project.set("files.moods", "inputs/moods.csv")
    small = {"model": {"hidden": 8, "characters": SPELLING}, "training": {"epochs": 3}}
    project.set("tasks.moods", {"kind": "classification", "data": {"source": "moods"}, **small})
    project.set("tasks.words", {"kind": "labelling", "data": {"source": "names"}, **small})
    project.set("tasks.ner.training.epochs", 8)
    project.set("tasks.ner.data.language", "fr")
    for task in ("moods", "words"):
        project.set(f"variants.own-{task}", {"task": task, "embedding": "random"})
    project.set("language_models.kn", {"kind": "kneser_ney", "corpus": "plain", "order": 2})
    project.build(*(name for name in project.graph().stages if name not in ("register", "report")))
    return project


@pytest.fixture(scope="module")
def models(trained, tmp_path_factory):
    """Copies, far from their project."""
    results, away = trained.root / "results/tiny", tmp_path_factory.mktemp("far away")
    folders = {"ner": "tasks/ner/bilm/seed1", "kn": "language_models/trained/kn"}
    folders |= {name: f"embeddings/{name}" for name in ("bilm", "word2vec")}
    folders |= {name: f"variants/{name}" for name in ("translator", "own-moods", "own-words")}
    return {name: shutil.copytree(results / own, away / name) for name, own in folders.items()}


def run(*arguments, stdin=b""):
    done = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def records(*arguments, stdin=b""):
    return [json.loads(line) for line in run(*arguments, "--json", stdin=stdin).split("\n")[:-1]]


@pytest.mark.parametrize("reading", ["lines", "paragraphs", "tokenized"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_slice_the_input_exactly(models, file, reading, encoding):
    found = records("tag", models["ner"], file(TEXT.encode(encoding)), "--input", reading)
    assert found == records("tag", models["ner"], "--input", reading, stdin=TEXT.encode(encoding))
    spans = [span for record in found for span in record["spans"]]
    assert {"Bruno Diaz", "New Haven"} <= {span["text"] for span in spans}
    assert all(TEXT[s["start"] : s["end"]] == s["text"] and 0 < s["confidence"] <= 1 for s in spans)
    assert all(TEXT.startswith(record["text"], record["offset"]) for record in found)


def test_the_api_and_the_commands_agree_and_read_back(models, file):
    tagger = unrolled.load(models["ner"])
    found = records("tag", models["ner"], file(TEXT), "--input", "paragraphs")
    assert [unrolled.Span(**s) for record in found for s in record["spans"]] == tagger.tag(TEXT)
    assert tagger.tag(["", TEXT]) == [[], tagger.tag(TEXT)]
    assert run("tag", models["ner"], stdin="Ada likes Oslo.").split("\t")[:3] == ["0", "3", "PER"]
    assert "l’\t" in run(
        "tag", models["ner"], "--format", "conll", stdin="l’Oslo"
    )  # as in training
    for form in ("conll", "jsonl"):
        own = file(run("tag", models["ner"], "--format", form, stdin=TEXT), "own")
        assert tagger.evaluate(own)["f1"] == 100


@pytest.mark.parametrize(("name", "metric"), [("ner", "f1"), ("own-words", "accuracy")])
def test_evaluate_equals_the_pipelines_score_and_that_of_tagged_files(models, file, name, metric):
    rows = map(json.loads, (models["own-words"] / "test.jsonl").read_text().splitlines())
    lines = ([f"{w} {x}\n" for w, x in zip(r["words"], r["labels"], strict=True)] for r in rows)
    gold = file("-DOCSTART- O\n\n" + "\n".join(map("".join, lines)), "gold")
    scores = json.loads((models[name] / "metrics.json").read_text())["scores"]
    (own,) = (s["value"] for s in scores if (s["split"], s["metric"]) == ("test", metric))
    assert records("evaluate", models[name], gold)[0][metric] == pytest.approx(own, abs=1e-3)
    if name == "ner":
        tagged = file(run("tag", models[name], gold, "--input", "conll", "--format", "conll"))
        assert records("score", gold, tagged)[0]["f1"] == pytest.approx(own, abs=1e-3)


def test_classifiers_translators_and_language_models(models):
    lines = ["Ada likes Oslo today.", "", "red\tblue"]
    stdin = "\n".join(lines)
    classifier, translator, kn = (
        unrolled.load(models[n]) for n in ("own-moods", "translator", "kn")
    )
    verdicts = [
        vars(v) | {"text": x} for v, x in zip(classifier.classify(lines), lines, strict=True)
    ]
    assert records("classify", models["own-moods"], stdin=stdin) == verdicts
    assert [0 < v["confidence"] < 1 for v in verdicts] == [True, False, True]
    assert (verdicts[1]["label"], classifier.rank(" ")) == (None, [])
    assert classifier.classify(lines[0]) == classifier.rank(lines[0])[0]
    assert run("classify", models["own-moods"], stdin=stdin).count("\t") == 6
    assert run("translate", models["translator"], stdin=stdin).splitlines() == translator.translate(
        lines
    )
    for options in ({"beam": 1}, {"beam": 3, "length_penalty": 10}):
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        printed = run("translate", models["translator"], *flags, stdin=stdin)
        assert printed.splitlines() == translator.translate(lines, **options)
    scored = [vars(kn.score(line)) | {"text": line} for line in lines]
    assert records("perplexity", models["kn"], stdin=stdin) == scored
    written = records("generate", models["kn"], "--file", "-", stdin="Ada\nChen\n")
    assert [row["text"] for row in written] == [kn.generate("Ada"), kn.generate("Chen")]
    assert not hasattr(classifier, "tag")
    with pytest.raises(unrolled.UserError, match=r"holds a classification model\. Give .* tagging"):
        unrolled.Tagger(models["own-moods"])


def test_neighbours_and_analogies_are_gensims(models):
    table = load_file(models["word2vec"] / "weights.safetensors")["vectors"]
    oracle = KeyedVectors(table.shape[1])
    oracle.add_vectors(Vocabulary.load(models["word2vec"]).words, table)
    for found, expected in (
        (records("neighbours", models["word2vec"], "Ada"), oracle.most_similar("ada")),
        (
            records("analogy", models["word2vec"], stdin="ada oslo chen\n"),
            oracle.most_similar(["oslo", "chen"], ["ada"], topn=5),
        ),
    ):
        assert {r["word"]: r["cosine"] for r in found} == pytest.approx(dict(expected), abs=1e-4)
    with pytest.raises(unrolled.UserError, match=r"'Osloo' has no vector\. Did you mean 'oslo'"):
        run("neighbours", models["word2vec"], "Osloo")


def test_the_bilm_is_a_module_that_another_model_can_train(models):
    bilm = unrolled.load(models["bilm"])
    layers, mask = bilm([["Ada", "likes", "Oslo", "."], "Chen.", ""])
    assert layers.shape == (3, 3, 4, bilm.width)
    assert mask.sum(1).tolist() == [4, 2, 0]
    assert not layers[1, :, 2:].any()
    (row,) = records("embed", models["bilm"], stdin="Chen.")
    for vectors in (bilm.embed("Chen."), row["layers"]):
        np.testing.assert_allclose(vectors, layers[1, :, :2], atol=2e-5)
    offered = records("fill", models["bilm"], stdin="Ada ___ Oslo.")
    assert [row["word"] for row in offered] == [word for word, _ in bilm.fill("Ada ___ Oslo.")]
    whole = torch.nn.ModuleList([bilm]).requires_grad_(True)
    bilm(["Ada likes"])[0][:, -1].square().sum().backward()
    assert sum(weight.grad is not None for weight in whole.parameters()) > 10


def test_tag_answers_a_pipe_at_once_and_needs_no_runner(models):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "tag", models["ner"], "--json"]
    log = models["ner"].with_suffix(".log")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, **pipes) as process:
        print("Ada likes Oslo.", file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["spans"]
    imported = {line.split()[-1] for line in log.read_text().splitlines()}
    assert imported & {"torch", "mlflow", "snakemake", "dvc"} == {"torch"}


def test_a_line_too_long_to_hold_is_cut_between_sentences(models, file):
    text = "Bruno Diaz visits New Haven today. " * 1500
    found = records("tag", models["ner"], file(text))
    assert len(found) > 2
    assert {record["line"] for record in found} == {1}
    quotes = [text[s["start"] : s["end"]] for record in found for s in record["spans"]]
    assert quotes == ["Bruno Diaz", "New Haven"] * 1500


@pytest.mark.slow
@pytest.mark.parametrize("between", ["\n", " "])
def test_memory_does_not_grow_with_the_input(models, file, between):
    def peak(words):
        rng = random.Random(0)
        lines = (
            " ".join(f"Ada{rng.randrange(10**6)}" for _ in range(rng.randint(1, 37))) + "."
            for _ in range(words // 20)
        )
        command = [*COMMAND, "tag", models["ner"], file(between.join(lines))]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        return usage.ru_maxrss

    small, large = peak(100_000), peak(1_000_000)
    print(f"peak memory: {small} and {large}")
    assert large < 1.2 * small


def test_a_study_trains_a_saved_model_further_with_a_new_label(trained, models, tmp_path):
    project = trained.copy(tmp_path / "next")
    names = project.root / "inputs/names.conll"
    names.write_text(names.read_text().replace("today\tO", "Monday\tB-DAY"))
    project.set("pretrained.saved", {"from": str(models["ner"])})
    project.set("tasks.ner.model", {"hidden": 99, "dropout": 0})
    project.set("tasks.ner.balance", False)
    still = {"training": {"epochs": 0.1, "learning_rate": 1e-9}}
    project.set("variants.still", {"task": "ner", "embedding": "saved", "change": still})
    project.set("variants.further", {"task": "ner", "embedding": "saved"})
    project.set("pretrained.other", {"from": str(models["translator"])})
    project.set("variants.again", {"task": "translation", "embedding": "other", "change": still})
    runs = [f"finetune_variant@{name}" for name in ("still", "further", "again")]
    project.build("copy@names", "prepare@ner", "reuse@saved", "reuse@other", *runs)
    results = project.root / "results/tiny/variants"
    for old, new in (("ner", "still"), ("translator", "again")):
        before, after = (load_file(f / "weights.safetensors") for f in (models[old], results / new))
        for name, weight in before.items():
            kept = after[name]
            if name == "crf.weight":
                kept = np.delete(np.delete(kept, range(9, 13), 0), range(9, 13), 1)
            np.testing.assert_allclose(kept[tuple(map(slice, weight.shape))], weight, atol=1e-6)
    found = unrolled.load(results / "further").tag("Ada likes Oslo Monday.")
    assert [span.label for span in found] == ["PER", "LOC", "DAY"]
    project.set("variants.again.embedding", "saved")
    with pytest.raises(unrolled.UserError, match="is a tagging model, but 'translation' is"):
        project.graph()
