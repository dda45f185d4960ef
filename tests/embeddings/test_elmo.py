"""ELMo's published files: against its equations in numpy, and against the reference outputs."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from fixtures.tiny_study import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from typer.testing import CliRunner

from unrolled.cli import app
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm.elmo_files import read_elmo
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.pretrain import LanguageModelling, Text
from unrolled.embeddings.interface import Words
from unrolled.errors import UserError
from unrolled.study import load_study
from unrolled.training.gradient import Gradient
from unrolled.training.optimizer import Optimizer

CPU = torch.device("cpu")
STORES = filter(None, [os.environ.get("UNROLLED_DATA_MIRROR"), ROOT / "data/downloads"])
REFERENCE = next(filter(Path.exists, (Path(s, "elmo_reference").resolve() for s in STORES)), None)
OPTIONS = {
    "lstm": {"dim": 6, "projection_dim": 4, "n_layers": 2, "cell_clip": 0.8, "proj_clip": 0.7},
    "char_cnn": {
        "embedding": {"dim": 3},
        "filters": [[1, 2], [3, 3]],
        "n_highway": 2,
        "max_characters_per_token": 10,
        "activation": "relu",
    },
}
LINES = ["Zoë paints the extraordinarily old bridge", "", "東京", "a\u00a0b c"]


def unrolled(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def embedded(model, lines, *flags):
    Path("lines.txt").write_text("\n".join(lines) + "\n")
    unrolled("embed", model, "lines.txt", *flags, "-o", "out.npz")
    with np.load("out.npz") as arrays:
        assert len(arrays) == len(lines)
        return [arrays[str(index)] for index in range(len(lines))]


def publish(skip=True, activation="relu"):
    """Random weights in the published layout."""
    shapes = {"char_embed": (261, 3), "CNN_proj/W_proj": (5, 4), "CNN_proj/b_proj": (4,)}
    for i, (width, maps) in enumerate(OPTIONS["char_cnn"]["filters"]):
        shapes |= {f"CNN/W_cnn_{i}": (1, width, 3, maps), f"CNN/b_cnn_{i}": (maps,)}
    for k in range(2):
        for part in ("carry", "transform"):
            shapes |= {f"CNN_high_{k}/W_{part}": (5, 5), f"CNN_high_{k}/b_{part}": (5,)}
        for direction in range(2):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{k}/LSTMCell"
            shapes |= {f"{cell}/W_0": (8, 24), f"{cell}/B": (24,), f"{cell}/W_P_0": (6, 4)}
    random = np.random.default_rng(0)
    arrays = {name: random.normal(0, 0.6, shape).astype("f4") for name, shape in shapes.items()}
    with h5py.File("weights.hdf5", "w") as file:
        file.update(arrays)
    options = {"lstm": OPTIONS["lstm"] | {"use_skip_connections": skip}}
    options["char_cnn"] = OPTIONS["char_cnn"] | {"activation": activation}
    Path("options.json").write_text(json.dumps(options))
    return arrays


def by_the_equations(w, words, skip, activation):
    def encode(characters):
        x = w["char_embed"][[258, *characters, 259] + [260] * (8 - len(characters))]
        pooled = [
            np.max(
                [np.tensordot(x[at : at + n], w[f"CNN/W_cnn_{i}"][0]) for at in range(11 - n)], 0
            )
            + w[f"CNN/b_cnn_{i}"]
            for i, n in enumerate((1, 3))
        ]
        x = np.concatenate(pooled)
        x = np.tanh(x) if activation == "tanh" else x.clip(0)
        for high in ("CNN_high_0", "CNN_high_1"):
            gate = expit(x @ w[f"{high}/W_carry"] + w[f"{high}/b_carry"])
            new = x @ w[f"{high}/W_transform"] + w[f"{high}/b_transform"]
            x = gate * new.clip(0) + (1 - gate) * x
        return x @ w["CNN_proj/W_proj"] + w["CNN_proj/b_proj"]

    tokens = np.array([encode(c) for c in [[256], *(x.encode()[:8] for x in words), [257]]])
    sides = []
    for direction, step in ((0, 1), (1, -1)):
        layers = [tokens[::step]]
        for depth in range(2):
            cell, h, c, out = (
                f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell",
                [0] * 4,
                0,
                [],
            )
            for x in layers[-1]:
                i, g, f, o = np.split(np.append(x, h) @ w[f"{cell}/W_0"] + w[f"{cell}/B"], 4)
                c = (expit(f + 1) * c + expit(i) * np.tanh(g)).clip(-0.8, 0.8)
                h = (expit(o) * np.tanh(c) @ w[f"{cell}/W_P_0"]).clip(-0.7, 0.7)
                out.append(h + x * (skip and depth > 0))
            layers.append(np.array(out))
        sides.append(np.array(layers)[:, ::step][:, 1:-1])
    return np.concatenate(sides, -1)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("skip", "activation"), [(True, "relu"), (False, "tanh")])
def test_an_imported_model_follows_the_equations(skip, activation):
    arrays = publish(skip, activation)
    unrolled("import-elmo", "options.json", "weights.hdf5", "elmo", "--zero-state")
    for line, found in zip(LINES, embedded("elmo", LINES, "--pretokenized"), strict=True):
        words = line.split(" ") if line else []
        assert found.shape == (3, len(words), 8)
        assert_allclose(found, by_the_equations(arrays, words, skip, activation), atol=1e-5)


def test_a_warmed_up_model_gives_a_sentence_the_same_vectors_anywhere():
    publish()
    unrolled("import-elmo", "options.json", "weights.hdf5", "warm")
    unrolled("import-elmo", "options.json", "weights.hdf5", "cold", "--zero-state")
    (alone,), (cold,) = embedded("warm", LINES[:1]), embedded("cold", LINES[:1])
    among = embedded("warm", ["x " * 30, LINES[0], "y", LINES[0]])
    assert_allclose([among[1], among[3]], [alone, alone], atol=1e-6)
    assert_array_equal(alone[0], cold[0])
    assert np.abs(alone[1] - cold[1]).max() > 1e-2


@pytest.mark.parametrize("flags", [(), ("--zero-state",)])
def test_export_then_import_changes_nothing(flags):
    arrays = publish()
    unrolled("import-elmo", "options.json", "weights.hdf5", "first", *flags)
    unrolled("export-elmo", "first", "out")
    unrolled("import-elmo", "out/options.json", "out/weights.hdf5", "second")
    for file in Path("first").iterdir():
        assert file.read_bytes() == Path("second", file.name).read_bytes()
    with h5py.File("out/weights.hdf5") as file:
        for name, array in arrays.items():
            assert_array_equal(file[name], array)


def test_the_exact_architecture_trains_exports_and_serves_a_task(project):
    model = {"hidden": 24, "projection": {"size": 12}, "characters": {"filters": {2: 8, 3: 8}}}
    project.set("bilm.exact", {"corpus": "plain", "model": model})
    project.set("bilm.exact.training", {"batch_tokens": 64, "epochs": 2, "learning_rate": 0.02})
    project.build("copy@text", "tokenize@plain", "train_bilm@exact", "train_bilm@bilm")
    trained = Path("results/tiny/embeddings/exact")
    assert json.loads((trained / "metrics.json").read_text())["scores"][0]["value"] < 8
    unrolled("export-elmo", trained, "published")
    project.set("pretrained.elmo", {"from": "published"})
    project.set("grid.embeddings", ["elmo"])
    project.build("reuse@elmo", "copy@names", "prepare@ner", "finetune@ner-elmo-1")
    inside = "results/tiny/tasks/ner/elmo/seed1/embedding"
    assert_array_equal(embedded(inside, LINES)[0], embedded(trained, LINES)[0])
    with pytest.raises(UserError, match=r"not of ELMo's exact architecture.*`model\.projection`"):
        unrolled("export-elmo", "results/tiny/embeddings/bilm", "other")
    with pytest.raises(UserError, match="no softmax"):
        unrolled("fill", inside, "Ada ___ Oslo")
    project.set("continued.more", {"bilm": "elmo", "task": "ner"})
    with pytest.raises(UserError, match="no softmax"):
        project.build("continue_bilm@more")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("options.json", b'"dim": 6', b'"dim": 7', r"weights\.hdf5: has .*W_0 of shape \(8, 24\)"),
        ("options.json", b'"n_highway": 2', b'"n_highway": 3', "has no CNN_high_2"),
        ("options.json", b'"char_cnn"', b'"cnn"', r"options\.json: .* no 'char_cnn'"),
        ("options.json", b"{", b"\n[", r"options\.json:2: is not an ELMo's options"),
        ("weights.hdf5", b"HDF", b"PDF", r"weights\.hdf5: cannot be read as HDF5"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(file, old, new, message):
    publish()
    Path(file).write_bytes(Path(file).read_bytes().replace(old, new, 1))
    with pytest.raises(UserError, match=message):
        unrolled("import-elmo", "options.json", "weights.hdf5", "elmo")
    assert not Path("elmo").exists()


def test_a_users_folder_is_not_written_over():
    publish()
    shutil.copytree(ROOT / "profiles", "mine")
    with pytest.raises(UserError, match="mine: already holds something"):
        unrolled("import-elmo", "options.json", "weights.hdf5", "mine")


@pytest.mark.skipif(not REFERENCE, reason="needs elmo_reference: see docs/pretraining.md")
def test_the_reference_model_gives_its_expected_outputs():
    read_elmo(REFERENCE / "options.json", REFERENCE / "lm_weights.hdf5", True).save(Path("elmo"))
    model, errors = BiLMNetwork.load(Path("elmo")).requires_grad_(False), []
    for number, stream in enumerate(json.loads((REFERENCE / "sentences.json").read_text())):
        states = (None, None)
        with h5py.File(REFERENCE / f"lm_embeddings_{number}.hdf5") as expected:
            for index, sentence in enumerate(stream):
                layers, states = model.read_on(sentence.split(), states)
                wanted = np.concatenate(expected[str(index)], -1)
                errors.append(np.abs(layers[:, -1].numpy() - wanted).max())
    words = (REFERENCE / "vocab_test.txt").read_text().split()
    with h5py.File(REFERENCE / "elmo_token_embeddings.hdf5") as file:
        expected = file["embedding"][...]
    found = model(Words([words], CPU))[0, :, 0, :16].numpy()
    for index, word in enumerate(words):  # the two boundaries are no ordinary words
        if word in ("<S>", "</S>"):
            found[index] = model.encode(Words([["a"]], CPU))[-2 if word == "<S>" else -1]
    worst = np.abs(found - expected).max()
    print(f"{len(errors)} sentences: {max(errors):.1e}; {len(words)} words: {worst:.1e}")
    assert (len(errors), len(words)) == (30, 458)
    assert max(*errors, worst) < 1e-5


@pytest.mark.slow
def test_the_paper_scale_model_takes_a_training_step():
    """It needs 8 GB. The text is made up, and the batch small."""
    settings = load_study(ROOT / "studies/paper-scale.yaml").bilm["original"]
    words = [f"w{rank}" for rank in range(settings.model.vocabulary - 2)]
    torch.manual_seed(0)
    model = BiLMNetwork(settings.model, Vocabulary(words), 1e8 / torch.arange(1, len(words) + 3))
    sizes = {name: weight.numel() for name, weight in model.named_parameters()}
    outside_softmax = sum(size for name, size in sizes.items() if "softmax" not in name)
    assert round(outside_softmax / 1e6, 1) == 93.6  # as published
    text = Text(np.array(words, dtype=object), np.arange(32, dtype=np.uint32), np.arange(0, 33, 8))
    objective = LanguageModelling(model, text, text, settings.training, 1)
    optimizer = Optimizer(model, settings.training)
    gradient = Gradient(objective, optimizer, torch.autocast("cpu", enabled=False))
    parts = gradient.parts(objective.batches(0)[0])

    def loss():
        torch.manual_seed(0)
        return gradient.add(parts, {}).item()

    before = loss()
    assert 0 < optimizer.step(0.0001) < np.inf
    assert loss() < before
