"""Each cell against its equations, written out one step at a time."""

import pytest
import torch
from torch.testing import assert_close

from unrolled.nn.recurrent import BidirectionalStack, Stack, make_cell

CELLS = ["elman_tanh", "elman_relu", "gru", "lstm"]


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
            h = {"elman_tanh": torch.tanh, "elman_relu": torch.relu}[kind](wx + uh)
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


@pytest.mark.parametrize("kind", CELLS)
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
