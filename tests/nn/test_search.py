"""Beam search against exhaustive and greedy search."""

import zlib
from itertools import product

import pytest
import torch

from unrolled.nn.search import _best_extensions, beam_search

END, START, WORDS = 0, 9, (1, 2, 3)
LIMITS = [4, 2, 5, 1, 4, 3]


def next_word(source, prefix):
    """A distribution that depends on the whole prefix."""
    generator = torch.Generator().manual_seed(zlib.crc32(repr((source, prefix)).encode()))
    return (2 * torch.randn(4, generator=generator) - torch.tensor([1, 0, 0, 0])).log_softmax(0)


class Oracle:
    def __init__(self, sources, beam):
        self.beams = [[(source, ())] * beam for source in sources]

    def step(self, previous):
        self.beams = [
            [(s, (*prefix, word)) for (s, prefix), word in zip(beam, words, strict=True)]
            for beam, words in zip(self.beams, previous.tolist(), strict=True)
        ]
        return torch.stack([torch.stack([next_word(*h) for h in beam]) for beam in self.beams])

    def keep(self, inputs, parents):
        rows = zip(inputs.tolist(), parents.tolist(), strict=True)
        self.beams = [[self.beams[row][parent] for parent in chosen] for row, chosen in rows]


def search(sources, beam, penalty, count=1):
    limits = torch.tensor([LIMITS[source] for source in sources])
    return beam_search(Oracle(sources, beam), limits, beam, penalty, (START, END), count)


@pytest.mark.parametrize("penalty", [0, 0.6, 1.5])
def test_a_wide_beam_equals_exhaustive_search(penalty):
    def score(source, words):
        steps = enumerate([*words, END])
        total = sum(next_word(source, (START, *words[:i]))[word] for i, word in steps)
        return total.item() / (len(words) + 1) ** penalty

    for source, found in enumerate(search(range(len(LIMITS)), 4 * 3**3, penalty, 5)):
        every = [words for n in range(LIMITS[source]) for words in product(WORDS, repeat=n)]
        best = sorted(((score(source, words), words) for words in every), reverse=True)[:5]
        assert found == [(list(words), pytest.approx(value, abs=1e-5)) for value, words in best]


def test_a_beam_of_one_is_greedy():
    for source, (found,) in enumerate(search(range(len(LIMITS)), 1, 1.0)):
        words = []
        while len(words) + 1 < LIMITS[source]:
            if (word := next_word(source, (START, *words)).argmax().item()) == END:
                break
            words.append(word)
        assert found.tokens == words


def test_a_result_does_not_depend_on_the_batch():
    order = [2, 0, 5, 1, 4, 3]
    assert search(order, 2, 1.0) == [search([source], 2, 1.0)[0] for source in order]


def test_the_best_does_not_depend_on_how_many_are_asked_for():
    assert [ranked[:1] for ranked in search(range(6), 3, 1.0, 3)] == search(range(6), 3, 1.0)


@pytest.mark.parametrize("size", [7, 64, 333])
def test_searching_by_blocks_finds_what_sorting_does(size):
    torch.manual_seed(size)
    scores, following = torch.randn(9, 5), torch.randn(9, 5, size)
    following[0, :, :6] += 9  # all the winners in one block
    expected, places = (scores[..., None] + following).flatten(1).topk(5)
    found = _best_extensions(scores, following)
    assert all(map(torch.equal, found, (expected, places // size, places % size)))
