import pytest
import torch

from unrolled.gradients.jacobians import elman_bound, jacobian_norms
from unrolled.gradients.recall import train_recall
from unrolled.gradients.stages import Recall
from unrolled.nn.recurrent import Stack
from unrolled.scoring.results import Results
from unrolled.settings.training import Compute

DISTANCES = [1, 2, 7]


def setting(cell, layers):
    torch.manual_seed(0)
    stack = Stack(cell, 3, 4, layers, 0, residual=True).double()
    return stack, torch.randn(5, 3).double(), torch.randn(7, 3).double()


@pytest.mark.parametrize("cell", ["elman_sigmoid", "gru", "lstm", "gated_feedback"])
def test_jacobian_norms_equal_finite_differences(cell):
    stack, before, x = setting(cell, 2)

    def as_tensor(states):
        return torch.stack([torch.stack(s) if isinstance(s, tuple) else s for s in states])

    def last(state, steps):
        states = [tuple(layer) if layer.ndim == 4 else layer for layer in state]
        return as_tensor(stack(steps[None], states)[1]).flatten()

    expected = []
    for distance in DISTANCES:
        state = as_tensor(stack(torch.cat([before, x[:-distance]])[None])[1])
        nudges = 1e-5 * torch.eye(state.numel()).double().view(-1, *state.shape)
        rest = x[-distance:]
        columns = [(last(state + n, rest) - last(state - n, rest)) / 2e-5 for n in nudges]
        expected.append(torch.linalg.matrix_norm(torch.stack(columns), 2).item())
    assert jacobian_norms(stack, before, x, DISTANCES) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("cell", ["elman_sigmoid", "elman_tanh", "elman_relu", "irnn"])
def test_the_bound_holds_and_is_reached_where_the_activation_is_steepest(cell):
    stack, before, x = setting(cell, 1)
    found, bound = jacobian_norms(stack, before, x, DISTANCES), elman_bound(stack, cell, DISTANCES)
    assert all(norm <= limit * (1 + 1e-9) for norm, limit in zip(found, bound, strict=True))
    _, u, b, _ = (weight.data.zero_() for weight in stack.parameters())
    u += 0.8 * torch.eye(4)
    b += -0.4 if cell == "elman_sigmoid" else 1e-6  # so that U h + b is about zero
    before = torch.zeros(40, 3).double()
    assert jacobian_norms(stack, before, x, DISTANCES) == pytest.approx(
        elman_bound(stack, cell, DISTANCES), rel=1e-4
    )


@pytest.mark.parametrize(("cell", "remembers"), [("elman_sigmoid", False), ("lstm", True)])
def test_gates_recall_what_a_plain_cell_forgets(job, cell, remembers):
    settings = Recall(cell=cell, distances=[1, 30], updates=200, repeats=1)
    train_recall(job(), cell, settings, Compute(device="cpu"))
    near, far = (score.value for score in Results.load(job().output).scores)
    assert near > 99
    assert far > 95 if remembers else far < 20
