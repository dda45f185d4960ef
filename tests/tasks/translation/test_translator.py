"""Every rung of the translator, on a toy task with a known answer: reverse the words."""

import random
from itertools import product

import pytest
import torch
from torch.testing import assert_close

from unrolled.embeddings.interface import Embedder
from unrolled.nn.attention import Additive
from unrolled.nn.recurrent import Stack
from unrolled.nn.search import beam_search
from unrolled.settings.training import Compute
from unrolled.tasks.trainer import Supervised
from unrolled.tasks.translation.model import Hypotheses, TranslatorNetwork, n_best
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.settings import Decoding, Translation
from unrolled.tasks.translation.subwords import END, START, Subwords
from unrolled.training.loop import train

SEQUENCES = [words for length in (1, 2, 3) for words in product("abcde", repeat=length)]
PAIRS = [Pair(" ".join(words), " ".join(reversed(words))) for words in SEQUENCES]
random.Random(0).shuffle(PAIRS)
PIECES = Subwords.learn([pair.source for pair in PAIRS], 300)
SOURCES = ["a b c", "e", "", "d d a b e c a", "b a"]

BOTTOM = {"cell": "elman_tanh", "attention": "none", "layers": 1}
RUNGS = {}
for name, below, change in [
    ("shared", "", {"shared": True, "previous_word": False, "bidirectional": False}),
    ("separate", "shared", {"shared": False}),
    ("summary", "separate", {"summary": True, "previous_word": True}),
    ("deep", "summary", {"layers": 2}),
    ("reversed", "deep", {"reverse": True}),
    ("bidirectional", "deep", {"bidirectional": True}),
    ("gru", "bidirectional", {"cell": "gru"}),
    ("lstm", "bidirectional", {"cell": "lstm"}),
    ("additive", "lstm", {"attention": "additive", "tied": False}),
    ("multiplicative", "lstm", {"attention": "multiplicative"}),
    ("right to left", "multiplicative", {"right_to_left": True}),
    ("feeding", "multiplicative", {"input_feeding": True}),
    ("shared feeding", "feeding", {"shared": True, "bidirectional": False, "reverse": True}),
]:
    RUNGS[name] = RUNGS.get(below, BOTTOM) | change


def translator(rung, seed=0):
    torch.manual_seed(seed)
    model = RUNGS[rung] | {"hidden": 32, "piece_size": 16, "dropout": 0, "label_smoothing": 0}
    epochs = 40 if model["cell"] == "elman_tanh" else 15
    training = {"epochs": epochs, "batch_tokens": 64, "learning_rate": 0.015, "optimizer": "muon"}
    training |= {"evaluations_per_epoch": 0.01, "average": 0.05}
    settings = Translation(
        kind="translation", data={"source": "toy"}, model=model, training=training
    )
    return TranslatorNetwork(settings, Embedder(), PIECES, PIECES)


def talkative(rung, seed=0):
    """Untrained, with weights large enough that its output depends on its input."""
    model = translator(rung, seed).eval().requires_grad_(False)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    model.bias[4:260] = -20  # single bytes, which need not decode
    model.bias[END] = 0
    return model


@pytest.mark.parametrize("rung", RUNGS)
def test_every_rung_learns_to_reverse_unseen_sequences(job, rung):
    model, unseen = translator(rung), [pair for pair in PAIRS if len(pair.source) == 5][:20]
    objective = Supervised(model, [pair for pair in PAIRS if pair not in unseen], [], 1)
    train(model, objective, model.task.training, Compute(precision="float32"), job())
    found = model.predict(unseen)
    assert sum(text == pair.target for text, pair in zip(found, unseen, strict=True)) >= 18


@pytest.mark.parametrize("rung", RUNGS)
def test_every_weight_gets_a_gradient_in_mixed_precision(rung):
    model = translator(rung)
    with torch.autocast("cpu", torch.bfloat16):
        loss = model.loss(PAIRS[:16])
    loss.backward()
    assert [
        name for name, w in model.named_parameters() if w.grad is None or not w.grad.any()
    ] == []


@pytest.mark.parametrize("rung", RUNGS)
def test_lists_do_not_depend_on_the_batch_or_its_order(rung):
    models, decoding = [talkative(rung)], Decoding(beam=3)
    alone = [n_best(models, [source], decoding, 3)[0] for source in SOURCES]
    assert len({found[0].score for found in alone}) == len(SOURCES)
    for found, expected in zip(
        n_best(models, SOURCES[::-1], decoding, 3), alone[::-1], strict=True
    ):
        assert found == [(text, pytest.approx(score, abs=1e-4)) for text, score in expected]


def chances(model, source, tokens):
    """Of each token and of the end mark, by one pass over the whole output."""
    decoded = model.decode(torch.tensor([[START, *tokens]]), *model.encode([source]))
    return model.logits(decoded.outputs).softmax(-1)[0, range(len(tokens) + 1), [*tokens, END]]


@pytest.mark.parametrize("rungs", [["shared"], ["feeding"], ["additive", "reversed", "gru"]])
def test_a_beam_score_is_the_log_of_the_models_mean_probabilities(rungs):
    models, sources = [talkative(rung) for rung in rungs], SOURCES[:2]
    found = beam_search(Hypotheses(models, sources, 3), torch.tensor([3, 6]), 3, 0, (START, END), 3)
    for source, ranked in zip(sources, found, strict=True):
        assert len(ranked) == 3
        for tokens, score in ranked:
            mean = torch.stack([chances(model, source, tokens) for model in models]).mean(0)
            assert mean.log().sum().item() == pytest.approx(score, abs=1e-3)


def test_an_ensemble_of_one_model_twice_equals_that_model():
    model, other, decoding = talkative("lstm"), talkative("lstm", 1), Decoding(beam=4)
    once, twice = (n_best([model] * times, SOURCES, decoding, 4) for times in (1, 2))
    assert twice == [[(text, pytest.approx(score, abs=1e-5)) for text, score in c] for c in once]
    assert n_best([model, other], SOURCES, decoding, 4) != twice


@pytest.mark.parametrize("rung", ["deep", "feeding"])
def test_forced_scores_equal_those_of_each_pair_alone(rung):
    model = talkative(rung)
    pairs = [Pair(source, target) for source in SOURCES for target in ("", "c b a", "e")]
    alone = [chances(model, p.source, PIECES.encode(p.target)).log().sum().item() for p in pairs]
    assert model.log_probabilities(pairs) == pytest.approx(alone, abs=1e-3)


def test_a_reversed_encoder_is_a_forward_one_on_the_reversed_text():
    backwards, forwards = talkative("reversed"), talkative("deep")
    texts = ["a b c d", "e a"]
    expected = forwards.encode([text[::-1] for text in texts])[0].summary
    assert_close(backwards.encode(texts)[0].summary, expected)
    assert not torch.allclose(forwards.encode(texts)[0].summary, expected)


def test_a_right_to_left_decoder_is_a_forward_one_on_the_reversed_target():
    backwards, forwards = talkative("right to left"), talkative("multiplicative")
    pairs = [Pair("a b", "c d e"), Pair("e", "a b")]
    expected = forwards.log_probabilities([Pair(p.source, p.target[::-1]) for p in pairs])
    assert backwards.log_probabilities(pairs) == pytest.approx(expected)
    assert forwards.log_probabilities(pairs) != pytest.approx(expected)


@pytest.mark.parametrize(("rung", "reads"), [("separate", False), ("summary", True)])
def test_the_lowest_rungs_never_read_what_they_wrote(rung, reads):
    decoded, _ = talkative(rung).forced([Pair("a", "b c"), Pair("a", "d e")])
    assert torch.allclose(*decoded.outputs) != reads


@pytest.mark.parametrize("cell", ["lstm", "gru", "gated_feedback"])
def test_final_states_are_each_sentences_own(cell):
    torch.manual_seed(0)
    stack, x, lengths = Stack(cell, 3, 4, 2, 0, True), torch.randn(4, 5, 3), [2, 5, 1, 2]
    outputs, states = stack.read(x, torch.tensor(lengths))
    for row, length in enumerate(lengths):
        layers, own = stack(x[row : row + 1, :length])
        assert_close(outputs[row, :length], layers[-1][0])
        for found, expected in zip(states, own, strict=True):
            assert_close(found[-1][..., row, :], expected[-1][..., 0, :])


def test_additive_attention_follows_its_equation():
    torch.manual_seed(0)
    attention, h, m = Additive(3, 2), torch.randn(3), torch.randn(3, 2)
    u, w, b, v = attention.query.weight, *attention.keys.parameters(), attention.energy.weight[0]
    expected = torch.stack([v @ (u @ h + w @ m[s] + b).tanh() for s in range(2)]).softmax(0)
    found = attention(h[None, None], attention.keys(m[None]), torch.tensor([[True, True, False]]))
    assert_close(found[0, 0], torch.cat([expected, torch.zeros(1)]))
