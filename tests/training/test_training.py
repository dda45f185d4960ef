from itertools import count

import pytest
import torch
from torch import nn

from unrolled.errors import UserError
from unrolled.nn.layers import Dropout
from unrolled.settings.training import Compute, Training
from unrolled.training.loop import train
from unrolled.training.optimizer import Optimizer, learning_rate

EVERY_STEP = Compute(device="cpu", checkpoint_seconds=0)


class Killed(Exception):
    pass


class Toy:
    """Uses all that a checkpoint has to keep: dropout, a sparse table and carried state."""

    def __init__(self, scores, die_at=None):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Embedding(9, 4, sparse=True), Dropout(0.5), nn.Linear(4, 1))
        self.scores, self.die_at, self.calls, self.seen = scores, die_at, count(), []

    def batches(self, epoch):
        return [(4 * epoch + index, torch.tensor([index, epoch])) for index in range(4)]

    def loss(self, batch, carried):
        if next(self.calls) == self.die_at:
            raise Killed
        self.step = batch[0]
        y = self.model(batch[1]).float() + (0 if carried is None else carried)
        return (y - 1).square().mean(), y.detach() / 2

    def evaluate(self):
        self.seen.append(self.model[2].weight.clone())
        score = self.scores[self.step // 2]
        return score, {"score": score}

    def train(self, job, **options):
        settings = Training(**{"epochs": 4, "evaluations_per_epoch": 2} | options)
        return train(self.model, self, settings, EVERY_STEP, job)


@pytest.mark.parametrize("scores", [[1, 2, 3, 4, 5, 6, 7, 8], [1, 5, 2, 3, 4, 9, 9, 9]])
@pytest.mark.parametrize("die_at", [1, 4, 7, 9])
def test_a_killed_run_ends_exactly_as_an_undisturbed_one(job, scores, die_at):
    whole = Toy(scores)
    curve = whole.train(job("whole"), patience=3)
    with pytest.raises(Killed):
        Toy(scores, die_at).train(job("killed"), patience=3)
    resumed = Toy(scores)
    assert resumed.train(job("killed"), patience=3) == curve
    assert next(resumed.calls) == curve[-1]["step"] - die_at
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:200] + bytes(64) + b[264:], lambda b: b""]
)
def test_a_torn_checkpoint_gives_way_to_the_one_before(job, damage):
    whole, resumed = Toy(range(1, 9)), Toy(range(1, 9))
    curve = whole.train(job("whole"))
    with pytest.raises(Killed):
        Toy(range(1, 9), die_at=7).train(job())
    path = job().scratch / "checkpoint.pt"
    path.write_bytes(damage(path.read_bytes()))
    assert resumed.train(job()) == curve
    assert next(resumed.calls) == 16 - 6


def test_a_checkpoint_whose_weights_have_other_names_is_not_resumed(job):
    whole = Toy(range(1, 9))
    curve = whole.train(job("whole"))
    with pytest.raises(Killed):
        Toy(range(1, 9), die_at=7).train(job())
    state = torch.load(path := job().scratch / "checkpoint.pt")
    torch.save(state | {"weights": {f"old.{k}": w for k, w in state["weights"].items()}}, path)
    again = Toy(range(1, 9))
    assert again.train(job()) == curve
    assert next(again.calls) == 16


def test_training_stops_out_of_patience_and_keeps_the_last_of_the_best(job):
    toy = Toy([0, 0, 0, 5, 5, 3, 9, 9])
    assert [point["epoch"] for point in toy.train(job(), patience=2)] == [0.5, 1, 1.5, 2, 2.5, 3]
    assert torch.equal(toy.model[2].weight, toy.seen[4])
    assert not any(torch.equal(toy.seen[4], toy.seen[other]) for other in (3, 5))


def test_a_failure_after_training_costs_no_training(job):
    curve = Toy(range(8)).train(job(), epochs=1.25)
    assert [point["step"] for point in curve] == [2, 4, 5]
    assert Toy(range(8), die_at=0).train(job(), epochs=1.25) == curve


def test_the_mean_of_the_last_weights_is_scored_and_training_goes_on_from_its_own(job):
    plain, averaged = Toy(range(8)), Toy(range(8))
    options = {"epochs": 2, "evaluations_per_epoch": 4, "learning_rate": 0.1}
    for toy, share in ((plain, 0), (averaged, 0.5)):
        torch.manual_seed(1)
        toy.train(job(str(share)), average=share, **options)
    means = [torch.stack(plain.seen[4:end]).mean(0) for end in range(5, 9)]
    torch.testing.assert_close(averaged.seen, plain.seen[:4] + means)
    assert torch.equal(averaged.model[2].weight, averaged.seen[7])


@pytest.mark.parametrize(("clip", "moved"), [(None, 0.5), (1, 0.1)])
def test_sgd_moves_by_the_rate_times_the_clipped_gradient(clip, moved):
    model = nn.Embedding(2, 2, sparse=True)
    before = model.weight.detach().clone()
    (model(torch.tensor(0)) @ torch.tensor([3.0, 4.0])).backward()
    settings = Training(optimizer="sgd", learning_rate=0.1, warmup=0, clip=clip)
    assert Optimizer(model, settings).step(0) == pytest.approx(5)
    assert (model.weight - before).norm().item() == pytest.approx(moved)


def test_divergence_is_reported(job):
    with pytest.raises(UserError, match=r"diverged at step .* `learning_rate`"):
        Toy(range(8)).train(job(), learning_rate=1e30)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("linear", [0.5, 1, 0.75, 0]),
        ("cosine", [0.5, 1, 0.853553, 0]),
        ("constant", [0.5, 1, 1, 1]),
    ],
)
def test_schedules(schedule, rates):
    settings = Training(learning_rate=1, warmup=0.2, schedule=schedule)
    assert [learning_rate(settings, at) for at in (0.1, 0.2, 0.4, 1)] == pytest.approx(rates)


def test_the_clip_is_on_the_norm_of_dense_and_sparse_gradients_together():
    model = nn.ModuleList([nn.Embedding(3, 1, sparse=True), nn.Linear(1, 1, bias=False)])
    optimizer = Optimizer(model, Training(clip=1))
    (1.5 * model[0](torch.tensor([2, 2])).sum() + 4 * model[1].weight.sum()).backward()
    assert optimizer.step(0.5) == pytest.approx(5)
    dense, sparse = (next(iter(part.state.values()))["exp_avg"] for part in optimizer.parts)
    assert [dense.item(), sparse[2].item()] == pytest.approx([0.1 * 4 / 5, 0.1 * 3 / 5])


def test_weight_decay_spares_biases():
    model = nn.Linear(1, 1)
    weight, bias = model.weight.item(), model.bias.item()
    (0 * model(torch.ones(1))).backward()
    Optimizer(model, Training(learning_rate=0.1, weight_decay=2, warmup=0)).step(0)
    assert [model.weight.item(), model.bias.item()] == pytest.approx([0.8 * weight, bias])


@pytest.mark.parametrize("in_hardware", [True, False])
def test_muon_rounds_to_bfloat16_only_where_that_is_fast(monkeypatch, in_hardware):
    monkeypatch.setattr("unrolled.training.optimizer.has_bfloat16", lambda device: in_hardware)
    torch.manual_seed(0)
    model = nn.RNN(6, 6)
    weight = nn.init.zeros_(model.weight_hh_l0)
    weight.grad = torch.randn(6, 6)
    left, values, right = torch.linalg.svd(weight.grad.double())
    values /= values.norm()
    for _ in range(4):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    Optimizer(model, Training(optimizer="muon", learning_rate=1, warmup=0)).step(0)
    error = (weight / (0.2 * 6**0.5) + left * values @ right).abs().max()
    assert error < 0.2
    assert (error > 1e-4) == in_hardware
