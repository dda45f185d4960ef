"""A published transformer as an embedding, against the library's own outputs."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_encoder import FAMILIES, write_encoder
from torch.testing import assert_close
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data.examples import Sentence
from unrolled.data.passages import in_context
from unrolled.embeddings.interface import load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.pieces.extract import extract_pieces
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.embeddings.transformer.pin import pin_transformer
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.embeddings.transformer.windows import CONTEXT, Windows
from unrolled.embeddings.words import Words
from unrolled.errors import UserError
from unrolled.settings.training import Training
from unrolled.training.optimizer import Optimizer

pytestmark = pytest.mark.xdist_group("transformers")  # so that one worker pays for the import
CPU = torch.device("cpu")
TEXT = [["Ada", "visits", "Bergen", "."], ["Chen", "naps"]]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def pinned(job, encoder):
    def pin(folder=encoder, **settings):
        own = job("pinned")
        settings = TransformerSettings(model=str(folder), precision="float32", **settings)
        pin_transformer(own, "tiny", settings)
        return own.output

    return pin


@pytest.mark.parametrize("family", FAMILIES)
def test_a_word_is_the_mean_of_the_librarys_states_frozen_or_not(pinned, tmp_path, family):
    from transformers import AutoModel, AutoTokenizer

    files = write_encoder(tmp_path / family, family)
    folder = pinned(files, layers=[1, 2], tuned_layers=1)
    network, tokenizer = (kind.from_pretrained(files) for kind in (AutoModel, AutoTokenizer))
    frozen, tuned = (
        load_embedding(folder, unfreeze).eval().layers(Words(TEXT, CPU))
        for unfreeze in (False, True)
    )
    for row, words in enumerate(TEXT):
        split = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states = network(split.input_ids, output_hidden_states=True).hidden_states
        states = torch.stack(states[1:3], 2)[0]
        spans = map(split.word_to_tokens, range(len(words)))
        expected = torch.stack([states[start:end].mean(0) for start, end in spans])
        assert_close(frozen[row, : len(words)], expected, atol=5e-3, rtol=2e-3, check_dtype=False)
        assert_close(tuned[row, : len(words), 0], expected[:, 1], atol=1e-2, rtol=1e-2)


def test_only_the_upper_layers_train_and_at_their_own_rate(pinned):
    embedder = load_embedding(pinned(layers=[3], tuned_layers=2, learning_rate=1e-4), True)
    model = torch.nn.ModuleList([embedder, head := torch.nn.Linear(16, 1)])
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    settings = Training(learning_rate=0.01, warmup=0, weight_decay=0, clip=None)
    head(embedder(Words(TEXT, CPU))).square().sum().backward()
    Optimizer(model, settings).step(0)
    moved = {k: float((w - before[k]).abs().max()) for k, w in model.state_dict().items()}
    assert moved["1.weight"] == pytest.approx(0.01, rel=0.01)  # Adam's first step is its rate
    upper = [step for name, step in moved.items() if name.endswith("output.dense.weight")]
    assert upper == pytest.approx([1e-4] * 4, rel=0.01)
    assert not any(step for name, step in moved.items() if "embeddings" in name)
    assert all(weight.shape[0] < 100 for weight in before.values() if weight.ndim)  # no table


class Letters:
    def of(self, word):
        return list(map(ord, word))

    def edges(self):
        return [1], [2]


@given(
    st.lists(st.text("abc", min_size=1, max_size=16), min_size=1, max_size=60), st.integers(32, 70)
)
def test_windows_fit_and_own_every_piece_once_amid_its_neighbours(passage, size):
    windows, text = Windows(Letters(), size).of(passage), "".join(passage)
    assert all(len(ids) == len(owners) <= size for ids, owners in windows)
    owned = [
        (chr(i), o) for window in windows for i, o in zip(*window, strict=True) if o != CONTEXT
    ]
    assert owned == [(letter, n) for n, word in enumerate(passage) for letter in word]
    assert all("".join(map(chr, ids[1:-1])) in text for ids, _ in windows)
    assert all(set(owners[: 1 + size // 8]) == {CONTEXT} for _, owners in windows[1:])
    assert (len(windows) == 1) == (len(text) <= size - 2)


@pytest.mark.parametrize("unfreeze", [False, True])
def test_long_text_and_words_without_a_piece_get_vectors(pinned, unfreeze):
    text = [["\u200b", "\x07", "東", "\ud800", "x" * 500, "Ada"], ["Bergen"] * 90, [""]]
    found = load_embedding(pinned(), unfreeze)(Words(text, CPU))
    assert found.shape == (3, 90, 16)
    assert found.isfinite().all()
    assert all(row[: len(words)].abs().sum(1).all() for row, words in zip(found, text, strict=True))


def test_a_mark_in_a_users_text_is_text(pinned):
    assert load_embedding(pinned())._windows.of(["[SEP]"])[0].ids.count(3) == 1


def test_a_sentence_is_read_in_its_document_and_stored_once(pinned, tmp_path, monkeypatch):
    folder, cache = pinned(layers=[2]), LayerCache(tmp_path)
    placed = [one.words for one in in_context([Sentence(words, document="a") for words in TEXT])]
    embedder = load_embedding(folder)
    whole = embedder(Words([TEXT[0] + TEXT[1]], CPU))[0]
    assert_close(embedder(Words(placed[1:], CPU))[0], whole[4:])
    assert not torch.allclose(embedder(Words(TEXT[1:], CPU))[0], whole[4:], atol=0.01)
    embedder.precompute(placed, cache)
    monkeypatch.setattr(TransformerEmbedder, "_lower", None)
    (again := load_embedding(folder)).precompute(placed[::-1], cache)
    assert_close(again(Words(placed[1:], CPU))[0], whole[4:])


def test_calibrated_layers_are_standard(pinned):
    (embedder := load_embedding(pinned(layers=[2]))).calibrate([TEXT[0] * 3])
    deviation, mean = torch.std_mean(embedder(Words([TEXT[0] * 3], CPU))[0], 0, correction=0)
    assert_close((deviation, mean), (torch.ones(16), torch.zeros(16)), atol=1e-3, rtol=0)


def test_the_cache_keeps_to_its_bound_and_the_command_empties_it(tmp_path, monkeypatch):
    cache = LayerCache(tmp_path / "results/.cache", gigabytes=2500e-9)
    folder = cache.root / "layers"
    for time, key in enumerate("abac"):
        (rows,) = cache.stored(key, [50], (10,), [np.full((50, 10), time, np.float16)])
        assert rows[0, 0] == "abac".index(key)
        os.utime(folder / "b.f16", (0, 0)) if key == "b" else None
    assert sorted(path.stem for path in folder.glob("*.f16")) == ["a", "c"]
    (folder / ".partial-killed.f16").write_bytes(b"left")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Snakefile").touch()
    assert "Freed" in CliRunner().invoke(app, ["prune"], catch_exceptions=False).output
    assert not list(folder.glob("*.f16"))


def test_the_folder_holds_no_weights_and_other_weights_are_refused(pinned, encoder, tmp_path):
    folder = pinned(shutil.copytree(encoder, tmp_path / "own"))
    assert [path.name for path in folder.iterdir()] == ["model.json"]
    write_encoder(tmp_path / "own", seed=1)
    with pytest.raises(UserError, match=r"own: is not revision sha256-.*`revision: sha256-"):
        unrolled.load(folder).embed("Ada")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"auto_map": {"AutoModel": "evil.Model"}}, "needs its own code"),
        ({"is_encoder_decoder": True}, "not an encoder"),
        ({"num_hidden_layers": 2}, r"has 2 layers\. Lower `transformers\.tiny\.layers`"),
        (None, "has no model.safetensors"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(pinned, encoder, tmp_path, change, message):
    own = shutil.copytree(encoder, tmp_path / "own")
    if change is None:
        (own / "model.safetensors").rename(own / "pytorch_model.bin")
    written = json.loads((own / "config.json").read_text())
    (own / "config.json").write_text(json.dumps(written | (change or {})))
    with pytest.raises(UserError, match=message):
        pinned(own, layers=[3])


def test_a_table_of_pieces_keeps_the_likeness_of_the_transformers(pinned, job, encoder):
    from safetensors.torch import load_file

    extract_pieces(own := job(), pinned(), size=16)
    table = load_file(encoder / "model.safetensors")["embeddings.word_embeddings.weight"]
    table = torch.nn.functional.normalize(table)
    ours = load_file(own.output / "weights.safetensors")["vectors"].float()
    cosines = [torch.cosine_similarity(t[:, None], t, dim=2) for t in (table - table.mean(0), ours)]
    assert_close(*cosines, atol=0.03, rtol=0)
    found = unrolled.load(own.output).embed(["Bergen", "Berlin", "Ada", "\u200b"])[0]
    assert found[0] @ found[1] > found[0] @ found[2]
