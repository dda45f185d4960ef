"""The biLM and word2vec, as they train, resume and are reused."""

import math
import random
import shutil
from itertools import pairwise
from typing import get_args

import pytest
import torch
from torch.testing import assert_close

from unrolled.data.corpus import Corpus
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.pretrain import perplexities, text_of, token_scores
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.embeddings.word2vec import pretrain
from unrolled.errors import UserError
from unrolled.scoring.results import Results
from unrolled.settings.training import Cell, Compute

pytestmark = pytest.mark.xdist_group("models")
CPU = torch.device("cpu")


@pytest.mark.parametrize("tied", [False, True])
def test_no_bilm_prediction_depends_on_the_word_it_predicts(parts, tied):
    model = BiLMNetwork.load(parts.embeddings / "bilm")
    model.settings = model.settings.model_copy(update={"tied_words": tied})
    sentence = ["Ada", "visits", "New", "Haven", "."]
    states, targets = model.predictions(Words([sentence], CPU))
    ids = model.vocabulary.ids(sentence)
    assert targets.tolist() == [[*ids, model.boundary], [*ids[::-1], model.boundary]]
    for position in range(len(sentence)):
        changed = [*sentence[:position], "Zanzibar", *sentence[position + 1 :]]
        other, _ = model.predictions(Words([changed], CPU))
        moved = (other - states).abs().amax(2) > 1e-6
        # In each direction, step i predicts that direction's word i. Only later steps may move.
        assert moved[0].tolist() == [step > position for step in range(6)]
        assert moved[1].tolist() == [step > 4 - position for step in range(6)]


def test_bilm_layers_line_up_with_their_words_in_any_batch(parts):
    model, sentence = BiLMNetwork.load(parts.embeddings / "bilm"), ["Chen", "likes", "Oslo"]
    alone = model(Words([sentence], CPU))[0]
    assert_close(model(Words([["x"] * 7, sentence, ["é" * 99]], CPU))[1, :3], alone)
    assert_close(*alone[:, 0].chunk(2, -1))
    states, _ = model.predictions(Words([sentence], CPU))
    assert_close(alone[:, -1], torch.cat([states[0, 1:], states[1, 1:].flip(0)], -1))


@pytest.mark.parametrize("cell", get_args(Cell))
def test_a_bilm_of_any_cell_trains_and_loads(parts, tmp_path, cell):
    settings = parts.study.bilm["bilm"]
    model = settings.model.model_copy(update={"cell": cell, "learned_start": True})
    training = settings.training.model_copy(update={"batch_tokens": 64, "learning_rate": 0.03})
    parts.pretrain("bilm", tmp_path, model=model, training=training)
    assert Results.load(tmp_path).curve[-1]["dev_perplexity"] < 13  # word counts alone give 16
    assert BiLMNetwork.load(tmp_path).leftward.start.weight.any()


def test_perplexity_counts_every_token_at_any_batch_size(parts):
    corpus = Corpus(parts.corpus)
    model = BiLMNetwork.load(parts.embeddings / "bilm")
    ids, offsets = corpus.split("test")
    losses = []
    for a, b in pairwise(offsets):
        states, targets = model.predictions(Words([[corpus.words[i] for i in ids[a:b]]], CPU))
        chances = (states @ model.softmax.weight.weight.T + model.softmax.bias).softmax(-1)
        losses += chances.gather(2, targets[..., None])[..., 0].log().neg().T.tolist()
    assert len(losses) == len(ids) + len(offsets) - 1
    expected = [math.exp(sum(side) / len(losses)) for side in zip(*losses, strict=True)]
    for tokens in (1, 23, 4096):
        found = perplexities(token_scores(model, text_of(corpus, "test"), batch_tokens=tokens))
        assert [found["forward_perplexity"], found["backward_perplexity"]] == pytest.approx(
            expected
        )


@pytest.mark.parametrize("name", ["word2vec", "bilm"])
def test_killed_pretraining_resumes_to_the_same_bytes(parts, tmp_path, monkeypatch, name):
    def die(point):
        raise KeyboardInterrupt

    monkeypatch.setattr(pretrain, "BLOCK_SENTENCES", 100)
    with pytest.raises(KeyboardInterrupt):
        parts.pretrain(name, tmp_path / "killed", die)
    assert list((tmp_path / "killed/scratch").glob("checkpoint.*"))
    resumed, whole = (parts.pretrain(name, tmp_path / run) for run in ("killed", "whole"))
    assert resumed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("algorithm", ["cbow", "skipgram"])
def test_word2vec_trains_the_end_of_a_very_long_line(project, job, algorithm):
    rng = random.Random(0)
    line = rng.choices("abcdefgh", k=19000)
    line += [word for side in rng.choices(["left", "right"], k=500) for word in (side, "up")]
    (project.root / "inputs/text.txt").write_text(" ".join(line) + "\na b\na b\n")
    project.set("corpora.plain.text", {"source": "text", "format": "tokenized"})
    project.build("copy@text", "tokenize@plain")
    changes = {"algorithm": algorithm, "subsample": 0, "window": 1}
    settings = project.graph().study.word2vec["word2vec"].model_copy(update=changes)
    corpus = project.root / "data/prepared/tiny/corpora/plain"
    pretrain.train_word2vec(job(), "w", corpus, settings, Compute())
    left, right, a = load_embedding(job().output)(Words([["left", "right", "a"]], CPU))[0]
    assert torch.cosine_similarity(left, right, 0) > 0.9 > torch.cosine_similarity(left, a, 0)


def test_a_ready_made_embedding_is_copied_and_a_newer_format_refused(parts, project):
    shutil.copytree(parts.embeddings / "bilm", "store/bilm")
    project.set("pretrained.shared", {"from": "store/bilm"})
    project.build("reuse@shared")
    assert load_embedding(project.root / "results/tiny/embeddings/shared").width == 16
    (project.root / "store/bilm/model.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match=r"has format 2.*Upgrade"):
        project.build("reuse@shared")
