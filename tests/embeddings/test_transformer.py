"""A published transformer as an embedding, against the library's own outputs."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from fixtures.samples import FIRST
from fixtures.tiny_encoder import FAMILIES, add_modules, write_encoder
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from typer.testing import CliRunner

import unrolled
from unrolled.cli import app
from unrolled.data.examples import Classified, Sentence
from unrolled.data.passages import as_written, in_context
from unrolled.data.tokenizer import tokens_of, unit_of
from unrolled.data.tokenizer import words as words_of
from unrolled.data.vocabulary import WordPieces
from unrolled.data.windows import CONTEXT, TextWindows, Windows
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.pieces.extract import extract_pieces
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.embeddings.transformer.pin import pin_transformer
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.settings.training import Training
from unrolled.storage import read_json, write_json
from unrolled.tasks.classification.model import ClassifierNetwork
from unrolled.tasks.classification.spec import Classification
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
@pytest.mark.parametrize("top", [2, 3])
def test_a_word_is_the_mean_of_the_librarys_states_frozen_or_not(pinned, tmp_path, family, top):
    from transformers import AutoModel, AutoTokenizer

    files = write_encoder(tmp_path / family, family)
    folder = pinned(files, layers=[1, top], tuned_layers=1)
    network, tokenizer = (kind.from_pretrained(files) for kind in (AutoModel, AutoTokenizer))
    frozen, tuned = (
        load_embedding(folder, unfreeze).eval().layers(Words(TEXT, CPU))
        for unfreeze in (False, True)
    )
    for row, words in enumerate(TEXT):
        split = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        output = network(split.input_ids, output_hidden_states=True)
        states = [*output.hidden_states[:-1], output.last_hidden_state]
        states = torch.stack([states[1], states[top]], 2)[0]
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
    assert all(len(ids) == len(owners) <= size for ids, owners, _ in windows)
    owned = [
        (chr(i), o) for window in windows for i, o in zip(*window[:2], strict=True) if o != CONTEXT
    ]
    assert owned == [(letter, range(n, n + 1)) for n, word in enumerate(passage) for letter in word]
    assert all("".join(map(chr, ids[1:-1])) in text for ids, *_ in windows)
    assert all(set(owners[: 1 + size // 8]) == {CONTEXT} for _, owners, _ in windows[1:])
    assert (len(windows) == 1) == (len(text) <= size - 2)


@pytest.mark.parametrize("unfreeze", [False, True])
def test_long_text_and_words_without_a_piece_get_vectors(pinned, unfreeze):
    text = [["\u200b", "\x07", "東", "\ud800", "x" * 500, "Ada"], ["Bergen"] * 90, [""]]
    found = load_embedding(pinned(), unfreeze)(Words(text, CPU))
    assert found.shape == (3, 90, 16)
    assert found.isfinite().all()
    assert all(row[: len(words)].abs().sum(1).all() for row, words in zip(found, text, strict=True))


def test_a_mark_in_a_users_text_is_text(pinned):
    assert load_embedding(pinned()).windows.of(["[SEP]"])[0].ids.count(3) == 1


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
        ({"quantization_config": {"quant_method": "eetq"}}, "needs downloaded kernels"),
        ({"model_type": "yoso"}, "needs downloaded kernels"),
        ({"transformers_weights": "adapter_model.bin"}, "adapter_model.bin, which could run code"),
        ({"num_attention_heads": 3}, "cannot be loaded"),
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

    extract_pieces(own := job(), pinned(), [], size=16)
    table = load_file(encoder / "model.safetensors")["embeddings.word_embeddings.weight"]
    table = torch.nn.functional.normalize(table)
    ours = load_file(own.output / "weights.safetensors")["vectors"].float()
    cosines = [torch.cosine_similarity(t[:, None], t, dim=2) for t in (table - table.mean(0), ours)]
    assert_close(*cosines, atol=0.03, rtol=0)
    found = unrolled.load(own.output).embed(["Bergen", "Berlin", "Ada", "\u200b"])[0]
    assert found[0] @ found[1] > found[0] @ found[2]


def rewrite(path, **change):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))


def test_a_table_of_pieces_old_or_new_does_not_say_where_the_transformer_was(pinned, job, encoder):
    extract_pieces(own := job(), pinned(), [], size=4)
    assert read_json(own.output / "model.json")["model"] == encoder.name
    rewrite(own.output / "model.json", model=str(encoder))
    load_embedding(own.output).save(own.scratch / "saved")
    assert read_json(own.scratch / "saved/model.json")["model"] == encoder.name


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"attn_implementation": "kernels-community/flash-attn2"},
        {"_attn_implementation": "flash_attention_2"},
        {"_attn_implementation_internal": "someone/attention"},
    ],
)
def test_no_kernel_is_asked_for_whatever_the_configuration_says(
    pinned, tmp_path, monkeypatch, change
):
    from transformers import modeling_utils

    asked = []
    for name in ("kernelize", "lazy_import_flash_attention"):
        monkeypatch.setattr(modeling_utils, name, lambda *_, name=name, **__: asked.append(name))
    rewrite(write_encoder(tmp_path / "own", "modernbert") / "config.json", **change)
    embedder = load_embedding(pinned(tmp_path / "own"), unfreeze=True).train()
    assert embedder(Words(TEXT, CPU)).isfinite().all()
    assert not asked


@pytest.mark.parametrize(("family", "positions"), [("bert", 68), ("roberta", 67), ("mpnet", 66)])
def test_a_window_stops_at_the_models_positions(pinned, tmp_path, family, positions):
    own = write_encoder(tmp_path / family, family)
    rewrite(own / "tokenizer_config.json", model_max_length=10**30)
    embedder = load_embedding(pinned(own))
    assert embedder.settings.window == positions
    text = [["Ada"] * length for length in (positions - 2, positions - 1, 300)]
    assert embedder(Words(text, CPU)).isfinite().all()


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"tokenizer_class": "BertweetTokenizer"},
        {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "basic"},
        {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"},
    ],
)
def test_a_tokenizer_in_python_is_refused_at_once(pinned, encoder, tmp_path, tokenizer):
    own = shutil.copytree(encoder, tmp_path / "own")
    (own / "tokenizer.json").unlink()
    (own / "tokenizer_config.json").write_text(json.dumps(tokenizer))
    (own / "vocab.txt").write_text("[UNK] 1\na 1\n")
    (own / "bpe.codes").write_text("a b 1\n")
    with pytest.raises(UserError, match=r"own: has no tokenizer that .*Choose a model"):
        pinned(own)


def test_a_teacher_stored_without_its_final_norm_keeps_its_own_layers(pinned, tmp_path):
    folder = pinned(write_encoder(tmp_path / "own", "modernbert"), layers=[3])
    about, cache = read_json(folder / "model.json"), LayerCache(tmp_path)
    assert about.pop("final_norm")
    write_json(tmp_path / "old/model.json", about)
    spreads = []
    for embedder in map(load_embedding, (folder, tmp_path / "old")):
        embedder.precompute([["Ada"]], cache)
        spreads.append(float(embedder(Words([["Ada"]], CPU)).detach().std(correction=0)))
    assert spreads[0] == pytest.approx(1, abs=0.01)
    assert spreads[1] > 1.1


def classifier(folder, unfreeze=False):
    model = {"word_size": 0, "characters": None, "layers": 0, "unfreeze": unfreeze}
    settings = Classification(kind="classification", data={"source": "own"}, model=model)
    train = [Classified(words, label) for words, label in zip(TEXT, "ab", strict=True)]
    return ClassifierNetwork.create(settings, load_embedding(folder, unfreeze), None, train).eval()


QUERY = {"prompts": {"query": "likes ", "document": "again "}}


@pytest.mark.parametrize("unfreeze", [False, True])
@pytest.mark.parametrize(
    ("pooling", "prompts", "prefix", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, {}, "", lambda x: x.mean(0)),
        ({"pooling_mode_cls_token": True}, QUERY, "likes ", lambda x: x[0]),
        ({"pooling_mode": "max"}, {"prompts": {"query": "likes "}}, "", lambda x: x.amax(0)),
        (
            {"pooling_mode": "mean", "include_prompt": False},
            QUERY,
            "likes ",
            lambda x: x[2:].mean(0),
        ),
        (
            {"pooling_mode": "lasttoken"},
            QUERY | {"default_prompt_name": "document"},
            "again ",
            lambda x: x[-1],
        ),
    ],
)
def test_a_classifier_reads_a_sentence_encoders_own_vector(
    pinned, tmp_path, pooling, prompts, prefix, pool, unfreeze
):
    from safetensors.torch import load_file
    from transformers import AutoModel, AutoTokenizer

    own = write_encoder(tmp_path / "own", "modernbert")
    add_modules(own, pooling, "Dense", "Normalize", **prompts)
    network, tokenizer = (kind.from_pretrained(own) for kind in (AutoModel, AutoTokenizer))
    dense, expected = load_file(own / "2_Dense/model.safetensors"), []
    for text in ("Ada visits Bergen.", "Chen naps"):
        states = network(tokenizer(prefix + text, return_tensors="pt").input_ids).last_hidden_state
        vector = (dense["linear.weight"] @ pool(states[0]) + dense["linear.bias"]).tanh()
        expected.append(vector / vector.norm())
    model, batch = classifier(pinned(own, tuned_layers=1), unfreeze), list(map(Classified, TEXT))
    assert_close(model.rows(batch)[1], torch.stack(expected), atol=3e-3, rtol=0)
    model.precompute(batch, LayerCache(tmp_path))
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(model.rows(batch)[1], torch.stack(expected), atol=0.05, rtol=0)
    model.save(tmp_path / "saved")
    for one in (model, ClassifierNetwork.load(tmp_path / "saved")):
        assert_close(one.rows(batch)[1], torch.stack(expected), atol=3e-3, rtol=0)


@pytest.fixture
def sentences(encoder, tmp_path):
    return add_modules(shutil.copytree(encoder, tmp_path / "own"), {"pooling_mode": "cls"}, "Dense")


def test_only_a_sentence_encoder_is_read_to_its_top_by_default(job, tmp_path):
    from transformers import AutoModel, BertConfig

    own = write_encoder(tmp_path / "own")
    shape = {"num_hidden_layers": 12}
    AutoModel.from_config(BertConfig.from_pretrained(own, **shape)).save_pretrained(own)
    for wanted in ([4, 7, 10], [4, 7, 12]):
        pin_transformer(job(), "tiny", TransformerSettings(model=str(own)))
        assert load_embedding(job().output).settings.layers == wanted
        add_modules(own, {})


def test_a_prefix_that_only_the_card_gives_opens_every_window(pinned, sentences):
    (sentences / "README.md").write_text('Each text should start with "query: " or "passage: ".')
    windows = classifier(pinned(sentences)).embedding.windows
    found = windows.of(["Ada", *[" Ada"] * 99])
    assert len(found) > 1
    assert all(len(one.ids) <= 64 for one in found)
    assert {windows.pieces.tokenizer.decode(one.ids[1:6]) for one in found} == {"q ##u ##e ##r ##y"}


@pytest.mark.parametrize(
    "text", ["I don't know (yet), it's $3.50!", "東京はいい。ビールは3本", "l'Europe, 50% of it..."]
)
def test_a_sentence_encoder_is_given_the_text_as_it_was_written(text):
    class Characters(Letters):
        of_text = Letters.of

    words = words_of(text, "elided" if text.startswith("l'") else "words")
    for written, passage in ((True, as_written(words)), (False, words)):
        (window,) = TextWindows(Characters(), 64, "", False, written).of(passage)
        assert "".join(map(chr, window.ids[1:-1])) == text


def test_a_sentence_encoder_in_a_stack_reads_a_phrase_as_a_text(pinned, sentences, tmp_path):
    shutil.copytree(pinned(sentences), tmp_path / "stack/part")
    write_json(tmp_path / "stack/model.json", {"kind": "stack", "parts": ["part"]})
    model = classifier(tmp_path / "stack")
    found = model.rows([Classified(TEXT[0], "a", [(1, 3, "b")])], phrases=True)[1]
    assert found.shape == (2, 10)
    assert_close(found[1], model.rows([Classified(TEXT[0][1:3])])[1][0], atol=2e-3, rtol=0)


def test_modules_that_have_changed_or_are_not_known_are_refused(pinned, sentences):
    model = classifier(pinned(sentences))
    (sentences / "2_Dense/model.safetensors").write_bytes(b"other")
    with pytest.raises(UserError, match=r"model\.safetensors: is not the file"):
        model.predict([Classified(TEXT[0])])
    add_modules(sentences, {}, "LSTM")
    with pytest.raises(UserError, match=r"modules\.json: .*a module LSTM.*leave out the top"):
        pinned(sentences)
    assert not load_embedding(pinned(sentences, layers=[2])).read_whole_texts()


def test_a_stored_sentence_encoder_gives_the_vector_that_it_gave():
    """The sample is never regenerated. The vector is that of sentence-transformers."""
    (embedder := load_embedding(FIRST / "sentence-encoder")).read_whole_texts()
    found = embedder(Words(TEXT[:1], CPU))[0, 0, :4]
    assert found.tolist() == pytest.approx([-0.5101, -0.1192, 0.414, 0.0198], abs=1e-3)


@pytest.mark.parametrize("habits", [[], ["split_symbols"], ["characters", "spaces"]])
def test_text_is_read_as_written_and_its_pieces_go_to_the_words_by_offsets(pinned, encoder, habits):
    from transformers import AutoModel, AutoTokenizer

    text = "Ada visits Oslo.Chen doesn't [likes] Limas"
    tokens = tokens_of(text, unit_of("en", habits))
    network, tokenizer = (kind.from_pretrained(encoder) for kind in (AutoModel, AutoTokenizer))
    split = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
    states, (starts, ends) = (
        network(split.input_ids).last_hidden_state[0],
        split.offset_mapping[0].T,
    )
    expected = [states[(starts < b) & (a < ends)].mean(0) for _, a, b in tokens.each()]
    found = load_embedding(pinned(layers=[3])).eval().layers(Words([tokens.words], CPU))
    assert_close(found[0, :, 0], torch.stack(expected), atol=5e-3, rtol=5e-3)


@given(st.text("AaChnde.é ", min_size=1, max_size=9))
def test_the_short_way_for_plain_letters_gives_the_tokenizers_own_pieces(
    tokenizers_of_each_kind, word
):
    for rules in tokenizers_of_each_kind:
        wanted = rules.encode(" " + word, add_special_tokens=False).ids
        assert WordPieces(rules, 0).split(word) == (wanted or [0])


@pytest.fixture(scope="module")
def tokenizers_of_each_kind():
    from tokenizers import Tokenizer, implementations

    kinds = ("ByteLevelBPETokenizer", "SentencePieceUnigramTokenizer", "SentencePieceBPETokenizer")
    made = [getattr(implementations, kind)() for kind in kinds]
    made += [implementations.BertWordPieceTokenizer(lowercase=lower) for lower in (True, False)]
    for one in made:
        one.train_from_iterator(
            ["Ada and Chen had a dance. Cane, café"] * 3, vocab_size=300, show_progress=False
        )
    return [Tokenizer.from_str(one.to_str()) for one in made]


def test_a_stored_teacher_that_read_word_by_word_still_does(pinned):
    folder, words = pinned(), tokens_of("Ada visits", "words+characters").words
    now = load_embedding(folder).eval().layers(Words([words, list(words)], CPU))
    description = read_json(folder / "model.json")
    del description["as_written"]
    write_json(folder / "model.json", description)
    then = load_embedding(folder).eval().layers(Words([words], CPU))
    assert_close(then[0], now[1], atol=5e-3, rtol=5e-3)
    assert not torch.allclose(then[0], now[0], atol=0.1)
