"""Frozen layers in int8, against the library's own in float32."""

import os
import subprocess
import sys

import pytest
import torch
from fixtures.tiny_encoder import FAMILIES, write_encoder
from huggingface_hub import constants

import unrolled
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.transformer import pin
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.embeddings.transformer.published import asset
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.storage import read_json, write_json

pytestmark = pytest.mark.xdist_group("transformers")
TEXT = [["Ada", "visits", "Bergen", "."], ["Chen", "likes", "Lima"], ["Ada", "leaves", "Oslo"]]


@pytest.fixture
def pinned(job, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))

    def make(family="bert", **settings):
        model = str(write_encoder(tmp_path / family, family))
        pin.pin_transformer(job(), "tiny", TransformerSettings(model=model, **settings))
        return job().output

    return make


def layers(embedder, text=TEXT):
    return embedder.layers(Words(text, torch.device("cpu")))


def saved_precision(embedder, folder):
    embedder.save(folder)
    return read_json(folder / "model.json")["settings"]["precision"]


@pytest.mark.parametrize("family", FAMILIES)
def test_int8_is_the_default_and_close_to_the_librarys_states(
    pinned, tmp_path, monkeypatch, family
):
    from transformers import AutoModel, AutoTokenizer

    embedder, files = load_embedding(pinned(family, layers=[1, 3])), tmp_path / family
    monkeypatch.setattr(TransformerEmbedder, "_lower", None)
    network, tokenizer = (kind.from_pretrained(files) for kind in (AutoModel, AutoTokenizer))
    ids = tokenizer(TEXT[1], is_split_into_words=True, return_tensors="pt").input_ids
    output = network(ids, output_hidden_states=True)
    expected = torch.stack([output.hidden_states[1], output.last_hidden_state], 2)[0, 1:-1]
    assert (layers(embedder)[1, :3] - expected).norm() < 0.04 * expected.norm()
    assert saved_precision(embedder, tmp_path / "saved") == "int8"


@pytest.mark.parametrize("precision", ["int8", "bfloat16", "float32"])
def test_stored_layers_do_not_depend_on_what_was_read_with_them(pinned, tmp_path, precision):
    together, apart = map(load_embedding, [pinned(precision=precision)] * 2)
    together.precompute(TEXT, LayerCache(tmp_path / "together"))
    for count in (1, 2, 3):
        apart.precompute(TEXT[:count], LayerCache(tmp_path / "apart"))
    assert torch.equal(layers(together), layers(apart))


def test_a_later_job_does_without_transformers(pinned, tmp_path):
    code = f"""
import sys; sys.modules.update(transformers=None, onnx=None)
import pathlib, unrolled
from unrolled.embeddings.pieces.extract import extract_pieces
from unrolled.declaration import Job
folder, pieces = map(pathlib.Path, {[str(folder := pinned()), str(tmp_path / "pieces")]})
extract_pieces(Job(pieces, pieces), folder, [], 4)
print(float(unrolled.load(folder).embed(["Ada"])[0].flatten()[0]))
"""
    own = os.environ | {"HF_ASSETS_CACHE": constants.HF_ASSETS_CACHE}
    printed = subprocess.check_output([sys.executable, "-c", code], env=own)
    assert float(printed) == float(unrolled.load(folder).embed(["Ada"])[0].flatten()[0])


@pytest.mark.parametrize("cause", ["far", "no export"])
def test_a_model_that_does_not_suit_int8_is_read_by_torch(pinned, monkeypatch, cause):
    if cause == "far":
        monkeypatch.setattr(pin, "_FAR", 1e-6)
    else:
        monkeypatch.setattr(torch.onnx, "export", None)
        with pytest.raises(UserError, match="cannot be run in int8"):
            pinned(precision="int8")
    found = layers(load_embedding(pinned()))
    assert torch.equal(found, layers(load_embedding(pinned(precision="bfloat16"))))


def test_a_head_keeps_the_layers_that_it_was_trained_on(pinned, tmp_path):
    folder, elsewhere = pinned(), "meta"  # stands for a GPU
    about = read_json(folder / "model.json")
    assert saved_precision(load_embedding(folder).to(elsewhere), tmp_path / "gpu") == "bfloat16"
    assert saved_precision(load_embedding(folder), tmp_path / "cpu") == "int8"
    assert saved_precision(load_embedding(tmp_path / "cpu").to(elsewhere), tmp_path) == "int8"
    del about["suits_int8"]  # as earlier releases wrote it
    write_json(tmp_path / "old/model.json", about)
    old, gpu, cpu = (layers(load_embedding(tmp_path / name)) for name in ("old", "gpu", "cpu"))
    assert torch.equal(old, gpu)
    assert not torch.equal(old, cpu)


def test_a_home_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "file"))
    assert asset("a.txt", str(tmp_path), lambda: b"made").read_bytes() == b"made"
    assert asset("a.txt", str(tmp_path), lambda: b"again").read_bytes() == b"made"
