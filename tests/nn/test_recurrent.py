"""Each cell against its equations, written out one step at a time."""

import pytest
import torch
from torch.testing import assert_close

from unrolled.nn.cells import WIDE, make_cell, run_cell, wide_lstm
from unrolled.nn.layers import VariationalDropout
from unrolled.nn.recurrent import BidirectionalStack, Stack, bidirectional

CELLS = ["elman_sigmoid", "elman_tanh", "elman_relu", "irnn", "gru", "lstm"]
STACKS = [*CELLS, "gated_feedback"]


def by_equations(kind, cell, sentence):
    h = c = torch.zeros(cell.hidden_size)
    outputs = []
    for x in sentence:
        wx = cell.weight_ih_l0 @ x + cell.bias_ih_l0
        uh = cell.weight_hh_l0 @ h + cell.bias_hh_l0
        if kind == "lstm":
            i, f, g, o = (wx + uh).chunk(4)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
        elif kind == "gru":
            r, z, _ = (wx + uh).sigmoid().chunk(3)
            n = (wx.chunk(3)[2] + r * uh.chunk(3)[2]).tanh()
            h = z * h + (1 - z) * n
        else:
            h = {"elman_tanh": torch.tanh, "elman_sigmoid": torch.sigmoid}.get(kind, torch.relu)(
                wx + uh
            )
        outputs.append(h)
    return torch.stack(outputs)


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(3, 6, 4)


@pytest.mark.parametrize("kind", CELLS)
def test_a_cell_follows_its_equations(kind, x):
    cell = make_cell(kind, 4, 5)
    assert_close(cell(x)[0], torch.stack([by_equations(kind, cell, row) for row in x]))


@pytest.mark.parametrize("residual", [False, True])
def test_a_residual_connection_starts_at_the_second_layer(x, residual):
    stack = Stack("lstm", 4, 4, 2, 0, residual)
    first = by_equations("lstm", stack.cells[0], x[0])
    second = by_equations("lstm", stack.cells[1], first) + residual * first
    assert_close([layer[0] for layer in stack(x)[0]], [first, second])


@pytest.mark.parametrize("kind", STACKS)
def test_carried_state_continues_a_sequence(kind, x):
    stack = Stack(kind, 4, 5, 2, 0, residual=True)
    _, states = stack(x[:, :2])
    assert_close(stack(x[:, 2:], states)[0][-1], stack(x)[0][-1][:, 2:])


@pytest.mark.parametrize("kind", CELLS)
def test_both_directions_ignore_padding(kind, x):
    stack, lengths = BidirectionalStack(kind, 4, 5, 2, 0, residual=True), [6, 1, 4]
    batched = stack(x, torch.tensor(lengths))
    for row, length in enumerate(lengths):
        y = x[row, :length]
        for depth in range(2):
            right = by_equations(kind, stack.rightward[depth], y)
            left = by_equations(kind, stack.leftward[depth], y.flip(0)).flip(0)
            y = torch.cat([right, left], 1) + (y if depth else 0)
        assert_close(batched[row, :length], y)


def test_an_irnn_starts_by_keeping_its_state():
    state = torch.rand(1, 2, 5)
    stack = Stack("irnn", 4, 5, 1, 0, residual=False, weight_dropout=0.5)
    assert_close(stack(torch.zeros(2, 50, 4), [state])[1], [state])


@pytest.mark.parametrize("residual", [False, True])
def test_gated_feedback_follows_its_equations(x, residual):
    stack = Stack("gated_feedback", 4, 5, 3, 0, residual)
    h, c, expected = [torch.zeros(5)] * 3, [torch.zeros(5)] * 3, []
    for below in x[0]:
        before = list(h)
        for j, layer in enumerate(stack.cells):
            wx = layer.input(below)
            i, f, o = (wx[:15] + layer.own(before[j])).sigmoid().chunk(3)
            g = (wx[20:] + layer.gates(torch.cat(before))).sigmoid()
            u = layer.feedback.weight.chunk(3, 1)
            candidate = (wx[15:20] + sum(g[k] * u[k] @ before[k] for k in range(3))).tanh()
            c[j] = f * c[j] + i * candidate
            h[j] = o * c[j].tanh()
            below = h[j] + below if residual and j else h[j]
        expected.append(below)
    assert_close(stack(x)[0][-1][0], torch.stack(expected))


@pytest.mark.parametrize("kind", STACKS)
def test_a_learned_start_is_trained_and_padding_still_changes_nothing(kind, x):
    stack = bidirectional(kind, 4, 5, 2, 0, residual=True, learned_start=True)
    starts = [weight for name, weight in stack.named_parameters() if "start" in name]
    for start in starts:
        start.data.uniform_(0.1, 1)
    batched = stack(x, torch.tensor([6, 1, 4]))
    assert_close(batched[2, :4], stack(x[2:, :4], torch.tensor([4]))[0])
    gradients = torch.cat(torch.autograd.grad(batched.sum(), starts))
    assert len(gradients) == 4
    assert gradients.flatten(2).any(2).all()


@pytest.mark.parametrize("kind", [kind for kind in CELLS if kind != "irnn"])
def test_weight_dropout_is_the_cell_with_some_recurrent_weights_masked(kind, x):
    stack = Stack(kind, 4, 5, 1, 0, residual=False, weight_dropout=0.5)
    cell = stack.cells[0]
    whole = cell.weight_hh_l0.detach().clone()
    torch.manual_seed(1)
    dropped = stack(x)[0][0]
    assert torch.equal(cell.weight_hh_l0, whole)
    torch.manual_seed(1)
    masked = stack.weight_dropout(whole)
    assert_close(stack.eval()(x)[0][0][0], by_equations(kind, cell, x[0]))
    cell.weight_hh_l0.data = masked
    assert not torch.equal(masked, whole)
    assert_close(dropped[0], by_equations(kind, cell, x[0]))


def test_variational_dropout_keeps_one_mask_for_each_sequence(x):
    kept = VariationalDropout(0.5)(torch.ones(3, 6, 40))
    assert torch.equal(kept, kept[:, :1].expand(3, 6, 40))
    assert set(kept.flatten().tolist()) == {0, 2}
    assert not torch.equal(kept[0], kept[1])


def test_the_wide_lstm_has_torchs_outputs_and_gradients(x):
    cell = make_cell("lstm", 4, 5).double()
    inputs = [t.double().requires_grad_() for t in (x, torch.randn(1, 3, 5), torch.randn(1, 3, 5))]
    w, u, b, c = weights = list(cell.parameters())
    found = []
    for y, state in (cell(inputs[0], tuple(inputs[1:])), wide_lstm(*inputs, w, u, b + c)):
        loss = y.sin().sum() + state[0].cos().sum() + state[1].square().sum()
        found.append([y, *state, *torch.autograd.grad(loss, inputs + weights)])
    assert_close(*found)


@pytest.mark.parametrize(("hidden", "within"), [(5, 1e-2), (WIDE, 2e-3)])
def test_an_lstm_in_mixed_precision_is_close_to_the_exact_one(x, hidden, within):
    cell = make_cell("lstm", 4, hidden)
    with torch.autocast("cpu", torch.bfloat16):
        y, state = run_cell(cell, x[:, :3])
        rest, _ = run_cell(cell, x[:, 3:], state)
    assert_close(torch.cat([y, rest], 1).float(), cell(x)[0], atol=within, rtol=0)
