import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from unrolled.nn.attention import Multiplicative, span_max, span_mean
from unrolled.nn.characters import CharacterCNN, spell, spell_boundaries
from unrolled.nn.layers import Dropout
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.nn.softmax import linear_cross_entropy


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_words_are_spelt_in_bytes_between_marks():
    assert spell(["é", "", "abcde"], 3).tolist() == [
        [258, 195, 169, 259, 260],
        [258, 259, 260, 260, 260],
        [258, 97, 98, 99, 259],
    ]
    assert spell_boundaries(2).tolist() == [[258, 256, 259, 260], [258, 257, 259, 260]]


def test_the_character_encoder_follows_its_equations():
    encoder, ids = CharacterCNN(3, {2: 4, 3: 2}, highways=1), spell(["unroll"], 8)
    x, pooled = encoder.table.weight[ids[0]], []
    for layer in encoder.convolutions:
        span = layer.kernel_size[1]
        windows = [x[i : i + span].T for i in range(len(x) - span + 1)]
        maps = [(layer.weight[:, :, 0] * window).sum((1, 2)) + layer.bias for window in windows]
        pooled.append(torch.stack(maps).amax(0))
    y, highway = torch.cat(pooled).relu(), encoder.highways[0]
    gate = highway.carry(y).sigmoid()
    assert_close(encoder(ids)[0], gate * highway.transform(y).relu() + (1 - gate) * y)


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("rows", [1, 64, 700])
@pytest.mark.parametrize("mixed", [False, True])
def test_fused_cross_entropy_has_torchs_value_and_gradients(smoothing, rows, mixed):
    inputs = [torch.randn(size, requires_grad=True) for size in [(rows, 6), (11, 6), (11,)]]
    targets = torch.randint(11, (rows,))
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        ours = linear_cross_entropy(*inputs, targets, smoothing)
    theirs = F.cross_entropy(F.linear(*inputs), targets, label_smoothing=smoothing)
    found, expected = (torch.autograd.grad(3 * loss, inputs) for loss in (ours, theirs))
    for a, b in zip([ours, *found], [theirs, *expected], strict=True):
        assert (a - b).norm() <= (0.03 if mixed else 1e-5) * b.norm()


def test_dropout_drops_its_share_and_keeps_the_mean():
    layer, ones = Dropout(0.3), torch.ones(301, 333)
    y = layer(ones)
    assert (y == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(layer.eval()(ones), ones)


def test_the_scalar_mix_is_a_scaled_weighted_mean():
    mix = ScalarMix(2)
    mix.scalars.data, mix.gamma.data = torch.tensor([1.0, 3.0]).log(), torch.tensor(2.0)
    assert_close(mix(torch.tensor([[4.0], [8.0]])), torch.tensor([14.0]))


def test_attention_equals_torchs():
    attention, source, queries = Multiplicative(4, 6), torch.randn(2, 5, 6), torch.randn(2, 3, 4)
    real = torch.arange(5) < torch.tensor([[5], [2]])
    expected = F.scaled_dot_product_attention(queries, attention.key(source), source, real[:, None])
    assert_close(attention(queries, attention.keys(source), real) @ source, expected)


def test_pooling_spans_equals_slicing_them():
    torch.manual_seed(0)
    x, scores = torch.randn(9, 4), 99 * torch.randn(9, 1)
    spans = [(0, 9), (3, 4), (2, 7), (8, 9), (2, 7)]
    ends = torch.tensor(spans).T
    for index, (a, b) in enumerate(spans):
        torch.testing.assert_close(span_max(x, *ends)[index], x[a:b].amax(0))
        torch.testing.assert_close(span_mean(x, *ends)[index], x[a:b].mean(0))
        weighted = (scores[a:b].softmax(0) * x[a:b]).sum(0)
        torch.testing.assert_close(span_mean(x, *ends, scores)[index], weighted)
