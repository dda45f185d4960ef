"""Every output layer is a distribution over the vocabulary, and trains on its own loss."""

import pytest
import torch
from torch.testing import assert_close

from unrolled.nn.softmax import (
    AdaptiveSoftmax,
    ClassSoftmax,
    FullSoftmax,
    SampledSoftmax,
    frequency_classes,
)

COUNTS = (20000 / torch.arange(1, 301)).long()
LAYERS = {
    "full": lambda: FullSoftmax(6, COUNTS),
    "sampled": lambda: SampledSoftmax(6, COUNTS, 40),
    "adaptive": lambda: AdaptiveSoftmax(6, 300, [10, 50, 100, 200, 5000]),
    "adaptive with no cut-off in range": lambda: AdaptiveSoftmax(6, 300, [300]),
    **{
        f"{classes} classes": lambda n=classes: ClassSoftmax(
            6, COUNTS, frequency_classes(COUNTS, n)
        )
        for classes in (1, 7, 100, 5000)
    },
}


def scrambled(name):
    torch.manual_seed(0)
    layer = LAYERS[name]()
    for weight in layer.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return layer


@pytest.mark.parametrize("name", LAYERS)
def test_probabilities_sum_to_one_by_either_route(name):
    layer, hidden = scrambled(name), torch.randn(3, 6)
    whole = layer.log_probabilities(hidden)
    assert_close(whole.exp().sum(1), torch.ones(3))
    each = layer.exact_losses(hidden.repeat_interleave(300, 0), torch.arange(300).repeat(3))
    assert_close(-each.view(3, 300), whole)


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "sampled"])
def test_the_training_loss_and_its_gradients_are_the_exact_ones(name):
    layer, hidden = scrambled(name), torch.randn(90, 6, requires_grad=True)
    targets, inputs = torch.randint(300, (90,)), [hidden, *layer.parameters()]
    exact = torch.nn.functional.nll_loss(layer.log_probabilities(hidden), targets)
    found = layer(hidden, targets)
    assert_close(found, exact)
    assert_close(*(torch.autograd.grad(x, inputs, materialize_grads=True) for x in (found, exact)))


def test_the_sampled_loss_estimates_the_exact_one():
    layer, hidden = scrambled("sampled"), torch.randn(64, 6)
    layer.bias.data = COUNTS.float().log()
    draws = [torch.multinomial(COUNTS.float(), 64, replacement=True) for _ in range(100)]
    gaps = [layer(hidden, t).item() - layer.exact_losses(hidden, t).mean().item() for t in draws]
    assert abs(sum(gaps) / len(gaps)) < 0.05


def test_classes_hold_equal_shares_of_the_text():
    counts = torch.tensor([41, 14, 10, 10, 5, 5, 5, 5, 5]) - 1
    assert frequency_classes(counts, 4).tolist() == [0, 1, 2, 2, 2, 3, 3, 3, 3]


def test_the_sampled_loss_learns_the_true_distribution():
    torch.manual_seed(0)
    """Without the inclusion correction, common words would end up far too unlikely."""
    truth = 1 / torch.arange(1, 61) ** 1.2
    truth /= truth.sum()
    head = SampledSoftmax(2, truth * 1e5, samples=4)
    torch.nn.init.zeros_(head.bias)
    optimizer = torch.optim.SGD([head.bias], 1.0)
    for step in range(1200):
        optimizer.param_groups[0]["lr"] = 3 * (1 - step / 1200)
        head(torch.zeros(16, 2), torch.multinomial(truth, 16, replacement=True)).backward()
        optimizer.step()
        head.zero_grad()
    learned = head.log_probabilities(torch.zeros(2))
    assert (truth * (truth.log() - learned)).sum() < 0.01
