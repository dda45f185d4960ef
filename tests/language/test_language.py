"""Neural language models, and what is done with them."""

import copy
import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from unrolled.language.adapt import DynamicReader, cache_scores
from unrolled.language.interface import generate, load_language_model, sampling_probabilities
from unrolled.language.neural import NeuralModel, RunningText, shared_grams, spelt
from unrolled.language.scores import fit_weights, mixed, perplexity
from unrolled.language.settings import (
    Dynamic,
    FeedForwardModel,
    RecurrentModel,
    Sampling,
    StreamTraining,
)
from unrolled.language.symbols import END, Symbols
from unrolled.settings.training import Compute
from unrolled.training.loop import train

SYMBOLS = Symbols(list("abcd "), "characters")
TUNE = SYMBOLS.encode("abac ad\n" * 60)  # what follows an `a` depends on what came before it
REGULARISED = {"variational": True, "weight_dropout": 0.1, "embedding_dropout": 0.05}
SHAPES = {
    "window": {"window": 3, "layers": 2},
    "lstm": {"layers": 2, "word_size": 12, "learned_start": True, **REGULARISED},
    "sigmoid, classes": {"cell": "elman_sigmoid", "output": "class", "classes": 3, **REGULARISED},
    "irnn, full": {"cell": "irnn", "output": "full", "tied": False},
    "gru, adaptive": {"cell": "gru", "output": "adaptive", "tied": False, "cutoffs": [4]},
    "feedback": {"cell": "gated_feedback", "layers": 2, "learned_start": True, **REGULARISED},
}


def make(name, scramble=False, **changes):
    torch.manual_seed(0)
    kind = FeedForwardModel if name == "window" else RecurrentModel
    settings = kind(**{"hidden": 16, "dropout": 0.05} | SHAPES[name] | changes)
    model = NeuralModel(settings, SYMBOLS, torch.from_numpy(np.bincount(TUNE)))
    for weight in model.parameters() if scramble else []:
        torch.nn.init.normal_(weight, std=0.2)
    return model.eval()


def fit(model, job, **options):
    settings = StreamTraining(epochs=25, steps=8, batch_tokens=64, evaluations_per_epoch=0.2)
    settings = settings.model_copy(update={"learning_rate": 0.02} | options)
    compute = Compute(device="cpu", checkpoint_seconds=0 if "average" in options else 60)
    return train(model, RunningText(model, TUNE, TUNE[:80], settings, 1), settings, compute, job)


def one_by_one(model, stream):
    state, scores = None, []
    for previous, word in zip([END, *stream.tolist()], stream, strict=False):
        found, state = model.advance([previous], state)
        assert np.exp(found).sum() == pytest.approx(1, abs=1e-5)
        scores.append(found[word])
    return scores


@pytest.mark.parametrize("name", SHAPES)
def test_a_model_learns_a_tune_and_its_folder_plays_it(name, job):
    model = make(name)
    before = copy.deepcopy(model.state_dict())
    assert fit(model, job())[-1]["dev_perplexity"] < 1.15
    assert all(not torch.equal(before[key], weight) for key, weight in model.named_parameters())
    model.save(job().output)
    loaded = load_language_model(job().output)
    assert loaded.score(TUNE).tolist() == model.score(TUNE).tolist()
    assert generate(loaded, "abac ad\nab", 10, Sampling(temperature=0), 1) == "ac ad\nabac"


@pytest.mark.parametrize("name", SHAPES)
def test_every_token_is_scored_once_at_any_batch_size(name, monkeypatch):
    model, text = make(name, scramble=True), TUNE[:23]
    expected = one_by_one(model, text)
    for at_a_time in (1, 10, 4096):
        monkeypatch.setattr("unrolled.language.neural._SCORED", at_a_time)
        assert model.score(text) == pytest.approx(expected, abs=1e-5)
    for lanes in (2, 10, 23, 50):  # each lane starts afresh, from the token before it
        size, inputs, found = math.ceil(23 / lanes), [END, *text.tolist()], model.score(text, lanes)
        alone = [model.advance(inputs[i - i % size : i + 1])[0][text[i]] for i in range(23)]
        assert found == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize(("steps", "tokens"), [(1, 7), (5, 20), (8, 3), (500, 1000)])
def test_an_epoch_reads_all_the_text_and_each_lane_goes_on_where_it_stopped(steps, tokens):
    text = np.arange(101, dtype=np.int32)
    ring = RunningText(
        make("lstm"), text, text, StreamTraining(steps=steps, batch_tokens=tokens), 1
    )
    for epoch in range(3):
        targets = torch.cat([ring.ids(batch)[:, 1:] for batch in ring.batches(epoch)], 1)
        assert set(targets.flatten().tolist()) == set(range(101))
        assert (targets.diff() % 101 == 1).all()
    assert len({ring.batches(epoch)[0] for epoch in range(3)}) > 1


@pytest.mark.parametrize("name", ["lstm", "window"])
def test_a_killed_run_with_averaging_resumes_exactly(name, job):
    def die(point):
        if point["epoch"] > 2.5:
            raise KeyboardInterrupt

    options = {"epochs": 4, "average": 0.6, "evaluations_per_epoch": 1}
    with pytest.raises(KeyboardInterrupt):
        fit(make(name), job("killed", log=die), **options)
    resumed = make(name)
    curve = fit(resumed, job("killed"), **options)
    whole = make(name)
    assert fit(whole, job("whole"), **options) == curve
    assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_only_the_grams_that_words_share_are_kept():
    shared = [" wa", " wal", "alk", "wal", "walk"]
    found = shared_grams(["walk", "walked", "ked", "x"])
    assert found == [shared, sorted([*shared, "ed ", "ked", "ked "]), ["ed ", "ked", "ked "], []]


@pytest.mark.parametrize("output", ["sampled", "full"])
def test_a_word_that_is_never_read_learns_from_its_spelling(output, job):
    verbs = [stem + ending for stem in ("walk", "talk", "hum", "stalk") for ending in ("s", "")]
    symbols = Symbols(["he", "they", *verbs], "spaced")
    text = symbols.encode("he walks\nthey walk\nhe talks\nthey talk\nhe hums\nthey hum\n" * 20)
    counts = torch.from_numpy(np.bincount(text, minlength=len(symbols)))
    settings = StreamTraining(epochs=20, steps=8, batch_tokens=64, evaluations_per_epoch=0.2)
    torch.manual_seed(0)
    model = NeuralModel(RecurrentModel(hidden=16, output=output), symbols, counts)
    plain = set(model.state_dict())
    with spelt(model.softmax, symbols):
        objective = RunningText(model, text, text, settings, 1)
        curve = train(model, objective, settings, Compute(device="cpu"), job())
    assert set(model.state_dict()) == plain
    best = min(point["dev_perplexity"] for point in curve)
    assert perplexity(model.score(text)) == pytest.approx(best, rel=1e-5)
    for prompt, sign in (("he", 1), ("they", -1)):
        stalks, stalk = model.advance([END, *symbols.ids([prompt]).tolist()])[0][-2:]
        assert sign * (stalks - stalk) > 0.7


def test_a_learned_start_is_trained_in_mid_epoch():
    model = make("lstm")
    text = RunningText(model, TUNE, TUNE, StreamTraining(steps=3, batch_tokens=3), 1)
    carried, trained = None, []
    for batch in text.batches(0)[:17]:
        loss, carried = text.loss(text.part(batch, 0, 1).inputs, carried)
        trained.append(bool(torch.autograd.grad(loss, model.body.start.weight)[0].any()))
    assert sum(trained[1:]) == 2  # of 16 batches of 3 steps, two open one of the lines of 8


def test_embedding_dropout_blanks_a_word_everywhere_in_a_batch():
    model, ids = make("lstm", embedding_dropout=0.5).train(), torch.arange(7).repeat(3, 2)
    blank = model.embed(ids).abs().sum(2) == 0
    assert 0 < blank[0, :7].sum() < 7
    assert torch.equal(blank, blank[0, :7].repeat(3, 2))


def test_the_cache_follows_its_equation():
    torch.manual_seed(0)
    hidden, targets = torch.randn(600, 3), torch.randint(5, (600,))
    found = cache_scores(hidden, targets, 40, [0.5, 2], np.full(600, -7, np.float32))
    assert found[:, 0].tolist() == [-7, -7]
    for row, theta in enumerate([0.5, 2]):
        for t in (1, 2, 40, 41, 256, 257, 258, 599):
            past = range(max(0, t - 40), t)
            pulls = {i: math.exp(theta * hidden[t] @ hidden[i]) for i in past}
            share = sum(pulls[i] for i in past if targets[i] == targets[t]) / sum(pulls.values())
            assert math.exp(found[row, t]) == pytest.approx(share, abs=1e-5)


@pytest.mark.parametrize("name", SHAPES)
def test_dynamic_evaluation_learns_only_from_what_it_has_scored(name):
    model, text = make(name, scramble=True), SYMBOLS.encode("ddc" * 20)
    static, reader = model.score(text), DynamicReader(model, TUNE, Dynamic(steps=5))
    scores, _ = reader.read(text, 0.002)
    assert perplexity(scores) < perplexity(static)
    assert reader.read(text, 0)[0] == pytest.approx(static, abs=1e-5)
    assert model.score(text).tolist() == static.tolist()
    # Whatever comes 13th, its probabilities are a distribution that was fixed before it was seen.
    endings = [np.append(text[:12], [word, 2]).astype(np.int32) for word in range(len(SYMBOLS))]
    assert sum(math.exp(reader.read(e, 0.002)[0][12]) for e in endings) == pytest.approx(
        1, abs=1e-5
    )


def test_mixture_weights_are_the_best_on_a_fine_grid():
    chance = np.random.default_rng(0).random((2, 300)) * [[1], [0.8]]
    grid = np.linspace(0, 1, 1001)
    best = grid[np.argmax([np.log(w * chance[0] + (1 - w) * chance[1]).sum() for w in grid])]
    weights = fit_weights(np.log(chance))
    assert weights == pytest.approx([best, 1 - best], abs=2e-3)
    assert np.exp(mixed(np.log(chance), weights)) == pytest.approx(weights @ chance)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({}, [0.1, 0.4, 0.2, 0.3]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 1e-320}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 2}, [0, 4, 0, 3]),
        ({"top_k": 99}, [1, 4, 2, 3]),
        ({"top_p": 0.01}, [0, 1, 0, 0]),
        ({"top_p": 0.75}, [0, 4, 2, 3]),
        ({"top_k": 3, "top_p": 0.75}, [0, 4, 0, 3]),
    ],
)
def test_what_each_way_of_sampling_draws_from(how, expected):
    found = sampling_probabilities(np.log(np.float32([0.1, 0.4, 0.2, 0.3])), Sampling(**how))
    assert found == pytest.approx(np.array(expected) / sum(expected), abs=1e-6)


def test_sampling_is_seeded_and_never_writes_the_unknown_word():
    model = make("lstm")
    model.softmax.bias.data[0] = 9
    first, again, other = (generate(model, "é", 40, Sampling(), seed) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 40
    assert set(first) <= set("abcd \n")


@pytest.mark.gpu
@pytest.mark.parametrize("name", SHAPES)
def test_a_language_model_trained_on_a_gpu_scores_on_the_cpu(name, job):
    model = make(name).cuda()
    fit(model, job())
    adapted, _ = DynamicReader(model, TUNE, Dynamic()).read(TUNE, 0)
    model.save(job().output)
    assert load_language_model(job().output).score(TUNE) == pytest.approx(adapted, abs=1e-2)
