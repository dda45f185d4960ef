"""The CRF against every path."""

from itertools import pairwise, product

import pytest
import torch
from torch.testing import assert_close

from unrolled.data.examples import Sentence
from unrolled.data.tags import may_follow, tag_set, to_spans, to_tags
from unrolled.nn.crf import CRF
from unrolled.runtime.decoders import Tags

LENGTHS = [4, 1, 3]


def rows_of(emissions, lengths):
    return torch.cat([row[:n] for row, n in zip(emissions.detach(), lengths, strict=True)]).numpy()


@pytest.mark.parametrize("scale", [1, 40])
@pytest.mark.parametrize(("scheme", "labels"), [("bio", "XY"), ("bioes", "X")])
def test_loss_gradient_and_best_path_match_enumeration(scheme, labels, scale):
    torch.manual_seed(scale)
    tags = tag_set(labels, scheme)
    edged = [*tags, "O"]
    crf = CRF(torch.tensor([[may_follow(a, b, scheme) for b in edged] for a in edged]))
    torch.nn.init.normal_(crf.weight)
    emissions = (scale * torch.randn(len(LENGTHS), 4, len(tags))).requires_grad_()

    def valid(path):  # judged without `may_follow`: valid tags are those that spans spell
        names = [tags[i] for i in path]
        return to_tags(to_spans(names), len(path), scheme) == names

    def score(row, path):
        moves = sum(crf.weight[a, b] for a, b in pairwise([-1, *path, -1]))
        return moves + sum(emissions[row, t, tag] for t, tag in enumerate(path))

    gold, expected, best = torch.zeros(len(LENGTHS), 4, dtype=torch.long), [], []
    marginals = torch.zeros(emissions.shape)
    for row, length in enumerate(LENGTHS):
        paths = list(filter(valid, product(range(len(tags)), repeat=length)))
        scores = torch.stack([score(row, path) for path in paths])
        gold[row, :length] = torch.tensor(paths[-1])
        expected.append(scores.logsumexp(0) - scores[-1])
        for path, chance in zip(paths, scores.detach().softmax(0), strict=True):
            marginals[row, range(length), path] += chance
        best.append(list(paths[scores.argmax()]))

    losses = crf(emissions, gold, torch.tensor(LENGTHS))
    assert_close(losses, torch.stack(expected), atol=1e-4, rtol=1e-5)
    ours, theirs = (
        torch.autograd.grad(total, [emissions, crf.weight])
        for total in (losses.sum(), sum(expected))
    )
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    decoder = Tags(list(labels), scheme, 0, crf.weight.detach().numpy())
    found = decoder.read(rows_of(emissions, LENGTHS), LENGTHS, False)
    assert [spans for spans, _ in found] == [to_spans([tags[i] for i in path]) for path in best]
    examples = [Sentence(["a"] * length) for length in LENGTHS]
    probabilities = decoder.probabilities(examples, rows_of(emissions, LENGTHS))
    assert probabilities == pytest.approx(rows_of(marginals, LENGTHS), abs=1e-4)


def test_a_very_long_sentence_does_not_underflow():
    crf, length = CRF(torch.ones(4, 4, dtype=torch.bool)), 3000
    tags = torch.zeros(1, length, dtype=torch.long)
    loss = crf(torch.full((1, length, 3), -50.0), tags, torch.tensor([length]))
    assert_close(loss[0], length * torch.tensor(3.0).log())


@pytest.mark.parametrize("scheme", ["bio", "bioes"])
def test_a_spans_confidence_is_the_share_of_all_paths_that_hold_it(scheme):
    torch.manual_seed(3)
    tags = tag_set(["X", "Y"], scheme)
    edged = [*tags, "O"]
    crf = CRF(torch.tensor([[may_follow(a, b, scheme) for b in edged] for a in edged]))
    crf.weight.data.normal_()
    emissions, lengths = 2 * torch.randn(10, 4, len(tags)), [2, 4, 0, 3, 1] * 2
    decoder, widths = Tags(["X", "Y"], scheme, 0, crf.weight.detach().numpy()), set()
    for row, (spans, found) in enumerate(decoder.read(rows_of(emissions, lengths), lengths, True)):
        if not (length := lengths[row]):
            assert spans == found == []
            continue
        paths = torch.tensor(list(product(range(len(tags)), repeat=length)))
        many = emissions[row, :length].expand(len(paths), -1, -1)
        chances = (-crf(many, paths, torch.tensor([length] * len(paths)))).exp().tolist()
        held = [
            (to_spans([tags[i] for i in p]), c)
            for p, c in zip(paths.tolist(), chances, strict=True)
            if c
        ]
        expected = [sum(c for others, c in held if span in others) for span in spans]
        assert found == pytest.approx(expected, abs=1e-5)
        widths |= {span.end - span.start for span in spans}
    assert len(widths) > 1
